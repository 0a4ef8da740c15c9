package review

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/devinify/devinify/internal/base/safefile"
)

// A file is a regular file, a folder or a link. The zero value is one that does not exist.
type file struct {
	Exists  bool
	Mode    fs.FileMode
	Content []byte // a link's is its target
	Shared  bool   // it has another hard link, through which it could be changed with no review
	stamp   safefile.Stamp
}

func (f file) modified() time.Time { return time.Unix(0, f.stamp.Modified) }

func (f file) equal(other file) bool {
	isAlike := f.Exists == other.Exists && f.Mode == other.Mode && f.Shared == other.Shared
	return isAlike && bytes.Equal(f.Content, other.Content)
}

// unreadable stands for a site that is too large, or cannot be read for another reason.
var unreadable = file{Exists: true, Mode: fs.ModeIrregular}

// A tree is the files of a site, by their names from its base.
type tree map[string]file

// changes lists the names under which two trees differ, each folder ahead of what is in it.
func changes(before, after tree) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return before[name].equal(after[name]) })
}

// stamps are the files of a site, unread.
type stamps map[string]safefile.Stamp

func (s stamps) has(name string) bool {
	_, ok := s[name]
	return ok
}

func (s stamps) add(name string, info fs.FileInfo) { s[name] = stampOf(info) }

func stampOf(info fs.FileInfo) safefile.Stamp {
	if info.IsDir() {
		return safefile.Stamp{Mode: info.Mode()} // the rest changes with what is in it
	}
	return safefile.StampOf(info)
}

var errTooLarge = errors.New("too many files, or too large")

// Claude Code keeps whole checkouts here. They are other projects, not this one's settings.
const worktreesDir = ".claude/worktrees"

// listStamps lists top and all below it, if that is within a budget of files and bytes.
func listStamps(root *os.Root, top string, skip []string, files int, bytes int64) (stamps, error) {
	found := stamps{}
	var visit func(name string, info fs.FileInfo) error
	visit = func(name string, info fs.FileInfo) error {
		if slices.Contains(skip, name) {
			return nil
		}
		found.add(name, info)
		bytes -= found[name].Size
		if len(found) > files || bytes < 0 {
			return errTooLarge
		}
		if !info.IsDir() {
			return nil
		}
		children, err := readFolder(root, name)
		for _, child := range children {
			if err := visit(name+"/"+child.Name(), child); err != nil {
				return err
			}
		}
		return unlessGone(err)
	}
	info, err := root.Lstat(top)
	if err != nil {
		return found, unlessGone(err)
	}
	return found, visit(top, info)
}

// unlessGone forgives a file that a running command has just removed.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// readOne reads a file, which need not exist. Of a folder it reads only the mode.
func readOne(root *os.Root, name string) (f file, err error) {
	info, err := root.Lstat(name)
	if err != nil {
		return file{}, unlessGone(err)
	}
	f = file{Exists: true, Mode: info.Mode(), Shared: hasOtherNames(info), stamp: stampOf(info)}
	switch {
	case info.Mode().IsRegular():
		f.Content, err = readContent(root, name, min(info.Size(), maxBytes))
	case info.Mode()&fs.ModeSymlink != 0:
		var target string
		target, err = root.Readlink(name)
		f.Content = []byte(target)
	}
	if err != nil {
		return file{}, unlessGone(err)
	}
	return f, nil
}

func readContent(root *os.Root, name string, size int64) ([]byte, error) {
	opened, err := openNow(root, name)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	_ = opened.SetReadDeadline(time.Now()) // this affects only a pipe
	limit := size + maxWatchedBytes        // it may be growing
	content, err := io.ReadAll(io.LimitReader(opened, limit))
	if int64(len(content)) == limit {
		return nil, errTooLarge
	}
	return content, err
}

// openNow does not wait, even if a running command has just put a pipe in a file's place.
func openNow(root *os.Root, name string) (*os.File, error) {
	return root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func readFolder(root *os.Root, dir string) ([]fs.FileInfo, error) {
	opened, err := openNow(root, dir)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return opened.Readdir(0)
}

// write makes a file, or changes one in place, since to replace it would undo other commands' mounts on it.
func write(root *os.Root, name string, f file) error {
	var err error
	switch {
	case f.Mode&fs.ModeSymlink != 0:
		return root.Symlink(string(f.Content), name)
	case f.Mode.IsDir():
		err = root.MkdirAll(name, 0o700)
		f.Mode |= 0o700
	default:
		err = root.WriteFile(name, f.Content, 0o600)
	}
	if err != nil {
		return err
	}
	if f.Mode.IsRegular() && f.stamp.Modified != 0 {
		_ = root.Chtimes(name, f.modified(), f.modified()) // make and git go by this
	}
	return root.Chmod(name, f.Mode.Perm())
}

// removeAll removes a folder even if a command has made parts of it read-only.
func removeAll(dir string) error {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
