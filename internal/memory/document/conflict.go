package document

import (
	"cmp"
	"slices"
	"strings"
)

// findLessonsOfBothSides reads each side of a merge conflict alone. Read together,
// a heading that one side adds would put the other side's lessons out of their section.
func (d *Document) findLessonsOfBothSides() {
	d.entries = slices.Concat(d.side('<').entries, d.side('=').entries)
	slices.SortStableFunc(d.entries, func(a, b Lesson) int { return cmp.Compare(a.first, b.first) })
	d.entries = slices.Compact(d.entries)
}

// side is the document with only the side that follows a kind of marker. Its lines keep their numbers.
func (d *Document) side(marker byte) *Document {
	var text strings.Builder
	kept := true
	for i, l := range d.lines {
		if l.kind == conflictLine {
			sign := strings.TrimSpace(d.line(i))[0]
			kept = sign == marker || sign == '>'
		} else if kept {
			text.WriteString(d.line(i))
		}
		text.WriteByte('\n')
	}
	side := &Document{Kind: d.Kind, Text: text.String()}
	side.read()
	return side
}
