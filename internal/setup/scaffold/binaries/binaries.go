// Package binaries puts devinify and its three tools where the rules expect
// them: on PATH, under their bare names. It copies the binaries that lie beside
// the running one, and links to devinify for any that does not. It replaces
// only programs built from this module, and never with an older version.
package binaries

import (
	"bytes"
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

// Names are the four commands. devinify comes first, since the others may link to it.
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
	link   string // if set, Path is a symlink with this target where the system allows one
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
		step := in.step(name, self)
		if found, missing := exec.LookPath(name); anywhere && missing == nil && sameContent(found, step.source) {
			in.used[name] = found
			continue
		}
		// Only now is a folder needed: with the tools in place, init works without a home.
		if err != nil {
			return nil, err
		}
		if err := in.consider(ctx, name, step, version); err != nil {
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

func (in *Installation) step(name, self string) Step {
	step := Step{Path: filepath.Join(in.Dir, fileName(name)), source: self}
	if name == "devinify" {
		return step
	}
	if beside := filepath.Join(filepath.Dir(self), fileName(name)); !sameFile(beside, self) && Ours(beside) {
		step.source = beside
	} else if step.link = in.used["devinify"]; filepath.Dir(step.link) == in.Dir {
		step.link = filepath.Base(step.link)
	}
	return step
}

func (in *Installation) consider(ctx context.Context, name string, step Step, version string) error {
	info, err := os.Lstat(step.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		in.Steps = append(in.Steps, step)
	case err != nil:
		return fmt.Errorf("cannot install the tools: %w. Choose another folder with --bin-dir", err)
	case sameContent(step.Path, step.source) || linksTo(step.Path, fileName("devinify")) && in.used["devinify"] != "":
	case !Ours(step.Path):
		in.Foreign = append(in.Foreign, step.Path)
		return nil
	case info.Mode().IsRegular() && in.outdated(ctx, name, step, version):
		// A link is left to whoever made it, such as a package manager.
		in.Steps = append(in.Steps, step)
	}
	in.used[name] = step.Path
	return nil
}

func (in *Installation) outdated(ctx context.Context, name string, step Step, version string) bool {
	order := semver.Compare("v"+Version(ctx, step.Path), "v"+version)
	if order == 0 && name != "devinify" && step.link != "" {
		// Development builds share a version. A tool's own binary is as new as the devinify beside it.
		return len(in.Steps) > 0 && filepath.Base(in.Steps[0].Path) == fileName("devinify")
	}
	return order <= 0
}

// Apply carries the steps out. Each file appears whole or not at all.
func (in *Installation) Apply() error {
	for _, step := range in.Steps {
		if err := step.Apply(); err != nil {
			return fmt.Errorf("cannot install the tools: %w. Choose another folder with --bin-dir", err)
		}
	}
	return nil
}

// CopyOfSelf returns the step that puts the running binary at path, and whether it is needed.
func CopyOfSelf(path string) (step Step, needed bool, err error) {
	self, err := running()
	return Step{Path: path, source: self}, err == nil && !sameContent(path, self), err
}

// Apply makes the file.
func (s Step) Apply() error {
	if err := os.MkdirAll(filepath.Dir(s.Path), 0o777); err != nil {
		return err
	}
	if s.link != "" && s.symlink() == nil {
		return nil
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

func (s Step) symlink() error {
	temp := filepath.Join(filepath.Dir(s.Path), ".devinify-"+rand.Text()+".tmp")
	if err := os.Symlink(s.link, temp); err != nil {
		return err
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
