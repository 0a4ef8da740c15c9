// Package safefile writes files so that a crash or a full disk leaves either
// the old content or the new, and locks them so that processes take turns.
// What a killed write leaves behind is removed by the next process that writes
// in that folder.
package safefile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file's content atomically and makes missing folders. It
// writes through a symlink and keeps an existing file's mode and owner; a new file gets
// perm, less the umask.
func Write(path string, data []byte, perm fs.FileMode) error {
	return WriteFrom(path, perm, content(data))
}

// WriteFrom is Write for content that fill streams. If fill fails, the file stays as it was.
func WriteFrom(path string, perm fs.FileMode, fill func(io.Writer) error) error {
	staged, err := Stage(path, perm, fill)
	if err != nil {
		return err
	}
	return staged.Commit()
}

// WriteIn is Write for a name below root, which it cannot leave even if links
// change meanwhile. It does not write through a link: give it a resolved name.
func WriteIn(root *os.Root, name string, data []byte, perm fs.FileMode) error {
	staged, err := stage(root, name, perm, content(data))
	if err != nil {
		return writeError(name, err)
	}
	return staged.Commit()
}

func content(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Staged is new content that waits on disk beside its target. Staging several
// files before committing any finds a full disk while nothing has changed.
type Staged struct {
	in           tree
	temp, target string
	held         *os.File // keeps temp from being swept away; may be nil
}

// Stage does all of WriteFrom but the last step. The caller must Commit or Discard the result.
func Stage(path string, perm fs.FileMode, fill func(io.Writer) error) (Staged, error) {
	target, err := Resolve(path)
	if err != nil {
		return Staged{}, writeError(path, err)
	}
	staged, err := stage(wholeSystem{}, target, perm, fill)
	if err != nil {
		return Staged{}, writeError(path, err)
	}
	return staged, nil
}

func stage(in tree, target string, perm fs.FileMode, fill func(io.Writer) error) (Staged, error) {
	staged := Staged{in: in, target: target}
	err := staged.fill(perm, fill)
	if err != nil {
		staged.Discard()
	}
	return staged, err
}

func (s *Staged) fill(perm fs.FileMode, fill func(io.Writer) error) error {
	old, err := s.in.Stat(s.target)
	exists := err == nil
	if exists {
		// A rename would replace a read-only file without complaint.
		if perm = old.Mode().Perm(); perm&0o200 == 0 {
			return errors.New("the file is read-only")
		}
		if !old.Mode().IsRegular() {
			return errors.New("it is not a regular file")
		}
	} else if err := s.in.MkdirAll(filepath.Dir(s.target), 0o777); err != nil {
		return err
	}
	file, err := s.createTemp(perm)
	if err != nil {
		return err
	}
	defer file.Close()
	if exists {
		keepOwner(file, old)
		if err := file.Chmod(perm); err != nil {
			return err
		}
	}
	if err := fill(file); err != nil {
		return err
	}
	// Without a sync, a power cut could swap the old text for an empty file. A new file has nothing to lose.
	if exists {
		if err := file.Sync(); err != nil {
			return err
		}
	}
	return file.Close()
}

// Commit puts the new content in place.
func (s Staged) Commit() error {
	if err := s.in.Rename(s.temp, s.target); err != nil {
		s.Discard()
		return writeError(s.target, err)
	}
	_ = s.held.Close()
	return nil
}

// Discard drops the new content. After Commit it does nothing.
func (s Staged) Discard() {
	if s.temp != "" {
		_, _ = s.in.Remove(s.temp), s.held.Close()
	}
}

// writeError names the user's file in place of our temporary one.
func writeError(path string, err error) error {
	if failed, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one carries context worth keeping
		err = failed.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
