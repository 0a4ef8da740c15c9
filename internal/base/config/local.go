package config

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/safefile"
)

// HistoryDir holds all that is local to one checkout: old versions, the lock and
// the hooks' notes. It hides itself from git, with or without `devinify init`.
const HistoryDir = StateDirName + "/history"

// Folder is a folder below HistoryDir, or that folder itself if Name is empty.
// A repository can come with links in there, so none is followed.
type Folder struct {
	Project *Project
	Name    string
}

// Local returns one of the project's local folders, which may not exist yet.
func (p *Project) Local(name string) Folder { return Folder{Project: p, Name: name} }

// Make creates the folder and returns its path.
func (f Folder) Make() (string, error) {
	// Old versions get deleted, so a link must not lead that work elsewhere.
	dir := f.Project.Root
	for part := range strings.SplitSeq(path.Join(HistoryDir, f.Name), "/") {
		dir = filepath.Join(dir, part)
		info, err := os.Lstat(dir)
		if err != nil {
			err = os.MkdirAll(dir, 0o777)
		} else if !info.IsDir() {
			err = fmt.Errorf("%s is a link or a file, and devinify needs a folder there: remove it", dir)
		}
		if err != nil {
			return "", err
		}
	}
	ignore := filepath.Join(f.Project.Root, HistoryDir, ".gitignore")
	if _, err := os.Lstat(ignore); err != nil {
		return dir, safefile.Write(ignore, []byte("*\n"), 0o666)
	}
	return dir, nil
}

// Path is where a file of the folder is, or the folder itself for "".
func (f Folder) Path(file string) string {
	return filepath.Join(f.Project.Root, HistoryDir, f.Name, file)
}

// Read returns a file's content, or nothing if it cannot be read.
func (f Folder) Read(file string) []byte {
	if info, err := os.Lstat(f.Path(file)); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := os.ReadFile(f.Path(file))
	return content
}

// Write replaces a file atomically. The caller holds a lock. These are notes
// and spare copies, so it does not wait for the disk.
func (f Folder) Write(file string, content []byte) error {
	if _, err := f.Make(); err != nil {
		return err
	}
	temp := f.Path("next")
	_ = os.Remove(temp)
	if err := os.WriteFile(temp, content, 0o666); err != nil {
		return fmt.Errorf("cannot keep local history: %w", err)
	}
	return os.Rename(temp, f.Path(file))
}

// WriteJSON is Write for a value.
func (f Folder) WriteJSON(file string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return f.Write(file, content)
}

// Lock takes the folder's lock, and waits for it at most timeout.
func (f Folder) Lock(ctx context.Context, timeout time.Duration) (unlock func(), err error) {
	if _, err := f.Make(); err != nil {
		return nil, err
	}
	if info, err := os.Lstat(f.Path("lock")); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file: remove it", f.Path("lock"))
	}
	return safefile.Lock(ctx, f.Path("lock"), timeout)
}

const lockTimeout = 30 * time.Second

// Lock makes the processes that change a project's rules files take turns.
func (p *Project) Lock(ctx context.Context) (unlock func(), err error) {
	return p.Local("").Lock(ctx, lockTimeout)
}
