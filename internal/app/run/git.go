package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/safety/sandbox"
)

// git is for commands that read no file of the project. They are short, and one that is killed leaves a lock.
func (r *runner) git(ctx context.Context, args ...string) (string, error) {
	output, err := worktree.Of(r.user).Git(context.WithoutCancel(ctx), args...)
	return strings.TrimSpace(output), err
}

// gitOnIndex runs in the worktree, with no filter. Git starts those whenever it writes the index, and they may be the project's scripts.
func (r *runner) gitOnIndex(ctx context.Context, args ...string) (string, error) {
	return r.unfiltered.Git(context.WithoutCancel(ctx), args...)
}

// gitOnFiles runs a command that needs the filters, and so is confined if there are any.
func (r *runner) gitOnFiles(ctx context.Context, names []string, args ...string) error {
	if len(names) == 0 {
		return nil
	}
	argv := slices.Concat(
		[]string{"git", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "--literal-pathspecs"},
		args, []string{"--pathspec-from-file=-", "--pathspec-file-nul"},
	)
	cmd, err := r.command(context.WithoutCancel(ctx), r.hasFilters, sandbox.Spec{Argv: argv, Dir: r.Worktree, Writable: r.Worktree, Quiet: true})
	if err != nil {
		return err
	}
	cmd.Stdin = strings.NewReader(strings.Join(names, "\x00"))
	return runToEnd(cmd, "git "+args[0])
}

// runToEnd returns an error that has the end of the output.
func runToEnd(cmd *exec.Cmd, what string) error {
	var printed plain.Tail
	cmd.Stdout, cmd.Stderr = &printed, &printed
	if err := proc.Run(cmd); err != nil {
		return fmt.Errorf("%s failed with %w.\n%s", what, err, plain.LastLines(strings.TrimSpace(printed.String()), 20))
	}
	return nil
}

// newBranch makes a branch, and returns name with a number after it if that is needed for a name that no branch,
// run or folder has. Git lets only one of two runs that start together have a branch.
func (r *runner) newBranch(ctx context.Context, name, commit string) (string, error) {
	for n, free := 2, name; ; n, free = n+1, fmt.Sprint(name, "-", n) {
		if safefile.Taken(r.top+"-"+free) || safefile.Taken(folderOf(r.user, free).Path(recordFile)) {
			continue
		}
		_, err := r.git(ctx, "branch", "--no-track", branchPrefix+free, commit)
		if err == nil || r.tip(ctx, branchPrefix+free) == "" {
			return free, err
		}
	}
}

// tip is empty if there is no such branch.
func (r *runner) tip(ctx context.Context, branch string) string {
	commit, _ := r.git(ctx, "rev-parse", "--verify", "refs/heads/"+branch)
	return commit
}

// commitTree signs nothing, since nobody is there to unlock a key.
func (r *runner) commitTree(ctx context.Context, message string, args ...string) (string, error) {
	args = append([]string{"commit-tree", "--no-gpg-sign", "-m", r.user.Redact(message)}, args...)
	commit, err := r.git(ctx, args...)
	if err != nil {
		// A CI runner has no name that git knows.
		return r.git(ctx, append([]string{"-c", "user.name=devinify", "-c", "user.email=devinify@localhost"}, args...)...)
	}
	return commit, nil
}

// changes are the files that differ from the last proved commit. The value says whether one is new.
type changes map[string]bool

func (c changes) names() []string { return slices.Sorted(maps.Keys(c)) }

// A new project often lacks a .gitignore.
var neverCommitted = []string{"/node_modules/", "/__pycache__/", "/.venv/", "/.claude/worktrees/", "/" + config.HistoryDir + "/"}

// changes leaves out what is never committed.
func (r *runner) changes(ctx context.Context) (changes, error) {
	status, err := r.gitOnIndex(ctx, "status", "-z", "--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
	found, paths := changes{}, protect.For(r.project).Snapshot()
	for entry := range strings.FieldsFuncSeq(status, isZero) {
		switch name := entry[3:]; {
		case entry[0] != '?':
			found[name] = false
		case plain.ContainsAny("/"+name, neverCommitted...):
		case paths.Secret(filepath.Join(r.Worktree, name)):
			r.note("%s may hold a secret, and was not committed.", name)
		case strings.HasSuffix(name, "/"):
			// Programs that start a project often make it a repository, whose files git would leave out.
			if err := r.takeOut(ctx, name+".git", "which would keep that folder out of the commit"); err != nil {
				return nil, err
			}
			return r.changes(ctx)
		default:
			found[name] = true
		}
	}
	return found, err
}

func (r *runner) hasChanges(ctx context.Context) bool {
	work, err := r.changes(ctx)
	return err != nil || len(work) > 0
}

func isZero(r rune) bool { return r == 0 }

// takeOut moves what an agent has added from the worktree to the run's folder, which may be on another disk.
func (r *runner) takeOut(ctx context.Context, name, why string) error {
	added := worktree.Tree{Root: filepath.Join(r.Worktree, name)}
	kept := worktree.Tree{Root: r.folder().Path(fmt.Sprintf("%03d-%s", r.Agents, strings.ReplaceAll(name, "/", "-")))}
	if err := cmp.Or(os.RemoveAll(kept.Root), added.CopyTo(ctx, kept, []string{"."})); err != nil {
		return err
	}
	r.note("An agent added %s, %s. It was moved to %s.", name, why, kept.Root)
	return r.files.RemoveAll(name)
}

// refuseSubmoduleEdits keeps a check from passing on work that no commit of the branch can hold.
func (r *runner) refuseSubmoduleEdits(ctx context.Context) error {
	if !safefile.Exists(filepath.Join(r.top, ".gitmodules")) {
		return nil
	}
	// Only the user's checkout has the submodules as repositories.
	names, _ := r.git(ctx, "ls-files", "-z", "--recurse-submodules")
	for name := range strings.FieldsFuncSeq(names, isZero) {
		info, err := os.Lstat(filepath.Join(r.Worktree, name))
		if err != nil || info.IsDir() || !info.ModTime().After(r.SetUp) {
			continue
		}
		if home, _ := config.GitRoot(filepath.Dir(filepath.Join(r.top, name))); home != r.top {
			return fmt.Errorf("%s was changed, and a run cannot commit to a submodule\n"+
				"Take what you want from %s and delete that folder. Then change or block the step", name, r.Worktree)
		}
	}
	return nil
}

// noteIgnored names what the checks may have needed, and the branch lacks. Most is build output, so it fails nothing.
func (r *runner) noteIgnored(ctx context.Context) {
	_, ignored, _ := r.unfiltered.Listing(ctx)
	ignored = slices.DeleteFunc(ignored, func(name string) bool {
		return plain.ContainsAny("/"+name, "/.", "/node_modules") || safefile.Taken(filepath.Join(r.top, name))
	})
	if len(ignored) > 0 {
		r.note("The checks saw these new files, which git ignores and the branch lacks: %s.", plain.Some(ignored, 10))
	}
}

// returnToBranch puts the run's branch and the index back on the last proved commit. It changes no file.
func (r *runner) returnToBranch(ctx context.Context) error {
	// Git would act on a new repository, or on one in a folder above.
	if link, err := r.files.Lstat(".git"); err != nil || link.IsDir() {
		return fmt.Errorf("%s is no longer a worktree of the project\nTake what you want from that folder, and delete it", r.Worktree)
	}
	for _, args := range [][]string{
		{"symbolic-ref", "HEAD", "refs/heads/" + r.branch()}, {"read-tree", "--reset", r.Commit}, {"update-ref", "HEAD", r.Commit},
	} {
		if _, err := r.gitOnIndex(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// commit stages changes, and stores them on top of the last proved commit. It moves no branch.
func (r *runner) commit(ctx context.Context, work changes, message string) (string, error) {
	if err := r.gitOnFiles(ctx, work.names(), "add", "--force"); err != nil {
		return "", err
	}
	tree, err := r.gitOnIndex(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	return r.commitTree(ctx, message, "-p", r.Commit, strings.TrimSpace(tree))
}

// discard makes changed files as the last proved commit has them.
func (r *runner) discard(ctx context.Context, work changes) error {
	if len(work) == 0 {
		return nil
	}
	var committed []string
	for name, isNew := range work {
		if !isNew {
			committed = append(committed, name)
		} else if err := r.files.Remove(name); err != nil {
			return err
		}
	}
	if err := r.returnToBranch(ctx); err != nil {
		return err
	}
	return r.gitOnFiles(ctx, committed, "restore")
}

// setAside moves work that was not proved to a branch of its own, so that the next step starts clean.
func (r *runner) setAside(ctx context.Context, what string) error {
	work, err := r.changes(ctx)
	if err != nil || len(work) == 0 {
		return err
	}
	commit, err := r.commit(ctx, work, "Not proved: "+title(what))
	if err != nil {
		return err
	}
	name, err := r.newBranch(ctx, r.Name+"-unproved", commit)
	if err != nil {
		return err
	}
	r.note("The work on %q was not proved, and is kept on the branch %s.", title(what), branchPrefix+name)
	return r.discard(ctx, work)
}
