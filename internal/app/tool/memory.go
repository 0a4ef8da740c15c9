package tool

import (
	"context"

	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/planner"
)

// planner returns the project's plans and lessons as this box's caller sees them. plan may name one.
func (b *Box) planner(plan string) (*planner.Planner, error) {
	if err := b.checkProject(); err != nil {
		return nil, err
	}
	store := memory.Open(b.project)
	store.PlanName = plan
	if b.Conversation != "" {
		store.Conversation = b.Conversation
	} else {
		store.Proxy = true
	}
	return &planner.Planner{Store: store, Checks: b.checks()}, nil
}

func (b *Box) briefTool() Tool {
	return Define(Tool{Name: "brief", ReadOnly: true,
		Description: "The project's plan and lessons. Call it at the start of a task."}, b.brief)
}

func (b *Box) brief(ctx context.Context, _ struct{}) (Result, error) {
	p, err := b.planner("")
	if err != nil {
		return Result{}, err
	}
	return Text(p.Store.Brief(ctx, memory.BriefOptions{Budget: Budget}))
}

// report is the result of a command that may have something to say beside its error.
func (b *Box) report(text string, failure error) (Result, error) {
	result, err := b.fit(text, nil)
	if failure != nil {
		return result, failure
	}
	return result, err
}
