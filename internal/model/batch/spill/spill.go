// Package spill keeps on disk what would otherwise make a job's memory grow with its input.
package spill

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
)

// File is a temporary file that is made on the first write. The zero value is ready to use.
type File struct{ file *os.File }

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

// Close removes the file.
func (f *File) Close() {
	if f.file != nil {
		_ = f.file.Close()
		_ = os.Remove(f.file.Name())
	}
}

const (
	pageBytes = 512
	pageWords = pageBytes / 8
	maxPages  = 4096
)

// Array is an endless array of numbers, all 0 at first, of which 2 MiB at most
// are in memory. The zero value is ready to use. After a failure of the disk
// its numbers mean nothing, so check Err before acting on them.
type Array struct {
	pages [maxPages]*page
	file  File
	err   error
}

type page struct {
	number int
	dirty  bool
	bytes  [pageBytes]byte
}

// Get returns the number at index i.
func (a *Array) Get(i int) int64 {
	return int64(binary.LittleEndian.Uint64(a.load(i / pageWords).bytes[i%pageWords*8:]))
}

// Set stores a number at index i.
func (a *Array) Set(i int, value int64) {
	p := a.load(i / pageWords)
	p.dirty = true
	binary.LittleEndian.PutUint64(p.bytes[i%pageWords*8:], uint64(value))
}

// Err is the first failure of the disk.
func (a *Array) Err() error { return a.err }

// Close frees the array's file.
func (a *Array) Close() { a.file.Close() }

func (a *Array) load(number int) *page {
	p := a.pages[number%maxPages]
	if p == nil {
		p = &page{number: number}
		a.pages[number%maxPages] = p
	}
	if p.number == number {
		return p
	}
	if p.dirty && a.err == nil {
		_, a.err = a.file.WriteAt(p.bytes[:], int64(p.number)*pageBytes)
	}
	*p = page{number: number}
	if a.err == nil {
		if _, err := a.file.ReadAt(p.bytes[:], int64(number)*pageBytes); !errors.Is(err, io.EOF) {
			a.err = err
		}
	}
	return p
}
