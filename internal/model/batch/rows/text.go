package rows

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/model/llm"
)

const optionFormat option.Name = "format"

const (
	sampleBytes = 64 << 10
	maxRowBytes = llm.MaxFileBytes
)

// readRows reads a file that holds rows.
func (s *Source) readRows(ctx context.Context, name string, content io.Reader, emit func(Row) error) error {
	raw := bufio.NewReader(content)
	signature, _ := raw.Peek(4) // a failure comes again with the rest
	switch string(signature) {
	case "PK\x03\x04":
		return s.readWorkbook(name, raw, emit)
	case "\xd0\xcf\x11\xe0":
		return fmt.Errorf("%s has a password, or is in the format of Excel 2003: save it as .xlsx with no password", name)
	}
	buffered := bufio.NewReaderSize(s.Encoding.Decode(raw), sampleBytes)
	sample, err := buffered.Peek(sampleBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("cannot read %s: %w", name, err)
	}
	text := &tap{name: name, from: buffered, line: 1, encodingAdvice: llm.EncodingAdvice(ctx)}
	if !bytes.Contains(sample, []byte("\r\n")) && bytes.Count(sample, []byte("\r")) > bytes.Count(sample, []byte("\n")) {
		// Excel for Mac ends lines with a bare carriage return.
		text.from = carriageReturns{buffered}
		sample = bytes.ReplaceAll(sample, []byte("\r"), []byte("\n"))
	}

	format := cmp.Or(s.Format, formatByName(name))
	undeclared := format == "" || format == Files
	if format == JSON || undeclared && looksLikeJSON(sample) {
		return readJSON(text, emit)
	}
	if format == Lines {
		return readLines(text, emit)
	}
	shape := findShape(sample, s.Wanted)
	if undeclared && !shape.isTable(sample, s.Wanted) {
		mayBeTable := shape.named || shape.regular && shape.width > 2
		if shape.titles == 0 && mayBeTable {
			s.note("%s is read as plain lines%s", name, option.Hint(ctx, "; if its first line is a header, pass %s csv", optionFormat))
		}
		return readLines(text, emit)
	}
	isTSV := slices.Contains([]string{".tsv", ".tab"}, strings.ToLower(filepath.Ext(name)))
	if s.delimiter == 0 && shape.delimiter != noDelimiter && !isTSV {
		s.delimiter = shape.delimiter
	}
	return s.newTable(name, shape, emit).read(text)
}

type carriageReturns struct{ from io.Reader }

func (c carriageReturns) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	return copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n"))), err
}

// tap lets a parser's caller see the bytes of each row, and so its line, its size and its encoding.
type tap struct {
	name           string
	from           io.Reader
	encodingAdvice string

	held  bytes.Buffer // read by the parser, and not yet taken
	taken int64
	line  int // of the first byte held
}

func (t *tap) Read(p []byte) (int, error) {
	if t.held.Len() > maxRowBytes+sampleBytes {
		return 0, t.errorf(t.line, "the row is larger than the limit of %d MiB. Is a quote left open?", maxRowBytes>>20)
	}
	n, err := t.from.Read(p[:min(len(p), sampleBytes)])
	t.held.Write(p[:n])
	return n, err
}

// take returns the bytes up to the parser's offset, valid until the next read.
func (t *tap) take(offset int64) ([]byte, error) {
	raw := t.held.Next(int(offset - t.taken))
	if !utf8.Valid(raw) || bytes.IndexByte(raw, 0) >= 0 {
		bad := bytes.IndexFunc(raw, func(r rune) bool { return r == utf8.RuneError || r == 0 })
		return nil, t.errorf(t.line+bytes.Count(raw[:bad], []byte("\n")), "a byte here is not UTF-8 text: %s", t.encodingAdvice)
	}
	t.taken, t.line = offset, t.line+bytes.Count(raw, []byte("\n"))
	return raw, nil
}

func (t *tap) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s, line %d: %s", t.name, line, fmt.Sprintf(format, args...))
}

func readLines(text *tap, emit func(Row) error) error {
	for lines := bufio.NewReader(text); ; {
		line, readErr := lines.ReadString('\n')
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		if _, err := text.take(text.taken + int64(len(line))); err != nil {
			return err
		}
		if !blank(line) {
			if err := emit(Row{Fields: []Field{textField(TextField, strings.TrimRight(line, " \r\n"))}}); err != nil {
				return err
			}
		}
		if readErr != nil {
			return nil
		}
	}
}

// blank also holds for the mark with which DOS programs end a file.
func blank(text string) bool { return strings.Trim(strings.TrimSpace(text), "\x1a\ufeff") == "" }

// looksLikeJSON tells JSON from lines that only start with a bracket, as a log's do.
func looksLikeJSON(sample []byte) bool {
	sample = bytes.TrimSpace(sample)
	if rest, ok := bytes.CutPrefix(sample, []byte("{")); ok {
		return bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`))
	}
	rest, ok := bytes.CutPrefix(sample, []byte("["))
	rest = bytes.TrimSpace(rest)
	return ok && (bytes.HasPrefix(rest, []byte("{")) || bytes.HasPrefix(rest, []byte(`"`)) || json.Valid(sample))
}

// readJSON reads values one after another, and opens any array among them.
func readJSON(text *tap, emit func(Row) error) error {
	decoder := json.NewDecoder(text)
	inArray := false
	for {
		var value json.RawMessage
		var err error
		switch more := decoder.More(); {
		case !more || !inArray && nextByte(decoder) == '[':
			_, err = decoder.Token()
			if errors.Is(err, io.EOF) && !inArray {
				return nil
			}
			inArray = more
		default:
			err = decoder.Decode(&value)
		}
		if err != nil {
			return text.jsonError(err)
		}
		if _, err := text.take(decoder.InputOffset()); err != nil {
			return err
		}
		if value == nil || string(value) == "null" {
			continue
		}
		var compact bytes.Buffer
		_ = json.Compact(&compact, value) // the decoder has checked it
		row := Row{Fields: Fields(compact.Bytes())}
		if row.Fields == nil {
			row.Fields = []Field{{Name: TextField, Value: compact.Bytes()}}
		}
		if err := emit(row); err != nil {
			return err
		}
	}
}

func nextByte(decoder *json.Decoder) byte {
	var next [1]byte
	_, _ = decoder.Buffered().Read(next[:])
	return next[0]
}

func (t *tap) jsonError(err error) error {
	held := t.held.Bytes()
	line := t.line + bytes.Count(held[:len(held)-len(bytes.TrimLeft(held, ", \t\r\n"))], []byte("\n"))
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return t.errorf(line, "the JSON ends too early")
	case errors.As(err, new(*json.SyntaxError)):
		return t.errorf(line, "the row that starts here is not valid JSON: %s", err)
	}
	return err
}
