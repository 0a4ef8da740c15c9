package planner

import (
	"context"
	"fmt"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
)

// AddLesson is Store.AddLesson, for a lesson whose checks this caller could run.
func (p *Planner) AddLesson(ctx context.Context, lesson memory.NewLesson) (string, error) {
	return p.withLesson(ctx, lesson, func() (string, error) { return p.Store.AddLesson(ctx, lesson) })
}

// EditLesson is Store.EditLesson, likewise.
func (p *Planner) EditLesson(ctx context.Context, id string, lesson memory.NewLesson) (string, error) {
	return p.withLesson(ctx, lesson, func() (string, error) { return p.Store.EditLesson(ctx, id, lesson) })
}

func (p *Planner) withLesson(ctx context.Context, lesson memory.NewLesson, store func() (string, error)) (string, error) {
	clauses := lesson.AllClauses()
	if err := p.admit(ctx, clauses.Checks...); err != nil {
		return "", notChanged(err)
	}
	report, err := store()
	if err != nil || len(clauses.NeverWrite) == 0 || clauses.NeverWrite[0] == "" {
		return report, err
	}
	return report + p.countMatches(ctx, memory.Lesson{Lesson: document.Lesson{Text: clauses.After(lesson.Text)}}), nil
}

// countMatches says how many lines a "never write" clause matches today, so that a careless pattern shows at once.
func (p *Planner) countMatches(ctx context.Context, lesson memory.Lesson) string {
	tree := worktree.Of(p.project())
	names, err := tree.Files(ctx)
	if err != nil {
		return ""
	}
	count, example, bans := 0, "", memory.BansOf(lesson)
	for _, name := range tree.Below(p.project().Root, names...) {
		lines := bans.Find(readText(p.project().Root, name), func(memory.Lesson) []string { return []string{name} })
		if count == 0 && len(lines) > 0 {
			example = fmt.Sprintf(", such as %s:%d", name, lines[0].Number)
		}
		count += len(lines)
	}
	return fmt.Sprintf("\nIt matches %s%s. Only lines that are added from now on are denied.", plain.Count(count, "existing line"), example)
}
