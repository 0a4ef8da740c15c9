package run

import (
	"cmp"
	"context"
	"os/exec"
	"slices"

	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/memory/planner"
	"github.com/devinify/devinify/internal/safety/sandbox"
	"github.com/devinify/devinify/internal/web/browser"
)

// proofs is what this process has proved.
type proofs struct {
	passed []string       // the checks of the last proof that passed, if the worktree is still as it was then
	final  *planner.Proof // of the whole run
}

// command prepares a process that may run what an agent wrote.
func (r *runner) command(ctx context.Context, spec sandbox.Spec) (*exec.Cmd, error) {
	if r.box != nil {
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
		cmd, err := r.command(ctx, spec)
		if err != nil {
			return nil, nil, err
		}
		cmd.Env = append(append(cmd.Environ(), env...), r.mark())
		return cmd, func() {}, nil
	}
	return checks
}

// prove runs the checks of steps, and those of the lessons whose files have changed since the last
// proved commit, or since scope.Since. It removes the files that they leave, so that none is committed.
func (r *runner) prove(ctx context.Context, steps []document.Step, scope planner.Scope) (*planner.Proof, error) {
	r.ui.Status(r.phase, "running the checks")
	before, err := r.changes(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := r.screenshots().Make(); err != nil {
		return nil, err
	}
	scope.Since = cmp.Or(scope.Since, r.Commit)
	if scope.Lessons, err = r.lessons(ctx); err != nil {
		return nil, err
	}
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Done = true
	}
	p := planner.Planner{Store: memory.Open(r.project), Checks: r.checks()}
	proof, err := p.Prove(ctx, steps, scope)
	r.changed = nil
	proc.KillMarked(r.mark())
	if err != nil {
		return nil, err
	}
	r.proof.passed = nil
	for i, c := range proof.Checks {
		proof.Checks[i].SeenToFail = slices.Contains(r.Failed, c.Line)
		if c.Err != nil {
			r.Failed = appendNew(r.Failed, c.Line)
		} else {
			r.proof.passed = append(r.proof.passed, c.Line)
		}
	}
	after, err := r.changes(ctx)
	if err != nil {
		return nil, err
	}
	// What a formatter made of the work is what was proved, and so it stays.
	work := worktree.Names(before)
	return proof, r.discard(ctx, slices.DeleteFunc(after, func(change worktree.Change) bool {
		_, isWork := slices.BinarySearch(work, change.Name)
		return isWork || len(work) > 0 && change.Before != ""
	}))
}

// proveStep holds the work on one step to its check and to the project's.
func (r *runner) proveStep(ctx context.Context, step document.Step, reason string) (*planner.Proof, error) {
	return r.prove(ctx, []document.Step{step}, planner.Scope{Reason: reason, Checks: r.Checks, Waived: r.Failing})
}

// proveAll holds the whole run to every check, and to the tests as they were before it.
func (r *runner) proveAll(ctx context.Context, plan document.Plan, reason string) (*planner.Proof, error) {
	done := slices.DeleteFunc(slices.Clone(plan.Steps), func(step document.Step) bool { return !step.Done })
	waived := slices.DeleteFunc(slices.Clone(r.Failing), readsTheDiff)
	return r.prove(ctx, done, planner.Scope{Since: r.Base, Reason: reason, Checks: r.Checks, Waived: waived, Excuses: r.Excuses})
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
