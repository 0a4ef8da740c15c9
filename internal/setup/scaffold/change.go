package scaffold

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/devinify/devinify/internal/base/safefile"
)

// Change is the difference between one file and the wanted state.
type Change struct {
	Name string // the real file, from the project's root

	file *file
}

// Verb is "create", "update" or "delete".
func (c Change) Verb() string {
	switch {
	case !c.file.before.exists:
		return "create"
	case !c.file.exists:
		return "delete"
	}
	return "update"
}

// Diff is the change as a unified diff.
func (c Change) Diff() string {
	label := func(side string, exists bool) string {
		if !exists {
			return "/dev/null"
		}
		return side + c.Name
	}
	return udiff.Unified(label("a/", c.file.before.exists), label("b/", c.file.exists), c.file.before.text, c.file.text)
}

// changes compares the draft with the project, and refuses a change that could not be made.
func (d *draft) changes() ([]Change, error) {
	var changes []Change
	for _, f := range d.files {
		if !f.changed() {
			continue
		}
		if info, err := os.Stat(f.path); err == nil && info.Mode().Perm()&0o200 == 0 {
			return nil, fmt.Errorf("%s is read-only: make it writable", f.name)
		}
		if twin := otherSpelling(f.path); twin != "" && !f.before.exists {
			return nil, fmt.Errorf("%s is needed, and would collide with %s on macOS and Windows: rename that file with `git mv`", f.name, twin)
		}
		changes = append(changes, Change{d.relative(f.path), f})
	}
	return changes, nil
}

// staging is a set of changes whose new content is on disk but not yet in place.
type staging struct {
	changes []Change
	staged  map[*file]safefile.Staged
	folders map[*file]string // the nearest one above each file that was there before
}

// stage finds a full disk or a closed folder while nothing has changed. The caller must discard the result.
func stage(changes []Change) (*staging, error) {
	s := &staging{changes: slices.Clone(changes), staged: map[*file]safefile.Staged{}, folders: map[*file]string{}}
	for _, c := range changes {
		s.folders[c.file] = existingFolder(c.file.path)
	}
	for _, c := range changes {
		mode := fs.FileMode(0o666)
		if c.file.executable {
			mode = 0o777
		}
		// A file that is to go is staged too, as nothing, to prove that its folder can be written to.
		staged, err := safefile.Stage(c.file.path, mode, c.file.write)
		if err != nil {
			return s, err
		}
		s.staged[c.file] = staged
	}
	return s, nil
}

// commit puts the changes in place. A section reaches its new file before it
// leaves the old one, and the choices come last, so that after a kill nothing
// is lost and the same command finishes the job.
func (s *staging) commit() error {
	turn := func(c Change) int {
		switch {
		case c.Name == configFile:
			return 2
		case c.file.gave:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(s.changes, func(a, b Change) int { return cmp.Compare(turn(a), turn(b)) })
	for _, c := range s.changes {
		put := s.staged[c.file].Commit
		if !c.file.exists {
			put = func() error { return os.Remove(c.file.path) }
		}
		if err := put(); err != nil {
			return err
		}
	}
	return nil
}

// discard removes what is still staged, and the folders that were made for it.
func (s *staging) discard() {
	for _, staged := range s.staged {
		staged.Discard()
	}
	for f, folder := range s.folders {
		pruneFolders(f.path, folder)
	}
}

func existingFolder(path string) string {
	for {
		parent := filepath.Dir(path)
		if _, err := os.Stat(parent); err == nil || parent == path {
			return parent
		}
		path = parent
	}
}

// pruneFolders removes the empty folders between path and keep.
func pruneFolders(path, keep string) {
	for dir := filepath.Dir(path); dir != keep && safefile.Within(keep, dir); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && (!info.IsDir() || os.Remove(dir) != nil) {
			return
		}
	}
}
