// Package worktree asks git about a project's files: which there are, which have changed, and
// a fingerprint of them all. Outside git it walks the folder. It runs nothing from the project.
package worktree

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
)

// Tree is the repository that a project is in, since a change anywhere in that can break it. With no repository, it is the project.
type Tree struct {
	Root  string
	inGit bool
	env   []string // for git
}

// Of returns a project's tree.
func Of(project *config.Project) Tree {
	if root, inGit := project.GitRoot(); inGit {
		return Tree{Root: root, inGit: true}
	}
	return Tree{Root: project.Root}
}

// Git returns the output of a git command that only reads.
func (t Tree) Git(ctx context.Context, args ...string) (string, error) {
	cmd := config.At(t.Root).Git(ctx, append([]string{"--no-optional-locks"}, args...)...)
	var problem bytes.Buffer
	cmd.Stderr = &problem
	cmd.Env = append(append(cmd.Environ(), "GIT_NO_LAZY_FETCH=1"), t.env...)
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(problem.String()))
	}
	return string(output), nil
}

// list is Git for a command that prints names, each ended by a zero byte.
func (t Tree) list(ctx context.Context, args ...string) ([]string, error) {
	output, err := t.Git(ctx, args...)
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}

// Head returns the commit that is checked out, or empty.
func (t Tree) Head(ctx context.Context) string { return t.commit(ctx, "HEAD") }

func (t Tree) commit(ctx context.Context, revision string) string {
	if !t.inGit {
		return ""
	}
	commit, _ := t.Git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	return strings.TrimSpace(commit)
}

// ForkPoint returns the last commit that HEAD shares with a revision, so that what others have added to it since does not count.
func (t Tree) ForkPoint(ctx context.Context, revision string) (string, error) {
	commit := t.commit(ctx, revision)
	if commit == "" {
		return "", fault.Usage("git knows no revision %q here: check its name, and fetch it if this is a shallow clone", revision)
	}
	if base, err := t.Git(ctx, "merge-base", commit, "HEAD"); err == nil {
		return strings.TrimSpace(base), nil
	}
	return commit, nil
}

// Files names all that git does not ignore, from Root and with slashes.
func (t Tree) Files(ctx context.Context) ([]string, error) {
	if t.inGit {
		return t.list(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	}
	const maxFiles = 200_000
	var names []string
	err := filepath.WalkDir(t.Root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case len(names) == maxFiles:
			return fs.SkipAll
		case !entry.IsDir():
			name, _ := filepath.Rel(t.Root, path)
			names = append(names, filepath.ToSlash(name))
		case path != t.Root && isDerived(entry.Name()):
			return fs.SkipDir
		}
		return ctx.Err()
	})
	return names, err
}

// isDerived stands in for .gitignore where there is no repository.
func isDerived(folder string) bool {
	return strings.HasPrefix(folder, ".") || folder == "node_modules" || folder == "__pycache__" || folder == "venv"
}

// Changed names the files that differ from a commit, new ones included. With no commit, that is all of them.
func (t Tree) Changed(ctx context.Context, commit string) ([]string, error) {
	if commit == "" {
		return t.Files(ctx)
	}
	changed, err := t.list(ctx, "diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=dirty", commit, "--")
	if err != nil {
		return nil, err
	}
	fresh, err := t.list(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	return append(changed, fresh...), err
}

// Below returns those of names that are in a folder of the tree, from that folder.
func (t Tree) Below(folder string, names []string) []string {
	prefix := t.Name(folder) + "/"
	if prefix == "./" {
		return names
	}
	var below []string
	for _, name := range names {
		if rest, found := strings.CutPrefix(name, prefix); found {
			below = append(below, rest)
		}
	}
	return below
}

// Name is an absolute path from Root, with slashes.
func (t Tree) Name(path string) string {
	name, _ := filepath.Rel(t.Root, path)
	return filepath.ToSlash(name)
}
