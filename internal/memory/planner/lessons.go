package planner

import (
	"context"
	"fmt"

	"github.com/devinify/devinify/internal/memory"
)

// AddLesson is Store.AddLesson, for a lesson whose checks this caller could run.
func (p *Planner) AddLesson(ctx context.Context, lesson memory.NewLesson) (string, error) {
	if err := p.admitLesson(ctx, lesson); err != nil {
		return "", err
	}
	return p.Store.AddLesson(ctx, lesson)
}

// EditLesson is Store.EditLesson, likewise.
func (p *Planner) EditLesson(ctx context.Context, id string, lesson memory.NewLesson) (string, error) {
	if err := p.admitLesson(ctx, lesson); err != nil {
		return "", err
	}
	return p.Store.EditLesson(ctx, id, lesson)
}

func (p *Planner) admitLesson(ctx context.Context, lesson memory.NewLesson) error {
	for _, check := range lesson.AllClauses().Checks {
		if err := p.admit(ctx, check); err != nil {
			return fmt.Errorf("%w. Nothing was changed: choose another check", err)
		}
	}
	return nil
}
