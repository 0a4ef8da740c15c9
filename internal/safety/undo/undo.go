// Package undo keeps copies of the files that a command is about to delete or
// overwrite, and brings them back.
//
// Each command's files are one archive, .devinify/history/undo/TIME-PID-SIZE.zip,
// which git ignores and only the user can read. The archive's comment is the command.
// Small files are compressed, so that a search of the project does not find
// old text. Git is asked only when the files are too large to copy: an entry
// for a file that it holds is empty, and has the blob's ID as its comment.
//
// An archive may come with a stranger's repository, or from a confined command.
// So nothing is restored outside the project, and protected and secret files
// are neither copied nor restored.
package undo

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
)

// The limits for one command, and for all copies together.
const (
	MaxBytes = 100 << 20
	MaxFiles = 5000

	MaxAge        = 7 * 24 * time.Hour
	MaxTotalBytes = 500 << 20
	MaxCopies     = 500
)

const extension = ".zip"

// A Store holds one project's copies. It is for one job in one goroutine.
type Store struct {
	project *config.Project
	folder  config.Folder
	paths   *protect.Paths
}

// Open returns a project's store, and touches nothing.
func Open(project *config.Project, paths *protect.Paths) *Store {
	return &Store{project: project, folder: project.Local("undo"), paths: paths}
}

// A Copy is what was saved for one command.
type Copy struct {
	Number  int       `json:"number"` // 1 for the newest
	Time    time.Time `json:"time"`
	Command string    `json:"command"`
	Files   []string  `json:"files"` // from the project's root; a folder ends in a slash
	Damaged bool      `json:"damaged,omitempty"`

	archive string
}

// List returns the copies, newest first.
func (s *Store) List() ([]Copy, error) {
	files, err := s.files()
	if err != nil {
		return nil, err
	}
	var copies []Copy
	for _, file := range slices.Backward(files) {
		info, err := file.Info()
		if err == nil && strings.HasSuffix(file.Name(), extension) {
			copies = append(copies, s.describe(len(copies)+1, info))
		}
	}
	return copies, nil
}

func (s *Store) describe(number int, info fs.FileInfo) Copy {
	saved := Copy{Number: number, Time: info.ModTime().Truncate(time.Second), Files: []string{}, archive: s.folder.Path(info.Name())}
	archive, err := zip.OpenReader(saved.archive)
	if err != nil {
		saved.Damaged = true
		return saved
	}
	defer archive.Close()
	saved.Command = archive.Comment
	for _, entry := range archive.File {
		saved.Files = append(saved.Files, entry.Name)
	}
	return saved
}

// files returns the store's files, oldest first.
func (s *Store) files() ([]fs.DirEntry, error) {
	dir := s.folder.Path("")
	if protect.Real(dir) != filepath.Join(s.paths.Root, config.HistoryDir, s.folder.Name) {
		return nil, fmt.Errorf("%s is behind a link, and devinify needs a folder there: remove the link", dir)
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !entry.Type().IsRegular() }), nil
}

// prune removes the oldest files until the rest are within the limits. The one named keep stays.
func (s *Store) prune(keep string) {
	files, _ := s.files()
	var total int64
	for _, file := range files {
		total += sizeInName(file.Name())
	}
	for i, file := range files {
		info, err := file.Info()
		isRecent := err == nil && time.Since(info.ModTime()) <= MaxAge
		if isRecent && total <= MaxTotalBytes && len(files)-i <= MaxCopies {
			return
		}
		if file.Name() != keep {
			_ = os.Remove(s.folder.Path(file.Name())) // the next save tries again
			total -= sizeInName(file.Name())
		}
	}
}

// sizeInName spares a look at each archive, which would cost more than the saving.
func sizeInName(name string) int64 {
	size, _ := strconv.ParseInt(strings.TrimSuffix(name[strings.LastIndexByte(name, '-')+1:], extension), 10, 32)
	return size
}
