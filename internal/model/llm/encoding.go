package llm

import (
	"bytes"
	"context"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
)

// Encoding is that of the user's text files. The zero value is UTF-8. A byte order mark outranks it.
type Encoding struct{ legacy encoding.Encoding }

// ParseEncoding takes the names that browsers know, and the commonest of Python's and Windows's. The empty name is UTF-8.
func ParseEncoding(name string) (Encoding, error) {
	label := strings.ToLower(name)
	switch strings.NewReplacer("-", "", "_", "").Replace(label) {
	case "", "utf8", "utf8sig":
		return Encoding{}, nil
	case "latin1", "ansi":
		label = "windows-1252"
	case "cp932", "shiftjis":
		label = "shift_jis"
	case "cp936":
		label = "gbk"
	case "cp949":
		label = "euc-kr"
	case "cp950":
		label = "big5"
	}
	found, err := htmlindex.Get(label)
	if err != nil {
		return Encoding{}, fault.Usage("unknown encoding %q: use a name such as windows-1252, shift_jis or gbk", name)
	}
	return Encoding{found}, nil
}

// EncodingAdvice says what to do with a file that is not UTF-8.
func EncodingAdvice(ctx context.Context) string {
	return option.Hint(ctx, "name its encoding, as in %s windows-1252 or shift_jis, or ", optionEncoding) +
		`save it as UTF-8 (in Excel, "CSV UTF-8")`
}

// Decode turns a file's bytes into UTF-8. Under the zero Encoding, bytes that are none pass unchanged.
func (e Encoding) Decode(r io.Reader) io.Reader {
	if e.legacy == nil {
		return config.DecodeText(r)
	}
	return transform.NewReader(r, unicode.BOMOverride(e.legacy.NewDecoder()))
}

// decodeWhole leaves a file that is valid UTF-8 as it is, since one Encoding serves all of a command's files.
func (e Encoding) decodeWhole(data []byte) ([]byte, error) {
	if utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		e = Encoding{}
	}
	return io.ReadAll(e.Decode(bytes.NewReader(data)))
}
