//go:build unix

package scaffold_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/setup/scaffold/binaries"
)

const systemPath = "PATH=/usr/bin:/bin"

func (p project) requireTools(dir string) {
	p.t.Helper()
	for _, name := range binaries.Names {
		if version, err := p.Command(filepath.Join(dir, name), "--version").Output(); err != nil || !strings.HasPrefix(string(version), name+" ") {
			p.t.Errorf("%s --version: %q, %v", name, version, err)
		}
	}
}

func TestInitInstallsTheTools(t *testing.T) {
	for name, beside := range map[string][]string{"from an archive": binaries.Names, "from devinify alone": {"devinify"}} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, copyTools(t, beside...), nil)
			p.Env = append(p.Env, systemPath)
			dir := filepath.Join(p.Home, ".local", "bin")
			if result := p.ok("init"); !strings.Contains(result.Stderr, `export PATH="`+dir+`:$PATH"`) {
				t.Errorf("no line to add to PATH in %q", result.Stderr)
			}
			if again := p.ok("init"); !strings.Contains(again.Stdout, "nothing changed") {
				t.Errorf("a second init said %q", again.Stdout)
			}
			testkit.Must(t, os.RemoveAll(p.tools))
			p.requireTools(dir)
		})
	}
}

func TestALoneDevinifyOnPathGainsTheOtherNames(t *testing.T) {
	p := newProject(t, copyTools(t, "devinify"), nil)
	p.Env = append(p.Env, systemPath+":"+p.tools, "HOME=")
	if result := p.ok("init"); result.Stderr != "" {
		t.Errorf("init said %q", result.Stderr)
	}
	p.requireTools(p.tools)
}

func TestAnotherProgramKeepsItsName(t *testing.T) {
	const theirs = "#!/bin/sh\necho theirs\n"
	dir := testkit.Tree(t, map[string]string{"llm_api": theirs})
	p := newProject(t, copyTools(t, "devinify"), nil)
	result := p.devinify("init", "--bin-dir", dir)
	if result.Code != 1 || !strings.Contains(result.Stderr, "llm_api alone: another program has that name") {
		t.Errorf("got %+v", result)
	}
	if got := testkit.Read(t, filepath.Join(dir, "llm_api")); got != theirs {
		t.Errorf("llm_api became %.40q", got)
	}
}

// init makes such links for Cursor's login shell, and the user may then move devinify.
func TestLinksToToolsThatHaveGoneAreReplaced(t *testing.T) {
	dir, gone := testkit.Tree(t, nil), testkit.Tree(t, nil)
	for _, name := range binaries.Names {
		testkit.Must(t, os.Symlink(filepath.Join(gone, name), filepath.Join(dir, name)))
	}
	p := newProject(t, copyTools(t, "devinify"), nil)
	p.ok("init", "--bin-dir", dir)
	testkit.Must(t, os.RemoveAll(gone))
	p.requireTools(dir)
}

func TestAnotherBuildOfOursIsReplaced(t *testing.T) {
	p := newProject(t, copyTools(t, "devinify"), nil)
	dir, current := testkit.Tree(t, nil), testkit.Read(t, testkit.Binary(t, "devinify"))
	installed := filepath.Join(dir, "devinify")
	testkit.Must(t, os.WriteFile(installed, []byte(current+"an earlier build"), 0o755))
	p.ok("init", "--bin-dir", dir)
	if testkit.Read(t, installed) != current {
		t.Error("the earlier build is still there")
	}
	p.requireTools(dir)
}

func TestAKilledCopyIsClearedAndARunningOneIsNot(t *testing.T) {
	dir := testkit.Tree(t, nil)
	running, err := safefile.Stage(filepath.Join(dir, "other"), 0o755, func(io.Writer) error { return nil })
	testkit.Must(t, err)
	testkit.Write(t, filepath.Join(dir, ".devinify-KILLED.tmp"), "")
	newProject(t, copyTools(t, "devinify"), nil).ok("init", "--bin-dir", dir)
	testkit.Must(t, running.Commit())
	if left, _ := filepath.Glob(filepath.Join(dir, "*.tmp")); len(left) > 0 {
		t.Errorf("left %q", left)
	}
}
