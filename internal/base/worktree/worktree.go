// Package worktree asks git about a project's files: which there are, and how they differ from a
// snapshot that was taken earlier. Outside git it walks the folder. It runs nothing from the project.
package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
)

// Tree is the repository that a project is in, since a change anywhere in that can break it. With no repository, it is the project.
type Tree struct {
	Root string
	// Except names files that snapshots leave out, as they do devinify's own folder unless WithState is set.
	Except    []string
	WithState bool

	inGit bool
	env   []string // for git
	input io.Reader
	kept  config.Folder
}

var errNoRepository = errors.New("not a git repository")

// MaxArguments is how many names a command line on Windows has room for.
const MaxArguments = 200

// Of returns a project's tree.
func Of(project *config.Project) Tree {
	root, inGit := project.GitRoot()
	return Tree{Root: cmp.Or(root, project.Root), inGit: inGit, kept: project.Local("snapshots")}
}

func (t Tree) skips(name string) bool {
	return slices.Contains(t.Except, name) || !t.WithState && strings.Contains(name, config.StateDirName+"/")
}

// Git returns the output of a git command, which runs no hook.
func (t Tree) Git(ctx context.Context, args ...string) (string, error) {
	cmd := config.At(t.Root).Git(ctx, append([]string{"--no-optional-locks", "-c", "core.hooksPath=" + os.DevNull}, args...)...)
	var problem bytes.Buffer
	cmd.Stdin, cmd.Stderr = t.input, &problem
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

// WithoutFilters keeps git from starting the programs that it cleans files with, which may be the project's own scripts.
func (t Tree) WithoutFilters(ctx context.Context) Tree {
	keys, _ := t.list(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\.`)
	// The caller's environment may hold settings of this kind already.
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, key := range keys {
		t.env = append(t.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", count))
		count++
	}
	t.env = append(t.env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", count))
	return t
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
	// CI often checks out only a pull request's merge, whose parents a shallow clone hides from merge-base.
	if head, _ := t.Git(ctx, "cat-file", "commit", "HEAD"); strings.Contains(head, "\nparent "+commit) {
		return commit, nil
	}
	return "", fault.Usage("git cannot see where this branch left %q: fetch the history, as with `git fetch --unshallow`", revision)
}

// Files names all that git does not ignore, from Root and with slashes.
func (t Tree) Files(ctx context.Context) ([]string, error) {
	if t.inGit {
		return t.list(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	}
	names, _ := t.walk(ctx)
	return names, ctx.Err()
}

// walk stands in for git. It names the files, and the folders that a .gitignore would list.
func (t Tree) walk(ctx context.Context) (names, ignored []string) {
	const maxFiles = 200_000
	_ = filepath.WalkDir(t.Root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case len(names) == maxFiles:
			return fs.SkipAll
		case !entry.IsDir():
			names = append(names, t.Name(path))
		case path != t.Root && isDerived(entry.Name()):
			ignored = append(ignored, t.Name(path))
			return fs.SkipDir
		}
		return ctx.Err()
	})
	return names, ignored
}

func isDerived(folder string) bool {
	return strings.HasPrefix(folder, ".") || folder == "node_modules" || folder == "__pycache__" || folder == "venv"
}

// Below returns those of names that are in a folder of the tree, from that folder.
func (t Tree) Below(folder string, names ...string) []string {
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

// Counterpart returns the tree's own path for one that is in another worktree of its repository. Any other path stays as it is.
func (t Tree) Counterpart(path string) string {
	top, inGit := config.GitRoot(path)
	if !inGit || !t.inGit || top == t.Root || commonDir(top) != commonDir(t.Root) {
		return path
	}
	return t.Path(Tree{Root: top}.Name(path))
}

// commonDir is the folder that all worktrees of a repository share.
func commonDir(top string) string {
	dir := config.GitDir(top)
	common, _ := safefile.ReadSmall(filepath.Join(dir, "commondir"), 4096)
	return protect.Real(filepath.Join(dir, strings.TrimSpace(string(common))))
}

// TextsWith returns a few committed files that hold a text, and that have the extension or the name of a file, as its source would.
func (t Tree) TextsWith(ctx context.Context, text, file string) []string {
	extension := filepath.Ext(file)
	// A .tsx file is of one kind with a .ts file.
	kind, stem := strings.TrimSuffix(extension, "x"), strings.TrimSuffix(filepath.Base(file), extension)
	names, _ := t.list(ctx, "grep", "-z", "-I", "--no-textconv", "--files-with-matches", "--fixed-strings", "-e", text,
		"HEAD", "--", "*"+kind+"*", "*"+stem+".*")
	return slices.Collect(maps.Values(t.Stored(ctx, names[:min(len(names), 50)])))
}

// Path is the inverse of Name.
func (t Tree) Path(name string) string { return filepath.Join(t.Root, filepath.FromSlash(name)) }

// Name is an absolute path from Root, with slashes.
func (t Tree) Name(path string) string {
	name, _ := filepath.Rel(t.Root, path)
	return filepath.ToSlash(name)
}
