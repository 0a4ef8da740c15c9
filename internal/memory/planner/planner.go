// Package planner runs checks, proves that work is done, and has a strong model draft and review a plan.
//
// A check is a command out of a file that anyone may have written, so it runs only if the
// lessons and the guard allow it, or a person approves it. Writing a plan runs nothing.
//
// Proof rests on the diff from a base: the files as they were when the plan or the
// conversation began. A pass belongs to the files that it ran on. If the diff touches the
// test side, the tests as they were must pass too, in a copy of the project. What the
// proof refuses, a reason can excuse, and the reason then heads the report.
package planner

import (
	"context"
	"fmt"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
)

// Planner changes and proves the plans of a store. Its methods return a report that is ready to show.
type Planner struct {
	Store  *memory.Store
	Checks Checks
}

func (p *Planner) project() *config.Project { return p.Store.Project() }

// Start is Store.StartPlan, for steps whose checks this caller could run.
func (p *Planner) Start(ctx context.Context, plan memory.NewPlan) (string, error) {
	if err := p.admitSteps(ctx, plan.Steps); err != nil {
		return "", err
	}
	return p.Store.StartPlan(ctx, plan)
}

// Add is Store.AddSteps, likewise.
func (p *Planner) Add(ctx context.Context, after int, steps []document.Step) (string, error) {
	if err := p.admitSteps(ctx, steps); err != nil {
		return "", err
	}
	return p.Store.AddSteps(ctx, after, steps)
}

// Edit is Store.EditStep, likewise.
func (p *Planner) Edit(ctx context.Context, number int, text string, check *string) (string, error) {
	step := document.Step{Text: text}
	if check != nil {
		step.Check = *check
	}
	if err := p.admitSteps(ctx, []document.Step{step}); err != nil {
		return "", err
	}
	return p.Store.EditStep(ctx, number, text, check)
}

func (p *Planner) admitSteps(ctx context.Context, steps []document.Step) error {
	for _, step := range steps {
		if err := p.admit(ctx, step.Check, document.ParseStep(step.Text).Check); err != nil {
			return notChanged(err)
		}
	}
	return nil
}

func notChanged(err error) error {
	return fmt.Errorf("%w. Nothing was changed: choose another check", err)
}
