package memory

import (
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/plain"
)

// part is a step, bullet or paragraph of a plan: what can vanish, and be brought back.
type part struct {
	Kind  partKind `json:"kind"`
	Text  string   `json:"text"`
	Check string   `json:"check,omitempty"`
}

type partKind string

const (
	goalPart  partKind = "goal"
	openPart  partKind = "open"
	donePart  partKind = "done"
	notePart  partKind = "note" // below "Notes"
	otherPart partKind = "other"
)

func (p part) key() string { return wordsOf(p.Text) }

// wordsOf is text without its case, punctuation and wrapping.
func wordsOf(text string) string {
	return unwrap(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) {
			return unicode.ToLower(r)
		}
		return ' '
	}, text))
}

func partKeys(parts []part) []string {
	keys := make([]string, len(parts))
	for i, p := range parts {
		keys[i] = p.key()
	}
	return keys
}

func countParts(parts []part, kind partKind) (n int) {
	for _, p := range parts {
		if p.Kind == kind {
			n++
		}
	}
	return n
}

// describeParts is such as "the goal, 2 steps and 1 note".
func describeParts(parts []part) string {
	var names []string
	goals, steps := countParts(parts, goalPart), countParts(parts, openPart)+countParts(parts, donePart)
	if goals > 0 {
		names = append(names, "the goal")
	}
	if steps > 0 {
		names = append(names, plain.Count(steps, "step"))
	}
	if notes := len(parts) - goals - steps; notes > 0 {
		names = append(names, plain.Count(notes, "note"))
	}
	if len(names) == 3 {
		return names[0] + ", " + names[1] + " and " + names[2]
	}
	return strings.Join(names, " and ")
}

func (f *File) parts() []part {
	var parts []part
	sections := f.planSections()
	steps := f.steps(sections)
	for _, section := range sections {
		prose := otherPart
		for i, end := f.content(section); i < end; {
			next, kind := i+1, f.lines[i].kind
			switch {
			case len(steps) > 0 && steps[0].line == i:
				parts, next, steps = append(parts, steps[0].part()), steps[0].end, steps[1:]
			case kind != codeLine && isNotesLabel(f.line(i)):
				prose = notePart
			case kind == textLine && goalIn(f.line(i)) != "":
				parts = append(parts, part{Kind: goalPart, Text: goalIn(f.line(i))})
			case kind == headingLine:
				prose = otherPart
			case kind == textLine, kind == itemLine, kind == codeLine:
				limit := end
				if len(steps) > 0 {
					limit = min(end, steps[0].line)
				}
				next = f.partEnd(i, limit)
				if p := (part{Kind: prose, Text: f.entryText(i, next)}); p.key() != "" && !isLabel(p.Text) {
					parts = append(parts, p)
				}
			}
			i = next
		}
	}
	return parts
}

// partEnd is entryEnd for a bullet at any depth. It also stops at "Notes:".
func (f *File) partEnd(first, limit int) int {
	depth, end := len(indentOf(f.line(first))), first+1
	for i := end; i < limit && f.goesOn(end, i); i++ {
		bullet, _ := f.splitBullet(i)
		isSibling := strings.TrimSpace(bullet) != "" && len(indentOf(bullet)) <= depth
		if f.lines[i].kind != codeLine && (isSibling || isNotesLabel(f.line(i))) {
			break
		}
		if !f.blank(i) {
			end = i + 1
		}
	}
	return end
}

func (s Step) part() part {
	if s.Done {
		return part{donePart, s.Text, s.Check}
	}
	return part{openPart, s.Text, s.Check}
}

// planText is the plan as it stands in the file, with LF line ends.
func (f *File) planText() string {
	var lines []string
	for _, section := range f.planSections() {
		for i, end := f.content(section); i < end; i++ {
			lines = append(lines, f.line(i))
		}
		lines = append(lines, "")
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

// appendParts puts steps after the last step, and all else among the notes. A goal stays the goal if there is no other.
func (f *File) appendParts(parts []part) *Document {
	edited := &File{Document: f.Document, Name: f.Name}
	var steps, notes []string
	for _, p := range parts {
		switch {
		case p.Kind == openPart, p.Kind == donePart:
			steps = append(steps, Step{Text: p.Text, Check: p.Check, Done: p.Kind == donePart}.boxed())
		case p.Kind != goalPart:
			notes = append(notes, noteItem(p.Text))
		case edited.readPlan().Goal != "":
			notes = append(notes, noteItem("An earlier goal: "+p.Text))
		default:
			edited.Document = edited.withGoal(p.Text)
		}
	}
	if len(steps) > 0 {
		edited.Document = edited.appendSteps(steps...)
	}
	if len(notes) == 0 {
		return edited.Document
	}
	return edited.appendNote(strings.Join(notes, "\n"))
}

func (f *File) withGoal(goal string) *Document {
	sections := f.planSections()
	if len(sections) == 0 {
		return f.replacePlan(goalLabel + goal)
	}
	first, _ := f.content(sections[0])
	return f.insertApart(f.trimEnd(f.lineAt(sections[0].Body), first), goalLabel+goal)
}
