//go:build unix

package safefile_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/testkit"
)

func TestWriteKeepsLinkAndMode(t *testing.T) {
	dir := testkit.Tree(t, map[string]string{"real": "old"})
	target, link := filepath.Join(dir, "real"), filepath.Join(dir, "link")
	testkit.Must(t, os.Chmod(target, 0o666))
	testkit.Must(t, os.Symlink("real", link))

	testkit.Must(t, safefile.Write(link, []byte("new"), 0o600))

	info, err := os.Stat(target)
	testkit.Must(t, err)
	if got := testkit.Read(t, target); got != "new" || info.Mode().Perm() != 0o666 {
		t.Errorf("target holds %q with mode %v", got, info.Mode())
	}
	if _, err := os.Readlink(link); err != nil {
		t.Errorf("the link was replaced: %v", err)
	}
}

func TestFailedWriteChangesNothing(t *testing.T) {
	dir := testkit.Tree(t, map[string]string{"file": "old"})
	path := filepath.Join(dir, "file")
	err := safefile.WriteFrom(path, 0o644, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return errors.New("disk full")
	})
	entries, _ := os.ReadDir(dir)
	if err == nil || testkit.Read(t, path) != "old" || len(entries) != 1 {
		t.Errorf("err = %v, folder holds %v", err, entries)
	}

	testkit.Must(t, os.Chmod(path, 0o444))
	if err := safefile.Write(path, nil, 0o644); err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("writing a read-only file: %v", err)
	}
}

func TestResolveInside(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	testkit.Must(t, os.Symlink(outside, filepath.Join(root, "out")))
	testkit.Must(t, os.Symlink(filepath.Join(outside, "missing"), filepath.Join(root, "dangling")))
	testkit.Must(t, os.Symlink("loop", filepath.Join(root, "loop")))
	for path, inside := range map[string]bool{
		".": true, "new/deep/file": true,
		"../x": false, "out/new/file": false, "dangling": false, "loop": false, outside: false,
	} {
		if _, err := safefile.ResolveInside(root, path); (err == nil) != inside {
			t.Errorf("ResolveInside(%q): %v, want inside = %v", path, err, inside)
		}
	}
}

func TestLockExcludesUntilUnlocked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "locks", "a")
	unlock, err := safefile.Lock(t.Context(), path, 0)
	testkit.Must(t, err)
	if _, err := safefile.Lock(t.Context(), path, 10*time.Millisecond); !errors.Is(err, safefile.ErrLocked) {
		t.Fatalf("second Lock: %v, want ErrLocked", err)
	}
	unlock()
	unlock, err = safefile.Lock(t.Context(), path, 0)
	testkit.Must(t, err)
	unlock()
}

func TestAWriteClearsOnlyWhatADeadWriterLeft(t *testing.T) {
	const dead, lookalike = ".devinify-ABCDEFGHIJ.tmp", "notes.tmp"
	dir := testkit.Tree(t, map[string]string{"work/other": ""})
	live, err := safefile.Stage(filepath.Join(dir, "work/slow"), 0o644, func(io.Writer) error { return nil })
	testkit.Must(t, err)
	testkit.Write(t, filepath.Join(dir, "work", dead), "half")
	testkit.Write(t, filepath.Join(dir, "work", lookalike), "the user's")

	// Under another name the folder is new to this process, as it would be to the next one.
	testkit.Must(t, os.Symlink("work", filepath.Join(dir, "again")))
	root, err := os.OpenRoot(dir)
	testkit.Must(t, err)
	defer root.Close()
	testkit.Must(t, safefile.WriteIn(root, "again/other", nil, 0o644))

	testkit.Must(t, live.Commit())
	if left, _ := filepath.Glob(filepath.Join(dir, "work/*.tmp")); len(left) != 1 || filepath.Base(left[0]) != lookalike {
		t.Errorf("left %q", left)
	}
}

func TestRootKeepsAFilesOwner(t *testing.T) {
	const other = 1234
	path := filepath.Join(testkit.Tree(t, map[string]string{"file": "old"}), "file")
	if err := os.Chown(path, other, other); err != nil {
		t.Skip("only root can give a file away")
	}
	testkit.Must(t, safefile.Write(path, []byte("new"), 0o644))
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil || stat.Uid != other || stat.Gid != other {
		t.Errorf("owner %d:%d, %v", stat.Uid, stat.Gid, err)
	}
}
