// Package config finds the project and answers for its settings.
//
// A setting comes from the environment, then .env.local, then .env. A file
// that git tracks may be a stranger's, so it can supply keys and model names
// but nothing else until the user has run `devinify trust`. Files are read on
// first use, and never exported to the environment.
package config

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/devinify/devinify/internal/base/safefile"
)

// StateDirName is the folder that marks a project's root.
const StateDirName = ".devinify"

// Project is the folder that a command works in. It is safe for concurrent use.
type Project struct {
	Root string

	envFiles func() ([]*envFile, error)
}

// Find returns the project around dir: the nearest folder upward that holds
// .devinify, else the git root, else dir itself.
func Find(dir string) (*Project, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	gitRoot, inGit := nearest(dir, ".git")
	marked, isMarked := nearest(dir, StateDirName)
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
	p := &Project{Root: root}
	p.envFiles = sync.OnceValues(p.readEnvFiles)
	return p
}

// Live returns the same project for a long-lived process: it reads the .env files at each use, and so sees a key that the user has just added.
func (p *Project) Live() *Project {
	live := &Project{Root: p.Root}
	live.envFiles = live.readEnvFiles
	return live
}

// StatePath joins names below the project's .devinify folder.
func (p *Project) StatePath(names ...string) string {
	return filepath.Join(p.Root, StateDirName, filepath.Join(names...))
}

// GitRoot is the top of the work tree that holds the project, if there is one.
func (p *Project) GitRoot() (string, bool) { return nearest(p.Root, ".git") }

// Git prepares a git command in the project. A repository's fsmonitor setting names a program, which it must not run.
func (p *Project) Git(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "git", append([]string{"-C", p.Root, "-c", "core.fsmonitor=false"}, args...)...)
}

// outer returns the project that this one is nested in, or nil.
func (p *Project) outer() *Project {
	if safefile.Exists(filepath.Join(p.Root, ".git")) || !safefile.Exists(p.StatePath()) || filepath.Dir(p.Root) == p.Root {
		return nil
	}
	if root, ok := nearest(filepath.Dir(p.Root), StateDirName, ".git"); ok {
		return At(root)
	}
	return nil
}

// nearest returns the closest folder, from dir upward, that holds any of names.
func nearest(dir string, names ...string) (string, bool) {
	for {
		for _, name := range names {
			if safefile.Exists(filepath.Join(dir, name)) {
				return dir, true
			}
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}
