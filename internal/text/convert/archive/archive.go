// Package archive reads the zip files of XML that Office documents and EPUBs
// are, within one limit on all that is unpacked from a file.
//
// A part that cannot be read comes back empty, and the first such failure is
// kept in Archive.Err. So a reader walks a document and checks once at the end.
package archive

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

const (
	maxBytes     = 256 << 20 // unpacked from one file; pictures are never unpacked
	maxPartBytes = 64 << 20  // for a part that is held in memory
)

// ErrTooLarge is the error for a file that unpacks to more than its limit.
var ErrTooLarge = errors.New("it unpacks to more than the limit of 256 MiB, or of 64 MiB for one part")

// Archive is an open file.
type Archive struct {
	Err error // the first failure

	files map[string]*zip.File // by name in lower case
	spent uint64
}

// Open reads the list of a file's parts.
func Open(data []byte) (*Archive, error) {
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errors.New("it is damaged or cut short")
	}
	a := &Archive{files: map[string]*zip.File{}}
	for _, file := range reader.File {
		a.files[strings.ToLower(strings.ReplaceAll(file.Name, `\`, "/"))] = file
	}
	return a, nil
}

// Has reports whether there is a part of this name.
func (a *Archive) Has(name string) bool { return a != nil && a.files[strings.ToLower(name)] != nil }

// Spend counts bytes against the limit. Readers call it for what they repeat, such as a shared string.
func (a *Archive) Spend(size int) (isWithin bool) {
	a.spent += min(uint64(size), maxBytes+1)
	if a.spent > maxBytes {
		a.Err = cmp.Or(a.Err, ErrTooLarge)
	}
	return a.Err == nil
}

// Size is what a part unpacks to. Package zip reads no more than that.
func (a *Archive) Size(name string) int {
	if !a.Has(name) {
		return 0
	}
	return int(min(a.files[strings.ToLower(name)].UncompressedSize64, maxBytes+1))
}

// Read returns the bytes of a part.
func (a *Archive) Read(name string) (data []byte) {
	a.Spend(a.Size(name))
	if a.Size(name) > maxPartBytes {
		a.check(name, ErrTooLarge)
	}
	a.stream(name, func(from io.Reader) (err error) {
		data, err = io.ReadAll(from)
		return err
	})
	return data
}

// stream hands a part to read, unless the archive has failed.
func (a *Archive) stream(name string, read func(io.Reader) error) {
	if !a.Has(name) {
		a.check(name, errors.New("it is missing"))
	}
	if a.Err != nil {
		return
	}
	file, err := a.files[strings.ToLower(name)].Open()
	if err == nil {
		defer file.Close()
		err = read(file)
	}
	a.check(name, err)
}

func (a *Archive) check(name string, err error) {
	if err != nil && a.Err == nil {
		a.Err = fmt.Errorf("its part %s: %w", name, err)
	}
}

// Resolve is the name of the part that a reference in another part leads to.
func Resolve(from, reference string) string {
	reference, _, _ = strings.Cut(reference, "#")
	reference = plain.Unescaped(reference)
	if !strings.HasPrefix(reference, "/") {
		reference = path.Join(path.Dir(from), reference)
	}
	return strings.TrimPrefix(reference, "/")
}
