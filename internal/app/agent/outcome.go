package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/devinify/devinify/internal/base/plain"
)

// undone is an error if this conversation has left a step open or blocked, a plan given up, or work that is not proved.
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
	for _, name := range view.GivenUp() {
		if !slices.Contains(a.givenUpBefore, name) {
			return fmt.Errorf("the plan %s was given up. `devinify plan resume %[1]s` brings it back", name)
		}
	}
	if doubts := a.planner().Doubts(ctx, view); len(doubts) > 0 {
		return fmt.Errorf("the work is not proved. %s\nRun `devinify verify`", doubts[0])
	}
	return nil
}
