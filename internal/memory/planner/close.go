package planner

import (
	"context"
	"errors"
	"fmt"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory"
)

// Closing is the end of a plan.
type Closing struct {
	Report string // Markdown that suits a pull request; if the proof failed, what failed
	Note   string // for the agent
}

// Close proves the current plan, unless it is abandoned, and moves it to history.
func (p *Planner) Close(ctx context.Context, abandon bool, reason string) (Closing, error) {
	view, err := p.Store.Read(ctx)
	if err != nil {
		return Closing{}, err
	}
	plan, err := view.Plan()
	if err != nil {
		return Closing{}, err
	}
	if plan.Name == "" {
		return Closing{}, errors.New("there is no plan to close. `devinify verify` proves work that has none")
	}
	proof := &Proof{Notes: []string{"This plan was abandoned, and no check was run."}, dropped: view.Dropped(plan)}
	if !abandon {
		if ready := plan.Ready(); len(ready) > 0 {
			return Closing{}, fmt.Errorf("the plan %s has %s, such as %.200s\nFinish, block or remove each, or give the plan up with %s",
				plan.Name, plain.Count(len(ready), "open step"), ready[0], option.Spell(ctx, "abandon"))
		}
		proof, err = p.prove(ctx, view, []memory.Plan{plan}, false, Scope{Reason: reason})
		if err != nil {
			return Closing{}, err
		}
		if err := proof.Err(ctx); err != nil {
			return Closing{Report: proof.String()}, fmt.Errorf("the plan %s stays open: %w", plan.Name, err)
		}
	}
	note, err := p.Store.RetirePlan(ctx, plan, abandon)
	if err != nil {
		return Closing{}, err
	}
	return Closing{proof.Report(plan), note}, nil
}
