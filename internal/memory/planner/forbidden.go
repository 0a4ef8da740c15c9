package planner

import (
	"slices"
	"sync"

	"github.com/devinify/devinify/internal/memory"
)

// below is a name of the tree as a lesson's globs see it, if it is below the lesson's root.
func (a *audit) below(lesson memory.Lesson, name string) (string, bool) {
	names := a.tree.Below(lesson.Root(), []string{name})
	if len(names) == 0 {
		return "", false
	}
	return names[0], true
}

// findForbiddenEdits enforces "never edit", whatever made the change. A generator
// may have, so a reason excuses it, and where the lesson has a check that decides.
func (a *audit) findForbiddenEdits(lessons []memory.Lesson, b *base) {
	for _, lesson := range lessons {
		clauses := lesson.Clauses()
		if len(clauses.NeverEdit) == 0 || len(clauses.Checks) > 0 {
			continue
		}
		for _, change := range b.changes {
			if name, found := a.below(lesson, change.Name); found && memory.Covers(clauses.NeverEdit, name) {
				a.find("edit-"+keyOf(change), "%s: changed, but never to be edited: %s", nameOf(lesson), change.Name)
			}
		}
	}
}

// findForbiddenText enforces "never write" on the lines that the work has added.
func (a *audit) findForbiddenText(lessons []memory.Lesson, b *base) {
	lessons = slices.DeleteFunc(slices.Clone(lessons), func(l memory.Lesson) bool { return len(l.Clauses().NeverWrite) == 0 })
	if len(lessons) == 0 {
		return
	}
	// A line that has left one file and entered another was moved.
	removed := sync.OnceValue(func() memory.Lines {
		lines := memory.Lines{}
		for _, change := range b.changes {
			for _, line := range memory.AddedLines(b.files.Now(change.Name), b.files.Before(change.Name)) {
				lines[line.Text]++
			}
		}
		return lines
	})
	for _, change := range b.changes {
		// Asking git for the old text is slow, and most files have no such line at all.
		text := b.files.Now(change.Name)
		if len(a.forbiddenLines(lessons, change.Name, memory.AddedLines("", text))) == 0 {
			continue
		}
		for _, f := range a.forbiddenLines(lessons, change.Name, memory.AddedLines(b.files.Before(change.Name), text)) {
			if !removed().Take(f.Line) {
				a.find("", "%s: %s:%d must never be written: %.200s", nameOf(f.lesson), change.Name, f.Number, a.project().Redact(f.Text))
			}
		}
	}
}

type forbiddenLine struct {
	memory.Line
	lesson memory.Lesson
}

// forbiddenLines gives each line once, with the first lesson that forbids it in the named file.
func (a *audit) forbiddenLines(lessons []memory.Lesson, name string, lines []memory.Line) []forbiddenLine {
	var all []forbiddenLine
	added, seen := memory.NewAddition(lines), map[int]bool{}
	for _, lesson := range lessons {
		name, found := a.below(lesson, name)
		if !found {
			continue
		}
		for _, line := range lesson.Forbidden(name, added) {
			if !seen[line.Number] {
				seen[line.Number] = true
				all = append(all, forbiddenLine{line, lesson})
			}
		}
	}
	return all
}
