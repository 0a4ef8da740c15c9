package agent

import (
	"context"
	"fmt"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory/planner"
)

// undone is an error if a plan that this conversation worked on has a step that is open, blocked or not proved.
func (a *Agent) undone(ctx context.Context) error {
	view, err := a.store().Read(ctx)
	if err != nil {
		return err
	}
	plans := view.OwnPlans()
	if len(plans) == 0 {
		plans = view.Unclaimed(a.changes)
	}
	for _, plan := range plans {
		if open := plan.Open(); len(open) > 0 {
			return fmt.Errorf("the plan in %s is not done: it has %s", plan.File, plain.Count(len(open), "open step"))
		}
		tree := planner.Fingerprint(ctx, a.project, view)
		for _, step := range plan.Steps {
			if passedOn := view.PassedOn(step.Check); step.Check != "" && (passedOn == "" || passedOn != tree) {
				return fmt.Errorf("the plan in %s is ticked, but not proved: run `devinify verify`", plan.File)
			}
		}
	}
	return nil
}
