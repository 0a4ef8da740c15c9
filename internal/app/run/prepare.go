package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/planner"
	"github.com/devinify/devinify/internal/safety/sandbox"
	"github.com/devinify/devinify/internal/setup/scaffold"
)

// prepare brings the worktree to where the record says that the run is.
func (r *runner) prepare(ctx context.Context) error {
	r.Outcome = ""
	r.begin("Working in "+r.Worktree, fmt.Sprintf(", on the branch %s, with %s.", r.branch(), r.agentName()))
	if r.Command != "" {
		r.ui.Note("The command is your own program, and is not confined.")
	}
	// Unless an agent was cut off at its work, a commit that we do not know is the user's.
	head, err := git(ctx, r.user.Root, "rev-parse", "--verify", "refs/heads/"+r.branch())
	if err != nil {
		return fmt.Errorf("the branch is gone. To go on, bring it back: git branch %s %s", r.branch(), r.Commit)
	}
	if r.Lent == nil {
		r.Commit = head
	}
	isNew := !r.Prepared || !config.IsRepository(r.Worktree)
	if isNew {
		if err := r.createWorktree(ctx); err != nil {
			return err
		}
	}
	if !r.NoSandbox {
		if r.box, err = sandbox.Open(ctx, r.project); err != nil {
			return err
		}
	}
	if isNew {
		return r.checkBase(ctx)
	}
	plan, err := r.readPlan()
	if err != nil || r.Lent == nil {
		return err
	}
	_, err = r.takeBack(ctx, plan)
	return err
}

// createWorktree sets it up on the base, so that a setup command runs nothing that an agent wrote.
func (r *runner) createWorktree(ctx context.Context) error {
	r.Lent = nil
	if !config.IsRepository(r.Worktree) {
		// The first force takes over from a worktree that was deleted.
		if _, err := git(ctx, r.user.Root, "worktree", "add", "--quiet", "--force", "--detach", r.Worktree, r.Base); err != nil {
			return err
		}
	}
	if _, err := r.project.Local("").Make(); err != nil {
		return err
	}
	setUp := r.runSetup
	if r.Setup == "" {
		setUp = r.copyIgnored
	}
	err := setUp(ctx)
	r.Settings = r.hostSettings()
	return err
}

func (r *runner) runSetup(ctx context.Context) error {
	r.begin("Setting up", ": "+r.Setup)
	argv := proc.Shell(r.Setup)
	cmd := proc.Command(ctx, argv[0], argv[1:]...)
	var printed plain.Tail
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.project.Root, &printed, &printed
	cmd.Env = append(cmd.Environ(), r.movedVariables()...)
	if err := proc.Run(cmd); err != nil {
		return fmt.Errorf("the setup failed with %w:\n%s", err, plain.LastLines(printed.String(), 20))
	}
	return nil
}

// copyIgnored gives the worktree the user's dependencies and .env files, and none of their hosts' local settings.
func (r *runner) copyIgnored(ctx context.Context) error {
	r.ui.Status("Copying dependencies", "")
	paths := protect.For(r.user).Snapshot()
	isSetting := func(path string) bool { return paths.Protected(path) && !protect.IsEnvFile(path) }
	tooLarge, err := worktree.Of(r.user).CopyIgnored(ctx, worktree.Of(r.project), isSetting)
	if len(tooLarge) > 0 {
		r.note("Too large to copy into the worktree: %s. If the checks need that, give --setup.", plain.Some(tooLarge, 5))
	}
	return err
}

// checkBase runs the project's checks before any work, so that an old failure is not blamed on an agent.
func (r *runner) checkBase(ctx context.Context) error {
	// The worktree has the base's files, and whatever the setup changed.
	if err := r.returnToBranch(ctx); err != nil {
		return err
	}
	changes, err := r.changes(ctx)
	if err == nil {
		err = r.discard(ctx, changes)
	}
	if err != nil || r.Prepared {
		return err
	}
	checks, err := r.lessonChecks(ctx)
	if err != nil {
		return err
	}
	if command := scaffold.TestCommand(r.project.Root); len(checks) == 0 && command != "" {
		r.Checks = []memory.Check{{Dir: r.project.Root, Line: command}}
		checks = r.Checks
	}
	if len(checks) > 0 {
		r.begin("Running the project's checks", ".")
	}
	proof, err := r.prove(ctx, nil, planner.Scope{Checks: checks})
	if err != nil {
		return err
	}
	if len(proof.Findings) > 0 {
		return errors.New(strings.Join(proof.Findings, "\n"))
	}
	for _, c := range proof.Checks {
		if c.Err == nil {
			continue
		}
		r.Failing = appendNew(r.Failing, c.Check)
		if !readsTheDiff(c.Check) {
			r.note("Before any work, `%s` %s", c.Line, plain.FirstLine(strings.SplitAfter(c.Err.Error()+".", ".")[0]))
		}
	}
	r.Prepared = true
	return r.save()
}

// readsTheDiff holds for such a check as "the changelog has a new line", which is about the run as a whole.
func readsTheDiff(check memory.Check) bool {
	return plain.ContainsAny(check.Line, planner.BaseVariable, planner.ChangedVariable)
}

// lessons returns those of the user's checkout, which no agent can change, as they hold in the worktree.
func (r *runner) lessons(ctx context.Context) ([]memory.Lesson, error) {
	view, err := memory.Open(r.user).Read(ctx)
	if err != nil {
		return nil, err
	}
	top, _ := r.user.GitRoot()
	lessons := view.Lessons()
	for i, lesson := range lessons {
		lessons[i] = lesson.MovedTo(top, r.Worktree)
	}
	return lessons, nil
}

func (r *runner) lessonChecks(ctx context.Context) (checks []memory.Check, err error) {
	lessons, err := r.lessons(ctx)
	for _, lesson := range lessons {
		for _, line := range lesson.Clauses().Checks {
			checks = appendNew(checks, memory.Check{Dir: lesson.Root(), Line: line})
		}
	}
	return checks, err
}

// movedVariables returns those that lead into the user's checkout, such as an
// active virtual environment's, changed to lead into the worktree. PATH is always among them.
func (r *runner) movedVariables() []string {
	top, _ := r.user.GitRoot()
	var moved []string
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		paths := filepath.SplitList(value)
		for i, path := range paths {
			if filepath.IsAbs(path) && safefile.Within(top, path) {
				paths[i] = inOtherCheckout(path, top, r.Worktree)
			}
		}
		if strings.EqualFold(name, "PATH") {
			paths = slices.Insert(paths, 0, filepath.Dir(r.self))
		}
		if !slices.Equal(paths, filepath.SplitList(value)) && name != "PWD" && name != "OLDPWD" && name != "_" {
			moved = append(moved, name+"="+strings.Join(paths, string(filepath.ListSeparator)))
		}
	}
	return moved
}
