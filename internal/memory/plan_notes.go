package memory

import (
	"context"
	"fmt"
	"strings"
)

func isNotesLabel(line string) bool {
	return strings.EqualFold(strings.Trim(line, "#*_: \t")+":", notesLabel)
}

func (d *Document) findNotes(first, end int) int {
	for i := first; i < end; i++ {
		if d.lines[i].kind != codeLine && isNotesLabel(d.line(i)) {
			return i
		}
	}
	return -1
}

// AddNote puts a note after the plan's last one.
func (s *Store) AddNote(ctx context.Context, text string) (string, error) {
	text, err := s.accept("note", text)
	if err != nil {
		return "", err
	}
	return s.change(ctx, func(st *state) (string, error) {
		err := st.editPlan(len(st.plan().Steps), func(f *File) *Document { return f.appendNote(noteItem(text)) })
		return fmt.Sprintf("Added the note to %s.", st.planFile), err
	})
}

// noteItem is text as a bullet in which no checkbox becomes a step.
func noteItem(text string) string {
	note := parseText(bulleted("- ", asItem(text)))
	lines := make([]string, len(note.lines))
	for i := range lines {
		prefix, content := note.splitBullet(i)
		if _, isStep := note.checkbox(i); isStep {
			prefix += `\`
		}
		lines[i] = prefix + content
	}
	return strings.Join(lines, "\n")
}

func (f *File) appendNote(item string) *Document {
	sections := f.planSections()
	if len(sections) == 0 {
		return f.replacePlan(notesLabel + "\n\n" + item)
	}
	first, end := f.planEnd(sections)
	notes := f.findNotes(first, end)
	if notes < 0 {
		return f.insertApart(end, notesLabel+"\n\n"+item)
	}
	_, nextHeading := f.below(notes)
	if end = f.trimEnd(notes+1, min(end, nextHeading)); f.lines[end-1].inItem {
		return f.splice(end, end, item)
	}
	return f.insertApart(end, item)
}
