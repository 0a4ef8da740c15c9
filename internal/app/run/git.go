package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/safety/sandbox"
)

// git is for commands that leave the index alone. They are short, and one that is killed leaves a lock.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	output, err := worktree.Tree{Root: dir}.Git(context.WithoutCancel(ctx), args...)
	return strings.TrimSpace(output), err
}

// gitOnIndex runs no filter. Git starts those whenever it writes the index, and they may be the project's scripts.
func (r *runner) gitOnIndex(ctx context.Context, args ...string) (string, error) {
	ctx = context.WithoutCancel(ctx)
	output, err := worktree.Of(r.project).WithoutFilters(ctx).Git(ctx, args...)
	return strings.TrimSpace(output), err
}

// gitOnFiles runs a command that needs the filters, and so is confined.
func (r *runner) gitOnFiles(ctx context.Context, changes []worktree.Change, args ...string) error {
	if len(changes) == 0 {
		return nil
	}
	argv := slices.Concat(
		[]string{"git", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "--literal-pathspecs"},
		args, []string{"--pathspec-from-file=-", "--pathspec-file-nul"},
	)
	cmd, err := r.command(context.WithoutCancel(ctx), sandbox.Spec{Argv: argv, Dir: r.Worktree, Writable: r.Worktree, Quiet: true})
	if err != nil {
		return err
	}
	var printed plain.Tail
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(worktree.Names(changes), "\x00")), &printed
	if err := proc.Run(cmd); err != nil {
		return fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(printed.String()))
	}
	return nil
}

// createBranch starts a branch at the user's last commit, under a name that no run, branch or folder has.
func (r *runner) createBranch(ctx context.Context, top, name string) (err error) {
	tree := worktree.Of(r.user)
	r.Base = tree.Head(ctx)
	if r.Base == "" {
		r.Base, err = commitTree(ctx, top, worktree.EmptyTree, "", "Start the project")
	}
	if err != nil {
		return err
	}
	r.Commit = r.Base
	r.Name, err = freeBranch(ctx, top, name, func(name string) bool {
		return safefile.Taken(top+"-"+name) || safefile.Taken(folderOf(r.user, name).Path(recordFile))
	})
	if err != nil {
		return err
	}
	r.Worktree = protect.Real(top) + "-" + r.Name
	if uncommitted := slices.Sorted(maps.Keys(tree.Snapshot(ctx).Files)); len(uncommitted) > 0 {
		r.note("The run starts from your last commit, without the uncommitted changes to %s.", plain.Some(uncommitted, 5))
	}
	_, err = git(ctx, top, "branch", "--no-track", r.branch(), r.Base)
	return err
}

// freeBranch returns name, with a number after it if its branch exists or it is taken otherwise.
func freeBranch(ctx context.Context, dir, name string, isTaken func(name string) bool) (string, error) {
	branches, err := git(ctx, dir, "for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/"+branchPrefix)
	taken := map[string]bool{}
	for branch := range strings.FieldsSeq(branches) {
		taken[branch] = true
	}
	for isTaken(document.FreeName(name, taken)) {
		taken[document.FreeName(name, taken)] = true
	}
	return document.FreeName(name, taken), err
}

func commitTree(ctx context.Context, dir, tree, parent, message string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	commit, err := git(ctx, dir, args...)
	if err != nil {
		// A CI runner has no name that git knows.
		return git(ctx, dir, append([]string{"-c", "user.name=devinify", "-c", "user.email=devinify@localhost"}, args...)...)
	}
	return commit, nil
}

// changes returns how the worktree differs from the last proved commit, less what is never committed.
func (r *runner) changes(ctx context.Context) (_ []worktree.Change, err error) {
	if r.changed == nil {
		r.changed, err = r.findChanges(ctx)
	}
	return slices.Clone(r.changed), err
}

func (r *runner) findChanges(ctx context.Context) ([]worktree.Change, error) {
	tree := worktree.Of(r.project)
	tree.WithState = true
	now := tree.Snapshot(ctx)
	if now.Commit != r.Commit {
		// An agent that is not confined can commit. Its commits are work like any other.
		if err := errors.Join(ctx.Err(), r.returnToBranch(ctx)); err != nil {
			return nil, err
		}
		now = tree.Snapshot(ctx)
	}
	changes, err := tree.Diff(ctx, worktree.Snapshot{Commit: r.Commit}, now)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	paths := protect.For(r.project).Snapshot()
	return slices.DeleteFunc(append([]worktree.Change{}, changes...), func(change worktree.Change) bool {
		isSecret := change.Before == "" && paths.Secret(tree.Path(change.Name))
		if isSecret {
			r.Notes = appendNew(r.Notes, change.Name+" may hold a secret, and was not committed.")
		}
		return isSecret || change.Before == "" && plain.ContainsAny("/"+change.Name, neverCommitted...)
	}), nil
}

// A new project often lacks a .gitignore.
var neverCommitted = []string{"/node_modules/", "/__pycache__/", "/.venv/", "/" + config.HistoryDir + "/"}

// returnToBranch puts the run's branch and the index back on the last proved commit. It changes no file.
func (r *runner) returnToBranch(ctx context.Context) error {
	if _, err := git(ctx, r.Worktree, "symbolic-ref", "HEAD", "refs/heads/"+r.branch()); err != nil {
		return err
	}
	if _, err := r.gitOnIndex(ctx, "read-tree", "--reset", r.Commit); err != nil {
		return err
	}
	_, err := git(ctx, r.Worktree, "update-ref", "HEAD", r.Commit)
	return err
}

// commitTo stores changes on top of the last proved commit, and points a branch there.
func (r *runner) commitTo(ctx context.Context, branch string, changes []worktree.Change, message string) (string, error) {
	// Whatever an agent has staged does not count.
	if _, err := r.gitOnIndex(ctx, "read-tree", "--reset", r.Commit); err != nil {
		return "", err
	}
	if err := r.gitOnFiles(ctx, changes, "add", "--force"); err != nil {
		return "", err
	}
	tree, err := r.gitOnIndex(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	commit, err := commitTree(ctx, r.Worktree, tree, r.Commit, r.user.Redact(message))
	if err != nil {
		return "", err
	}
	_, err = git(ctx, r.Worktree, "update-ref", "-m", "commit: "+plain.FirstLine(message), "refs/heads/"+branch, commit)
	return commit, err
}

// discard makes changed files as the last proved commit has them.
func (r *runner) discard(ctx context.Context, changes []worktree.Change) error {
	if len(changes) == 0 {
		return nil
	}
	r.changed = nil
	var committed []worktree.Change
	for _, change := range changes {
		if change.Before != "" {
			committed = append(committed, change)
		} else if err := r.inWorktree(func(root *os.Root) error { return root.Remove(change.Name) }); err != nil {
			return err
		}
	}
	if _, err := r.gitOnIndex(ctx, "read-tree", "--reset", r.Commit); err != nil {
		return err
	}
	return r.gitOnFiles(ctx, committed, "restore")
}

// setAside moves work that was not proved to a branch of its own, so that the next step starts clean.
func (r *runner) setAside(ctx context.Context, what string) error {
	changes, err := r.changes(ctx)
	if err != nil || len(changes) == 0 {
		return err
	}
	name, err := freeBranch(ctx, r.Worktree, r.Name+"-unproved", func(string) bool { return false })
	if err != nil {
		return err
	}
	if _, err := r.commitTo(ctx, branchPrefix+name, changes, "Not proved: "+what); err != nil {
		return err
	}
	r.note("The work on %q was not proved, and is kept on the branch %s.", title(what), branchPrefix+name)
	return r.discard(ctx, changes)
}
