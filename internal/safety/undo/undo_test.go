package undo

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/testkit"
)

func newStore(t *testing.T, files map[string]string) *Store {
	t.Helper()
	project := config.At(filepath.Join(testkit.Tree(t, files), "app"))
	return Open(project, protect.For(project))
}

func save(t *testing.T, s *Store, names ...string) {
	t.Helper()
	var all []File
	for _, name := range names {
		files, err := s.Files(s.pathOf(name))
		testkit.Must(t, err)
		all = append(all, files...)
	}
	testkit.Must(t, s.Save(t.Context(), "rm "+strings.Join(names, " "), all))
}

func restoreNewest(t *testing.T, s *Store) (Result, error) {
	t.Helper()
	copies, err := s.List()
	testkit.Must(t, err)
	return s.Restore(t.Context(), copies[0])
}

func needUnix(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("it needs links and modes")
	}
}

func TestLinksModesAndOddNamesComeBack(t *testing.T) {
	needUnix(t)
	const odd = "try/a \\\"\n é"
	s := newStore(t, map[string]string{"app/" + odd: "odd", "app/try/run": "#!", "app/try/empty": "", "outside": "mine"})
	testkit.Must(t, os.Symlink("../../outside", s.pathOf("try/link")))
	testkit.Must(t, os.Chmod(s.pathOf("try/run"), 0o710))
	testkit.Must(t, os.Chmod(s.pathOf("try"), 0o750))
	save(t, s, "try")
	testkit.Must(t, os.RemoveAll(s.pathOf("try")))
	testkit.Write(t, s.pathOf("try"), "now a file")

	_, err := restoreNewest(t, s)
	testkit.Must(t, err)
	for name, want := range map[string]fs.FileMode{"try": fs.ModeDir | 0o750, "try/run": 0o710, ".devinify/history/undo": fs.ModeDir | 0o700} {
		if info, err := os.Lstat(s.pathOf(name)); err != nil || info.Mode() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	if target, _ := os.Readlink(s.pathOf("try/link")); target != "../../outside" || testkit.Read(t, s.pathOf(odd)) != "odd" {
		t.Errorf("the link leads to %q, or a file has changed", target)
	}

	_, err = restoreNewest(t, s)
	testkit.Must(t, err)
	if got := testkit.Read(t, s.pathOf("try")); got != "now a file" {
		t.Errorf("a second undo gave %q", got)
	}
}

func TestRestoreWritesThroughNoLink(t *testing.T) {
	needUnix(t)
	s := newStore(t, map[string]string{"app/dir/a": "saved", "app/b": "saved", "other/a": "mine", "other/b": "mine"})
	save(t, s, "dir/a", "b")
	for name, target := range map[string]string{"dir": "../other", "b": "../other/b"} {
		testkit.Must(t, os.RemoveAll(s.pathOf(name)))
		testkit.Must(t, os.Symlink(target, s.pathOf(name)))
	}
	_, err := restoreNewest(t, s)
	testkit.Must(t, err)
	for name, want := range map[string]string{"dir/a": "saved", "b": "saved", "../other/a": "mine", "../other/b": "mine"} {
		if got := testkit.Read(t, s.pathOf(name)); got != want {
			t.Errorf("%s holds %q", name, got)
		}
	}
}

func TestAStrangersArchiveRestoresNothingThatIsOffLimits(t *testing.T) {
	for _, name := range []string{"../escaped", ".git/hooks/pre-commit", "x/../.devinify/config.toml", ".env", ".cursor"} {
		s := newStore(t, map[string]string{"app/.devinify/history/undo/.keep": ""})
		file, err := os.Create(s.folder.Path("1" + extension))
		testkit.Must(t, err)
		archive := zip.NewWriter(file)
		_, err = archive.Create(name)
		testkit.Must(t, err)
		testkit.Must(t, archive.Close())
		testkit.Must(t, file.Close())
		if _, err := restoreNewest(t, s); err == nil || safefile.Exists(s.pathOf(name)) {
			t.Errorf("%s was restored", name)
		}
	}
}

func TestOldAndExcessCopiesGo(t *testing.T) {
	s := newStore(t, map[string]string{"app/a": "a", "app/b": "b", "app/c": "c", "app/d": "d"})
	save(t, s, "a")
	save(t, s, "b")
	save(t, s, "c")
	copies, err := s.List()
	testkit.Must(t, err)
	longAgo := time.Now().Add(-MaxAge - time.Hour)
	testkit.Must(t, os.Chtimes(copies[2].archive, longAgo, longAgo))
	save(t, s, "d")
	if safefile.Exists(copies[2].archive) || !safefile.Exists(copies[1].archive) {
		t.Error("the old copy stayed, or a recent one went")
	}
	asIfHuge := fmt.Sprintf("%s-%d%s", copies[1].archive, MaxTotalBytes, extension)
	testkit.Must(t, os.Rename(copies[1].archive, asIfHuge))
	save(t, s, "a")
	copies, err = s.List()
	testkit.Must(t, err)
	if len(copies) != 3 || copies[0].Command != "rm a" || copies[2].Command != "rm c" {
		t.Errorf("%+v", copies)
	}
}

func TestADamagedCopyChangesNothing(t *testing.T) {
	s := newStore(t, map[string]string{"app/a": "old"})
	save(t, s, "a")
	copies, err := s.List()
	testkit.Must(t, err)
	testkit.Must(t, os.Truncate(copies[0].archive, 20))
	testkit.Write(t, s.pathOf("a"), "new")
	if _, err := restoreNewest(t, s); err == nil || !strings.Contains(err.Error(), "damaged") || testkit.Read(t, s.pathOf("a")) != "new" {
		t.Error(err)
	}
}

func TestLargeFilesAreLeftToGit(t *testing.T) {
	if testing.Short() {
		t.Skip("git must read 100 MiB")
	}
	s := newStore(t, map[string]string{"app/big": "start"})
	testkit.Must(t, os.Truncate(s.pathOf("big"), MaxBytes+1))
	files, err := s.Files(s.pathOf("big"))
	testkit.Must(t, err)
	if err := s.Save(t.Context(), "rm big", files); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"init"}, {"-c", "core.compression=1", "add", "big"}} {
		testkit.Must(t, exec.Command(testkit.Need(t, "git"), append([]string{"-C", s.paths.Root}, args...)...).Run())
	}
	save(t, s, "big")
	testkit.Must(t, os.Remove(s.pathOf("big")))
	_, err = restoreNewest(t, s)
	testkit.Must(t, err)
	if got := testkit.Read(t, s.pathOf("big")); len(got) != MaxBytes+1 || !strings.HasPrefix(got, "start") {
		t.Errorf("%d bytes came back", len(got))
	}
}
