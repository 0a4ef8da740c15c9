package agent

import (
	"context"
	"fmt"

	"github.com/devinify/devinify/internal/base/plain"
)

// undone is an error if this conversation has left a step open or blocked, or work that is not proved.
func (a *Agent) undone(ctx context.Context) error {
	view, err := a.store().Read(ctx)
	if err != nil {
		return err
	}
	for _, plan := range view.PlansAtWork() {
		if open := plan.Open(); len(open) > 0 {
			return fmt.Errorf("the plan in %s is not done: it has %s", plan.File, plain.Count(len(open), "open step"))
		}
	}
	if doubts := a.planner().Doubts(ctx, view); len(doubts) > 0 {
		return fmt.Errorf("the work is not proved. %s\nRun `devinify verify`", doubts[0])
	}
	return nil
}
