// Package spill keeps on disk what would otherwise make a job's memory grow with its input.
package spill

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
)

// Space owns temporary files. The zero value is ready to use.
type Space struct {
	files []*File
	// Err is the first failure of the disk under an Array, whose numbers then mean nothing.
	Err error
}

// File returns a temporary file that is made on the first write.
func (s *Space) File() *File {
	file := &File{}
	s.files = append(s.files, file)
	return file
}

// Array returns an array of zeros.
func (s *Space) Array() *Array { return &Array{space: s, file: s.File()} }

// Close removes the files.
func (s *Space) Close() {
	for _, f := range s.files {
		if f.file != nil {
			_ = f.file.Close()
			_ = os.Remove(f.file.Name())
		}
	}
}

// File is a temporary file.
type File struct {
	Size int64 // of what Write has added
	file *os.File
}

// Write adds to the end.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.WriteAt(p, f.Size)
	f.Size += int64(n)
	return n, err
}

// WriteAt implements io.WriterAt.
func (f *File) WriteAt(p []byte, offset int64) (n int, err error) {
	if f.file == nil {
		f.file, err = os.CreateTemp("", "devinify-batch-")
		if err != nil {
			return 0, fmt.Errorf("cannot make a temporary file (TMPDIR sets where): %w", err)
		}
		// Where the system allows it, not even a kill leaves the file behind.
		_ = os.Remove(f.file.Name())
	}
	return f.file.WriteAt(p, offset)
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if f.file == nil {
		return 0, io.EOF
	}
	return f.file.ReadAt(p, offset)
}

const (
	pageBytes = 512
	pageWords = pageBytes / 8
	maxPages  = 4096
)

// Array is an endless array of numbers, of which 2 MiB at most are in memory.
type Array struct {
	pages [maxPages]*page
	file  *File
	space *Space
}

type page struct {
	number int64
	dirty  bool
	bytes  [pageBytes]byte
}

// Get returns the number at index i.
func (a *Array) Get(i int64) int64 {
	return int64(binary.LittleEndian.Uint64(a.load(i / pageWords).bytes[i%pageWords*8:]))
}

// Set stores a number at index i.
func (a *Array) Set(i, value int64) {
	p := a.load(i / pageWords)
	p.dirty = true
	binary.LittleEndian.PutUint64(p.bytes[i%pageWords*8:], uint64(value))
}

func (a *Array) load(number int64) *page {
	p := a.pages[number%maxPages]
	if p == nil {
		p = &page{number: number}
		a.pages[number%maxPages] = p
	}
	if p.number == number {
		return p
	}
	if p.dirty && a.space.Err == nil {
		_, a.space.Err = a.file.WriteAt(p.bytes[:], p.number*pageBytes)
	}
	*p = page{number: number}
	if a.space.Err == nil {
		if _, err := a.file.ReadAt(p.bytes[:], number*pageBytes); !errors.Is(err, io.EOF) {
			a.space.Err = err
		}
	}
	return p
}
