// Package binaries puts devinify and its three tools where the rules expect
// them: on PATH, under their bare names. devinify is a copy of the running
// binary, and each tool is a link to it. It replaces only programs built from
// this module, and never with an older version.
package binaries

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"github.com/devinify/devinify/internal/base/safefile"
)

const module = "github.com/devinify/devinify"

// Names are the four commands. devinify comes first, since the others link to it.
var Names = []string{"devinify", "web_scraper", "search_engine", "llm_api"}

// Installation is what it takes to have the four commands in a folder.
type Installation struct {
	Dir     string
	Steps   []Step
	Foreign []string // other programs that have taken one of the names in Dir

	used map[string]string // by name: the file that the name should lead to
}

// Step makes one file.
type Step struct {
	Path   string
	source string
	isLink bool
}

// Plan works out the installation into dir, or into the default folder if dir
// is empty. version is that of the running binary. It writes nothing.
func Plan(ctx context.Context, dir, version string) (*Installation, error) {
	self, err := running()
	if err != nil {
		return nil, err
	}
	in := &Installation{used: map[string]string{}}
	anywhere := dir == ""
	if anywhere {
		dir, err = defaultDir(filepath.Dir(self))
	}
	if err == nil {
		in.Dir, err = filepath.Abs(dir)
	}
	for _, name := range Names {
		if found, missing := exec.LookPath(name); anywhere && missing == nil && sameContent(found, self) {
			in.used[name] = found
			continue
		}
		// Only now is a folder needed: with the tools in place, init works without a home.
		if err != nil {
			return nil, err
		}
		if err := in.consider(ctx, name, self, version); err != nil {
			return nil, err
		}
	}
	return in, nil
}

// running is the running binary, with links followed.
func running() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot find the running devinify: %w", err)
	}
	return filepath.EvalSymlinks(self)
}

// IsSelf reports whether path leads to the running binary.
func IsSelf(path string) bool {
	self, err := running()
	return err == nil && sameFile(path, self)
}

// consider adds the step for one name, if it needs one.
func (in *Installation) consider(ctx context.Context, name, self, version string) error {
	devinify := in.used["devinify"]
	step := Step{Path: filepath.Join(in.Dir, fileName(name)), source: cmp.Or(devinify, self), isLink: devinify != ""}
	info, err := os.Lstat(step.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && !safefile.Exists(step.Path):
		in.Steps = append(in.Steps, step)
	case err != nil:
		return cannotInstall(err)
	case sameContent(step.Path, self) || step.isLink && linksTo(step.Path, fileName("devinify")):
	case !Ours(step.Path):
		in.Foreign = append(in.Foreign, step.Path)
		return nil
	case info.Mode().IsRegular() && in.isOutdated(ctx, step, version):
		// A symlink is left to whoever made it, such as a package manager.
		in.Steps = append(in.Steps, step)
	}
	in.used[name] = step.Path
	return nil
}

// isOutdated allows for development builds, which share a version. A tool that `go install` made is
// as new as the devinify beside it, and stays: the next `go install` could write through a link.
func (in *Installation) isOutdated(ctx context.Context, step Step, version string) bool {
	order := semver.Compare("v"+Version(ctx, step.Path), "v"+version)
	replacesDevinify := len(in.Steps) > 0 && !in.Steps[0].isLink
	return order < 0 || order == 0 && (!step.isLink || replacesDevinify)
}

func cannotInstall(err error) error {
	return fmt.Errorf("cannot install the tools: %w. Choose another folder with --bin-dir", err)
}

// Apply carries the steps out. Each file appears whole or not at all.
func (in *Installation) Apply() error {
	for _, step := range in.Steps {
		if err := step.Apply(); err != nil {
			return cannotInstall(err)
		}
	}
	return nil
}

// CopyOfSelf returns the step that puts the running binary at path, and whether it is needed.
func CopyOfSelf(path string) (step Step, needed bool, err error) {
	self, err := running()
	return Step{Path: path, source: self}, err == nil && !sameContent(path, self), err
}

// Apply makes the file. Where there can be no link, it makes a copy.
func (s Step) Apply() error {
	if err := os.MkdirAll(filepath.Dir(s.Path), 0o777); err != nil {
		return err
	}
	if s.isLink && s.link() == nil {
		return nil
	}
	if !safefile.Exists(s.Path) {
		_ = os.Remove(s.Path) // a link whose program has gone
	}
	source, err := os.Open(s.source)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := safefile.WriteFrom(s.Path, 0o755, func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	}); err != nil {
		return err
	}
	// An equal time spares the next run a comparison of the bytes.
	return os.Chtimes(s.Path, time.Time{}, info.ModTime())
}

func (s Step) link() error {
	dir, target := filepath.Dir(s.Path), s.source
	if filepath.Dir(target) == dir {
		target = filepath.Base(target)
	}
	temp := filepath.Join(dir, ".devinify-"+rand.Text()+".tmp")
	if os.Symlink(target, temp) != nil {
		// Windows lets few users make a symlink, but anyone a hard link.
		if err := os.Link(s.source, temp); err != nil {
			return err
		}
	}
	defer func() { _ = os.Remove(temp) }()
	return os.Rename(temp, s.Path)
}

// Ours reports whether the file is a program built from this module. It does not run it.
func Ours(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	info, err := buildinfo.ReadFile(path)
	return err == nil && info.Main.Path == module
}

// Version asks one of our binaries for its version, and returns "" if it gives none.
func Version(ctx context.Context, path string) string {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	output, _ := exec.CommandContext(ctx, path, "--version").Output()
	_, version, _ := strings.Cut(strings.TrimSpace(string(output)), " ")
	return version
}

func fileName(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

func linksTo(path, target string) bool {
	found, err := os.Readlink(path)
	return err == nil && found == target
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func sameContent(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	if errA != nil || errB != nil || first.Size() != second.Size() {
		return false
	}
	if first.ModTime().Equal(second.ModTime()) {
		return true
	}
	bytesA, errA := os.ReadFile(a)
	bytesB, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(bytesA, bytesB)
}
