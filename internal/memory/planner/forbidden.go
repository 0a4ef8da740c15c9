package planner

import (
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/memory"
)

// findForbiddenEdits enforces "never edit", whatever made the change. A generator
// may have, so a reason excuses it, and where the lesson has a check that decides.
func (a *audit) findForbiddenEdits(lessons []memory.Lesson, b *base) {
	for _, lesson := range lessons {
		clauses := lesson.Clauses()
		if len(clauses.NeverEdit) == 0 || len(clauses.Checks) > 0 {
			continue
		}
		for _, change := range b.changes {
			if memory.CoversAny(clauses.NeverEdit, a.tree.Below(lesson.Root(), change.Name)) {
				a.find("edit-"+keyOf(change), "%s: changed, but never to be edited: %s", nameOf(lesson), change.Name)
			}
		}
	}
}

// findForbiddenText enforces "never write" on the lines that the work has added.
func (a *audit) findForbiddenText(lessons []memory.Lesson, b *base) {
	bans := memory.BansOf(lessons...)
	if len(bans) == 0 {
		return
	}
	// A line that has left one file and entered another was moved.
	removed := sync.OnceValue(func() memory.Lines {
		var lines []string
		for _, change := range b.changes {
			if before := b.files.Before(change.Name); before != "" {
				lines = append(lines, memory.AddedLines(b.files.Now(change.Name), before)...)
			}
		}
		return memory.CountLines(strings.Join(lines, "\n"))
	})
	secrets := sync.OnceValue(a.project().Secrets)
	for _, change := range b.changes {
		found := bans.Find(b.files.Now(change.Name), func(l memory.Lesson) []string { return a.tree.Below(l.Root(), change.Name) })
		// Most files have no such line at all, and git need not be asked for their old text.
		if len(found) == 0 {
			continue
		}
		seen := map[int]bool{}
		for _, f := range memory.NewSince(b.files.Before(change.Name), found) {
			if !seen[f.Number] && !removed().Take(f.Text) {
				for _, secret := range secrets() {
					f.Text = secret.RedactIn(f.Text)
				}
				a.find("", "%s: %s:%d must never be written: %.200s", nameOf(f.Lesson), change.Name, f.Number, f.Text)
			}
			seen[f.Number] = true
		}
	}
}
