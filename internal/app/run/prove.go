package run

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"

	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/memory/planner"
	"github.com/devinify/devinify/internal/safety/sandbox"
	"github.com/devinify/devinify/internal/web/browser"
)

// command prepares a process, in the sandbox if that is asked for and the run has one.
func (r *runner) command(ctx context.Context, confined bool, spec sandbox.Spec) (*exec.Cmd, error) {
	if confined && r.box != nil {
		return r.box.Command(ctx, spec)
	}
	cmd := proc.Command(ctx, spec.Argv[0], spec.Argv[1:]...)
	cmd.Dir = spec.Dir
	return cmd, nil
}

// checks have no network, so that none can reach a server of the user's.
func (r *runner) checks() planner.Checks {
	checks := planner.Checks{Timeout: r.options.CheckTimeout}
	if r.box != nil {
		checks.Approve = func(_, _ string) bool { return true }
	}
	checks.Command = func(ctx context.Context, launch planner.Launch) (*exec.Cmd, func(), error) {
		spec := tool.CheckSpec(launch)
		spec.ReadOnlyGit, spec.Writable = true, cmp.Or(spec.Writable, r.Worktree)
		env := append(r.movedVariables(), browser.ScreenshotsVariable+"="+r.screenshots().Path(""))
		if r.box != nil {
			// Outside the sandbox, PATH must not lead into the worktree.
			spec.Argv, env = slices.Concat([]string{"env"}, env, spec.Argv), nil
		}
		cmd, err := r.command(ctx, true, spec)
		if err != nil {
			return nil, nil, err
		}
		cmd.Env = append(append(cmd.Environ(), env...), r.mark())
		return cmd, func() {}, nil
	}
	return checks
}

// prove runs the checks of steps, and those of the lessons whose files have changed since the last proved commit,
// or since scope.Since. It removes the files that they leave, so that none is committed, and returns the work that remains.
func (r *runner) prove(ctx context.Context, scope planner.Scope, steps ...document.Step) (*planner.Proof, changes, error) {
	r.ui.Status(r.phase, "running the checks")
	before, err := r.changes(ctx)
	if err != nil {
		return nil, nil, err
	}
	scope.Since = cmp.Or(scope.Since, r.Commit)
	scope.Lessons, err = r.lessons(ctx)
	if err != nil {
		return nil, nil, err
	}
	for i := range steps {
		steps[i].Done = true
	}
	p := planner.Planner{Store: memory.Open(r.project), Checks: r.checks()}
	proof, err := p.Prove(ctx, steps, scope)
	proc.KillMarked(r.mark())
	// A check that was interrupted leaves files too.
	work, changesErr := r.changes(ctx)
	left := changes{}
	for name, isNew := range work {
		// What a formatter made of the work is what was proved, and so it stays.
		if _, isWork := before[name]; !isWork && (isNew || len(before) == 0) {
			left[name] = isNew
			delete(work, name)
		}
	}
	if err := cmp.Or(err, changesErr, r.discard(ctx, left)); err != nil {
		return nil, nil, err
	}
	for i, c := range proof.Checks {
		proof.Checks[i].SeenToFail = r.Seen[c.Line]
		r.Seen[c.Line] = r.Seen[c.Line] || c.Err != nil
	}
	return proof, work, nil
}

// proveStep holds the work on one step to its check and to the project's.
func (r *runner) proveStep(ctx context.Context, result *result, step document.Step) (*planner.Proof, changes, error) {
	if step.Text == repair {
		return r.proveAll(ctx, result.plan, result.reason)
	}
	return r.prove(ctx, planner.Scope{Reason: result.reason, Checks: r.Checks, Waived: r.Failing}, step)
}

// proveAll holds the whole run to every check, and to the tests as they were before it.
func (r *runner) proveAll(ctx context.Context, plan document.Plan, reason string) (*planner.Proof, changes, error) {
	done := slices.DeleteFunc(slices.Clone(plan.Steps), func(step document.Step) bool { return !step.Done })
	return r.prove(ctx, planner.Scope{Since: r.Base, Reason: reason, Checks: r.Checks, Waived: r.oldFailures(), Excuses: r.Excuses}, done...)
}

// oldFailures are the project's checks that the work as a whole may leave failing.
func (r *runner) oldFailures() []memory.Check {
	return slices.DeleteFunc(slices.Clone(r.Failing), readsTheDiff)
}

// summary says what failed first, without its output.
func summary(proof *planner.Proof) string {
	for _, c := range proof.Checks {
		if c.Err != nil && !c.Waived {
			return sentence(c)
		}
	}
	return plain.FirstLine(proof.Findings[0])
}

// beforeOutput matches the sentence that leads to a failed check's output, such as "It printed:".
var beforeOutput = plain.Pattern(`\. [^.]*:$|\.?$`)

func sentence(c planner.Checked) string {
	return fmt.Sprintf("`%s` %s", c.Line, beforeOutput().ReplaceAllString(plain.FirstLine(c.Err.Error()), "."))
}

// accept keeps what a passed proof has taught us.
func (r *runner) accept(proof *planner.Proof) {
	all := planner.Proof{Excuses: r.Excuses}
	for _, excuse := range proof.Excuses {
		all.Excuse(excuse)
	}
	r.Excuses = all.Excuses
	for _, note := range proof.Notes {
		r.Notes = appendNew(r.Notes, note)
	}
	for _, c := range proof.Checks {
		if c.Err == nil && !readsTheDiff(c.Check) {
			r.Failing = slices.DeleteFunc(r.Failing, func(old memory.Check) bool { return old == c.Check })
		}
	}
}

func (r *runner) screenshots() config.Folder { return r.project.Local("screenshots") }
