// Package archive reads the zip files of XML that Office documents and EPUBs
// are, within one limit on all that is unpacked from a file.
package archive

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"
)

// MaxBytes is how much may be unpacked from one file. Pictures are never unpacked.
const MaxBytes = 256 << 20

// ErrTooLarge is the error for a file that unpacks to more than its limit.
var ErrTooLarge = errors.New("it unpacks to more than the limit of 256 MiB, or of 64 MiB for one part")

// maxTreeBytes limits a part that is held in memory.
const maxTreeBytes = 64 << 20

// Archive is an open file.
type Archive struct {
	parts map[string]*zip.File // by name in lower case
	spent uint64
}

// Open reads the list of a file's parts.
func Open(data []byte) (*Archive, error) {
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errors.New("it is damaged or cut short")
	}
	a := &Archive{parts: make(map[string]*zip.File, len(reader.File))}
	for _, part := range reader.File {
		a.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	return a, nil
}

// Has reports whether there is a part of this name.
func (a *Archive) Has(name string) bool { return a.parts[strings.ToLower(name)] != nil }

// Spend counts bytes against the limit. Readers call it for what they repeat, such as a shared string.
func (a *Archive) Spend(size uint64) error {
	a.spent += min(size, MaxBytes+1)
	if a.spent > MaxBytes {
		return ErrTooLarge
	}
	return nil
}

// Stream opens a part. Its stated size can be trusted, since package zip reads no more than that.
func (a *Archive) Stream(name string) (io.ReadCloser, error) {
	part := a.parts[strings.ToLower(name)]
	if part == nil {
		return nil, fmt.Errorf("its part %s is missing", name)
	}
	if err := a.Spend(part.UncompressedSize64); err != nil {
		return nil, err
	}
	return part.Open()
}

// Read returns the bytes of a part.
func (a *Archive) Read(name string) ([]byte, error) {
	if part := a.parts[strings.ToLower(name)]; part != nil && part.UncompressedSize64 > maxTreeBytes {
		return nil, ErrTooLarge
	}
	stream, err := a.Stream(name)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return io.ReadAll(stream)
}

// Resolve is the name of the part that a reference in another part leads to.
func Resolve(from, reference string) string {
	reference, _, _ = strings.Cut(reference, "#")
	if unescaped, err := url.PathUnescape(reference); err == nil {
		reference = unescaped
	}
	if !strings.HasPrefix(reference, "/") {
		reference = path.Join(path.Dir(from), reference)
	}
	return strings.TrimPrefix(reference, "/")
}

// Relation is a link from one part of an Office file to another, or to a URL.
type Relation struct {
	Kind   string // such as "styles" or "hyperlink"
	Target string
}

// Relations are a part's links, by id.
type Relations map[string]Relation

// Of returns the target of a relation of this kind, or "".
func (r Relations) Of(kind string) string {
	for _, relation := range r {
		if relation.Kind == kind {
			return relation.Target
		}
	}
	return ""
}

// Relations reads the links of a part. Those of the file itself belong to the part "".
func (a *Archive) Relations(name string) (Relations, error) {
	folder, file := path.Split(name)
	root, err := a.OptionalTree(folder + "_rels/" + file + ".rels")
	relations := Relations{}
	for link := range root.All("Relationship") {
		target := link.Attr("Target")
		if link.Attr("TargetMode") != "External" {
			target = Resolve(name, target)
		}
		relations[link.Attr("Id")] = Relation{path.Base(link.Attr("Type")), target}
	}
	return relations, err
}

// Main is the name of an Office file's main part, or "".
func (a *Archive) Main() string {
	relations, _ := a.Relations("") // a file without them has no main part
	return relations.Of("officeDocument")
}
