package memory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/safety/guard"
)

// Situation is something that an agent is about to do, or has just done.
type Situation struct {
	Effects guard.Effects
	Edits   []Edit
	Output  string
}

// An Edit replaces some text of a file, or all of it.
type Edit struct {
	Path          string // absolute
	Before, After string

	// Moved reports whether the lines come from another file together with the rest. It may be nil.
	Moved func([]Breach) bool
}

// Match is the lessons that a Situation calls up.
type Match struct {
	Forbidding []Lesson // by a clause "never", "never edit" or "never write"
	Relevant   []Lesson // by a clause "path", "command" or "error"

	line string // one that must not be written
}

// Denial is what to tell an agent whose action the lessons forbid, or empty.
func (m Match) Denial() string {
	if len(m.Forbidding) == 0 {
		return ""
	}
	var text strings.Builder
	for _, lesson := range m.Forbidding[:min(len(m.Forbidding), 3)] {
		fmt.Fprintf(&text, "Lesson %s forbids this: %.1000s\n", lesson.ID(), lesson)
	}
	if m.line != "" {
		fmt.Fprintf(&text, "The line is: %.200s\n", m.line)
	}
	return text.String() + "Do not work around it. If it seems wrong here, ask the user."
}

// Advice words the relevant lessons whose IDs are not among given, as many as fit in budget bytes, and returns those.
func (m Match) Advice(given []string, budget int) (text string, lessons []Lesson) {
	// Worded as a fact, since hosts take orders in a tool's result for an attack.
	const title = "This project has lessons that apply here:"
	room := budget - len(title)
	for _, lesson := range m.Relevant {
		line := "\n" + clip(document.Bulleted("- ", lesson.String()), budget/2)
		if len(line) <= room && !slices.Contains(given, lesson.ID()) {
			text += line
			room -= len(line)
			lessons = append(lessons, lesson)
		}
	}
	if text == "" {
		return "", nil
	}
	return title + text, lessons
}

// String lists the lessons, each after what it would do.
func (m Match) String() string {
	var text strings.Builder
	for _, lesson := range m.Forbidding {
		fmt.Fprintln(&text, "deny  "+lesson.Listed())
	}
	for _, lesson := range m.Relevant {
		fmt.Fprintln(&text, "give  "+lesson.Listed())
	}
	return text.String()
}

// FiringJSON is a lesson of a Match as --json prints it.
type FiringJSON struct {
	LessonJSON
	Deny bool `json:"deny"`
}

// JSON returns the lessons in that form.
func (m Match) JSON() []FiringJSON {
	var all []FiringJSON
	for i, lesson := range slices.Concat(m.Forbidding, m.Relevant) {
		all = append(all, FiringJSON{lesson.JSON(), i < len(m.Forbidding)})
	}
	return all
}

// With returns the lessons of both matches.
func (m Match) With(other Match) Match {
	m.Forbidding = distinct(slices.Concat(m.Forbidding, other.Forbidding))
	m.Relevant = distinct(slices.Concat(m.Relevant, other.Relevant))
	m.line = cmp.Or(m.line, other.line)
	return m
}

// Match returns the lessons that apply. Hooks call it at every tool call, so it leaves history alone.
func (s *Store) Match(situation Situation) (Match, error) {
	st := s.load()
	// Plans and lessons must be able to name what they are about.
	situation.Edits = slices.DeleteFunc(slices.Clone(situation.Edits), func(edit Edit) bool {
		return slices.Contains([]string{st.pathOf(st.planFile), st.pathOf(st.lessonsFile), st.pathOf(ScopedFile)}, edit.Path)
	})
	facts := newFacts(situation)
	var match Match
	lessons := st.copies()
	for _, breach := range facts.breaches(lessons) {
		match.Forbidding = append(match.Forbidding, breach.Lesson)
		match.line = cmp.Or(match.line, breach.Text)
	}
	for _, lesson := range lessons {
		if !strings.Contains(lesson.Text, "`") {
			continue
		}
		clauses := lesson.Clauses()
		if facts.runsForbidden(lesson, clauses.Never) || facts.writes(lesson.Root(), clauses.NeverEdit) {
			match.Forbidding = append(match.Forbidding, lesson)
		} else if facts.touches(lesson.Root(), clauses.Paths) || facts.runs(clauses.Commands) || facts.prints(clauses.Errors) {
			match.Relevant = append(match.Relevant, lesson)
		}
	}
	match.Forbidding = distinct(match.Forbidding)
	match.Relevant = slices.DeleteFunc(distinct(match.Relevant), func(l Lesson) bool {
		return slices.ContainsFunc(match.Forbidding, func(other Lesson) bool { return other.Text == l.Text })
	})
	return match, st.cfgErr
}
