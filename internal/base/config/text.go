package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSettingsBytes = 1 << 20

// DecodeText turns a text file as people save it into UTF-8: a byte order mark
// is dropped, and selects UTF-16 if it says so. Other bytes pass unchanged.
func DecodeText(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// readSettings returns the text of a settings file, or nothing if there is no
// such file. A folder counts as none: .env is also a common name for a virtualenv.
func readSettings(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, nil
	}
	if err == nil && info.Size() > maxSettingsBytes {
		return nil, fmt.Errorf("%s is larger than the 1 MiB limit for settings", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(DecodeText(file))
}
