package run

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
	tip := r.tip(ctx, r.branch())
	if tip == "" {
		return fmt.Errorf("the branch is gone. To go on, bring it back: git branch %s %s", r.branch(), r.Commit)
	}
	// Unless an agent was cut off at its work, a commit that we do not know is the user's.
	if r.Lent == nil {
		r.Commit = tip
	}
	isNew := r.SetUp.IsZero() || !config.IsRepository(r.Worktree)
	if isNew {
		if err := r.createWorktree(ctx); err != nil {
			return err
		}
	}
	if err := r.openWorktree(ctx); err != nil {
		return err
	}
	if isNew || !r.Prepared {
		return r.checkBase(ctx)
	}
	plan, err := r.readPlan()
	if err == nil && r.Lent != nil {
		err = r.takeBack(ctx, plan, &result{})
	}
	return err
}

// createWorktree sets it up on the base, so that a setup command runs nothing that an agent wrote.
func (r *runner) createWorktree(ctx context.Context) error {
	// One whose setup was cut off has half of its dependencies, and no work.
	if r.SetUp.IsZero() {
		if err := os.RemoveAll(r.Worktree); err != nil {
			return err
		}
	}
	// The two forces take over from a worktree that was deleted, or never finished.
	if _, err := r.git(ctx, "worktree", "add", "--quiet", "--force", "--force", "--detach", r.Worktree, r.Base); err != nil {
		return err
	}
	r.Lent, r.SetUp = nil, time.Time{}
	_, err := r.screenshots().Make()
	if err := cmp.Or(err, r.save()); err != nil {
		return err
	}
	if r.Setup == "" {
		return r.copyIgnored(ctx)
	}
	r.begin("Setting up", ": "+r.Setup)
	cmd, _ := r.command(ctx, false, sandbox.Spec{Argv: proc.Shell(r.Setup), Dir: r.project.Root}) // only the sandbox can fail
	cmd.Env = append(cmd.Environ(), r.movedVariables()...)
	return runToEnd(cmd, "the setup")
}

func (r *runner) openWorktree(ctx context.Context) (err error) {
	// A git that was killed has left this.
	_ = os.Remove(filepath.Join(config.GitDir(r.Worktree), "index.lock"))
	r.unfiltered = worktree.Of(r.project).WithoutFilters(ctx)
	filters, _ := worktree.Of(r.project).Git(ctx, "config", "--get-regexp", `^filter\.`)
	r.hasFilters = filters != ""
	// After an interruption, git has not said what filters there are.
	if err := ctx.Err(); err != nil {
		return err
	}
	if !r.NoSandbox {
		r.box, err = sandbox.Open(ctx, r.project)
	}
	if err == nil {
		r.files, err = os.OpenRoot(r.Worktree)
	}
	if err != nil {
		return err
	}
	return r.returnToBranch(ctx)
}

// downloads fill the caches of languages that keep no dependency in the project, since checks have no network.
var downloads = map[string]string{"go.mod": "go mod download", "Cargo.toml": "cargo fetch"}

// download runs as the agent's commands do, because the sandbox has caches of its own.
func (r *runner) download(ctx context.Context) {
	for file, line := range downloads {
		if !safefile.Exists(filepath.Join(r.project.Root, file)) {
			continue
		}
		r.ui.Status(r.phase, line)
		cmd, err := r.command(ctx, r.isConfined(), sandbox.Spec{Argv: strings.Fields(line), Dir: r.project.Root, Network: true, ReadOnlyGit: true, Quiet: true})
		if err == nil {
			err = runToEnd(cmd, "`"+line+"`")
		}
		if err != nil {
			r.ui.Note(err.Error())
		}
	}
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
	r.download(ctx)
	// The worktree has the base's files, and whatever the setup changed.
	left, err := r.changes(ctx)
	if err := cmp.Or(err, r.discard(ctx, left)); err != nil {
		return err
	}
	r.SetUp, r.Settings = time.Now(), r.hostSettings()
	if r.Prepared {
		return r.save()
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
	proof, _, err := r.prove(ctx, planner.Scope{Checks: checks})
	if err != nil {
		return err
	}
	for _, c := range proof.Checks {
		if c.Err == nil {
			continue
		}
		r.Failing = appendNew(r.Failing, c.Check)
		if !readsTheDiff(c.Check) {
			r.ui.Note(fmt.Sprintf("Before any work, `%s` %s", c.Line, c.Err))
			r.Notes = appendNew(r.Notes, "Before any work, "+sentence(c))
		}
	}
	r.Prepared = len(proof.Findings) == 0
	return cmp.Or(problems(proof.Findings), r.save())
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
	lessons := view.Lessons()
	for i, lesson := range lessons {
		lessons[i] = lesson.MovedTo(r.top, r.Worktree)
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
	var moved []string
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		paths := filepath.SplitList(value)
		for i, path := range paths {
			if filepath.IsAbs(path) && safefile.Within(r.top, path) {
				paths[i] = r.inWorktree(path)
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
