// Package planner is the part of planning that reaches beyond the plan file: it runs
// checks, proves that a plan is done, and has a strong model draft and review one.
//
// A check is a command out of a file that anyone may have written, so it runs
// only if the guard and the lessons allow it, or a person approves it. A step whose
// check did not succeed stays open. No lock is held while a check runs.
package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
)

// Planner changes and proves the plans of a store. Its methods return a report that is ready to show.
type Planner struct {
	Store  *memory.Store
	Checks Checks
}

func (p *Planner) project() *config.Project { return p.Store.Project() }

// Start adds a plan, and makes it the current one.
func (p *Planner) Start(ctx context.Context, plan memory.NewPlan) (string, error) {
	steps, err := p.Store.AcceptSteps(plan.Steps)
	if err != nil {
		return "", err
	}
	return p.withChecks(ctx, steps, func() (string, error) { return p.start(ctx, plan) })
}

func (p *Planner) start(ctx context.Context, plan memory.NewPlan) (string, error) {
	plan.Base = worktree.Of(p.project()).Head(ctx)
	return p.Store.StartPlan(ctx, plan)
}

// Add is Store.AddSteps, with a look at the steps' checks.
func (p *Planner) Add(ctx context.Context, after int, steps []document.Step) (string, error) {
	accepted, err := p.Store.AcceptSteps(steps)
	if err != nil {
		return "", err
	}
	return p.withChecks(ctx, accepted, func() (string, error) { return p.Store.AddSteps(ctx, after, steps) })
}

// Edit is Store.EditStep, with a look at the new check.
func (p *Planner) Edit(ctx context.Context, number int, text string, check *string) (string, error) {
	step := document.ParseStep(text)
	if check != nil {
		step.Check = strings.TrimSpace(*check)
	}
	return p.withChecks(ctx, []document.Step{step}, func() (string, error) { return p.Store.EditStep(ctx, number, text, check) })
}

// withChecks stores new steps only if their checks could run, and says which of those pass already.
func (p *Planner) withChecks(ctx context.Context, steps []document.Step, store func() (string, error)) (string, error) {
	var checks []string
	for _, step := range steps {
		if step.Check == "" || slices.Contains(checks, step.Check) {
			continue
		}
		if err := p.admit(ctx, step.Check); err != nil {
			return "", fmt.Errorf("%w. Nothing was changed: choose another check", err)
		}
		checks = append(checks, step.Check)
	}
	report, err := store()
	if err != nil {
		return "", err
	}
	return report + p.tryOut(ctx, checks), nil
}

// New checks share this much time, so that writing a plan stays quick. One that needs longer gets no note.
const trialTimeout = 3 * time.Second

func (p *Planner) tryOut(ctx context.Context, checks []string) string {
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	unasked := *p
	unasked.Checks.Approve = nil
	var notes strings.Builder
	for _, check := range checks {
		// A trial must not delete or replace a file, even with a copy kept.
		if unasked.admit(ctx, check) == nil && unasked.run(ctx, p.project().Root, check).err == nil {
			fmt.Fprintf(&notes, "\nNote: `%s` already passes, so it proves nothing yet. Prefer a check that fails until the work is done.", check)
		}
	}
	return notes.String()
}

// Done ticks steps in turn, each if it has no check or its check succeeds. It stops at the
// first that fails: then the error ends with the check's output, and the report covers those before.
func (p *Planner) Done(ctx context.Context, numbers []int) (string, error) {
	view, err := p.Store.ReadForWork(ctx)
	if err != nil {
		return "", err
	}
	plan, err := view.Plan()
	if err != nil {
		return "", err
	}
	steps := make([]document.Step, len(numbers))
	for i, number := range numbers {
		steps[i], err = plan.Step(number)
		if err != nil {
			return "", err
		}
	}
	if err := p.Store.CanChangePlan(ctx); err != nil {
		return "", err
	}
	if err := p.Store.Join(ctx, plan.Name); err != nil {
		return "", err
	}
	lines, outcomes, failure := p.finish(ctx, plan, steps)
	plan, err = p.settle(ctx, view, plan, outcomes)
	if err != nil {
		return "", errors.Join(failure, err)
	}
	if failure != nil {
		return strings.Join(lines, "\n"), fmt.Errorf("%w%s", failure, plan.Footer(ctx))
	}
	unnamed := slices.DeleteFunc(plan.Weakened(), func(f memory.Failure) bool { return f.Named })
	return strings.Join(slices.Concat(lines, weakenedLines(unnamed), []string{next(plan)}), "\n") + plan.Footer(ctx), nil
}

func (p *Planner) finish(ctx context.Context, plan memory.Plan, steps []document.Step) (lines []string, outcomes []memory.Outcome, err error) {
	for _, step := range steps {
		if step.Done && !plan.Unproved(step) {
			lines = append(lines, fmt.Sprintf("Step %d was already done. `devinify verify` runs the checks again.", step.Number))
			continue
		}
		if step.Check != "" {
			result := p.run(ctx, p.project().Root, step.Check)
			if result.err != nil {
				if result.ran {
					outcomes = append(outcomes, memory.Outcome{Step: step})
				}
				return lines, outcomes, fmt.Errorf("step %d stays open: its check `%s` %w", step.Number, step.Check, result.err)
			}
			lines = append(lines, fmt.Sprintf("The check `%s` %s", step.Check, result))
		}
		outcomes = append(outcomes, memory.Outcome{Step: step, Passed: true})
		lines = append(lines, fmt.Sprintf("Step %d is done: %.160s", step.Number, step.Text))
	}
	return lines, outcomes, nil
}

// settle records outcomes. The fingerprint is taken after the checks, since they may leave files behind.
func (p *Planner) settle(ctx context.Context, view memory.View, plan memory.Plan, outcomes []memory.Outcome) (memory.Plan, error) {
	if len(outcomes) == 0 {
		return plan, nil
	}
	var tree string
	if slices.ContainsFunc(outcomes, func(o memory.Outcome) bool { return o.Passed && o.Step.Check != "" }) {
		tree = Fingerprint(ctx, p.project(), view)
	}
	return p.Store.Settle(ctx, plan.Name, outcomes, tree)
}

func next(plan memory.Plan) string {
	if ready := plan.Ready(); len(ready) > 0 {
		return "Next: " + ready[0].String()
	}
	if len(plan.Open()) > 0 {
		return "Only blocked steps are left. Tell the user what they need."
	}
	return "No step is open. `devinify plan close` proves the plan and reports on it."
}

func weakenedLines(weakened []memory.Failure) []string {
	var lines []string
	for _, failure := range weakened {
		lines = append(lines, fmt.Sprintf("The check `%s` of %.160q failed, and was then changed or removed. Tell the user why.", failure.Check, failure.Step))
	}
	return lines
}

// Fingerprint stands for the project's files as they are now, other than its lessons and plans.
func Fingerprint(ctx context.Context, project *config.Project, view memory.View) string {
	fingerprint, err := worktree.Of(project).Fingerprint(ctx, view.OwnFiles())
	if err != nil {
		// Where git cannot answer, a pass counts until the check fails.
		return "unknown"
	}
	return fingerprint
}
