// Package config finds the project and answers for its settings.
//
// A setting comes from the environment, then .env.local, then .env. A file that git
// tracks may be a stranger's, so it can supply keys and model names but nothing else
// until the user has run `devinify trust`. Any file may have come in an archive, so its
// URLs get no key from elsewhere before that, and the programs beside it do not run.
// Files are read on first use, and never exported to the environment.
package config

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/base/safefile"
)

// StateDirName is the folder that marks a project's root.
const StateDirName = ".devinify"

// Project is the folder that a command works in. It is safe for concurrent use.
type Project struct {
	Root string

	envFiles func() ([]*envFile, error)
	envNames func() []string // of all .env files, with those of the application and its packages
}

// Find returns the project around dir: the nearest folder upward that holds
// .devinify, else the git root, else dir itself.
func Find(dir string) (*Project, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	gitRoot, inGit := GitRoot(dir)
	marked, isMarked := findUp(dir, IsMarked)
	switch {
	case isMarked && (!inGit || len(marked) >= len(gitRoot) || !isCommonGround(marked)):
		return At(marked), nil
	case inGit:
		return At(gitRoot), nil
	}
	return At(dir), nil
}

// isCommonGround holds for a folder that unrelated repositories lie in, where a stray .devinify must not claim them all.
func isCommonGround(dir string) bool {
	home, _ := os.UserHomeDir()
	return dir == filepath.Clean(home) || dir == filepath.Clean(os.TempDir())
}

// At returns the project whose root is the absolute path root, with no search.
func At(root string) *Project {
	p := (&Project{Root: root}).Live()
	p.envFiles, p.envNames = sync.OnceValues(p.envFiles), sync.OnceValue(p.envNames)
	return p
}

// Live returns the same project for a long-lived process: it reads the .env files at each use,
// and so sees a key that the user has just added.
func (p *Project) Live() *Project {
	live := &Project{Root: p.Root}
	live.envFiles = live.readEnvFiles
	live.envNames = func() []string { return live.findEnvFiles("", 0) }
	return live
}

// StatePath joins names below the project's .devinify folder.
func (p *Project) StatePath(names ...string) string {
	return filepath.Join(p.Root, StateDirName, filepath.Join(names...))
}

// GitRoot is the top of the work tree that holds the project, if there is one.
func (p *Project) GitRoot() (string, bool) { return GitRoot(p.Root) }

// GitRoot is the top of the work tree that holds a path, if there is one.
func GitRoot(path string) (string, bool) { return findUp(path, IsRepository) }

// IsRepository reports whether dir is the top of a work tree. An empty .git, which some sandboxes leave behind, makes none.
func IsRepository(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil && (!info.IsDir() || safefile.Exists(filepath.Join(dir, ".git", "HEAD")))
}

// GitDir is git's folder for the work tree at top. In a linked worktree or a submodule, .git is a file that names it.
func GitDir(top string) string {
	dotGit := filepath.Join(top, ".git")
	link, err := safefile.ReadSmall(dotGit, 4096)
	if err != nil {
		return dotGit
	}
	dir := strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(top, dir)
}

// IsMarked reports whether dir has the folder that marks a project's root.
func IsMarked(dir string) bool { return safefile.Exists(filepath.Join(dir, StateDirName)) }

// Git prepares a git command in the project. A repository's fsmonitor setting names a program, which it must not run.
func (p *Project) Git(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "git", append([]string{"-C", p.Root, "-c", "core.fsmonitor=false"}, args...)...)
}

// outer returns the project that this one is nested in, or nil.
func (p *Project) outer() *Project {
	if IsRepository(p.Root) || !IsMarked(p.Root) || filepath.Dir(p.Root) == p.Root {
		return nil
	}
	isRoot := func(dir string) bool { return IsMarked(dir) || IsRepository(dir) }
	if root, ok := findUp(filepath.Dir(p.Root), isRoot); ok {
		return At(root)
	}
	return nil
}

// findUp returns the closest folder, from dir upward, that is wanted.
func findUp(dir string, wanted func(string) bool) (string, bool) {
	for !wanted(dir) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
	return dir, true
}
