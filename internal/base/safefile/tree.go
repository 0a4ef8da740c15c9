package safefile

import (
	"io/fs"
	"os"
)

// A tree is where a write happens: an *os.Root, or the whole system.
type tree interface {
	Name() string
	Stat(name string) (fs.FileInfo, error)
	MkdirAll(name string, perm fs.FileMode) error
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Rename(from, to string) error
	Remove(name string) error
}

type wholeSystem struct{}

func (wholeSystem) Name() string                                 { return "" }
func (wholeSystem) Stat(name string) (fs.FileInfo, error)        { return os.Stat(name) }
func (wholeSystem) MkdirAll(name string, perm fs.FileMode) error { return os.MkdirAll(name, perm) }
func (wholeSystem) Rename(from, to string) error                 { return os.Rename(from, to) }
func (wholeSystem) Remove(name string) error                     { return os.Remove(name) }

func (wholeSystem) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}
