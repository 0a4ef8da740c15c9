package planner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
)

// Done ticks steps in turn, each if it has no check or its check succeeds. It stops at the
// first that fails: then the error ends with the check's output, and the report covers those before.
func (p *Planner) Done(ctx context.Context, numbers []int) (string, error) {
	view, err := p.Store.Read(ctx)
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
		if steps[i].Unread > 0 {
			return "", errors.New(strings.Join(plan.UnreadChecks(), "\n"))
		}
	}
	if err := p.Store.Join(ctx, plan.Name); err != nil {
		return "", err
	}
	lines, outcomes, failure := p.finish(ctx, view, plan, steps)
	view, err = p.Store.Settle(ctx, outcomes, memory.Reason{})
	if err != nil {
		return "", errors.Join(failure, err)
	}
	if failure != nil {
		return strings.Join(lines, "\n"), fmt.Errorf("%w%s", failure, plan.Footer(ctx))
	}
	for _, settled := range view.Plans() {
		if settled.Name == plan.Name {
			lines = append(lines, next(settled))
		}
	}
	return strings.Join(lines, "\n") + plan.Footer(ctx), nil
}

func (p *Planner) finish(ctx context.Context, view memory.View, plan memory.Plan, steps []document.Step) (lines []string, outcomes []memory.Outcome, err error) {
	for _, step := range steps {
		outcome := memory.Outcome{Plan: plan.Name, Step: step, Ticks: true}
		if step.Check != "" {
			r := p.newAudit(ctx, view).runStep(ctx, plan, &outcome)
			if r.err != nil {
				if r.ran {
					outcomes = append(outcomes, outcome)
				}
				return lines, outcomes, fmt.Errorf("step %d stays open: its check `%s` %w", step.Number, step.Check, r.err)
			}
			lines = append(lines, fmt.Sprintf("The check `%s` passed.", step.Check))
		}
		outcomes = append(outcomes, outcome)
		lines = append(lines, fmt.Sprintf("Step %d is done: %.160s", step.Number, step.Text))
	}
	return lines, outcomes, nil
}

// runStep fills in a step's outcome. Its pass is proof only if verify would have nothing to add.
func (a *audit) runStep(ctx context.Context, plan memory.Plan, outcome *memory.Outcome) result {
	c := a.stepClaim(plan, outcome.Step, a.baseOf(ctx, plan.Name, plan.Work))
	changedTests, _ := a.changedTests(c)
	r := a.runClaim(ctx, c)
	outcome.Check, outcome.Ticks, outcome.Failed = c.check, r.err == nil, r.err != nil
	if r.err == nil && len(changedTests) == 0 && a.stillHolds(ctx, r.ranOn) {
		outcome.Proved = &a.now
	}
	return r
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
