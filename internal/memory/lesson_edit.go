package memory

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// errMisread is for the rare file in which an edit would change how other lines read.
var errMisread = errors.New("the change would alter how the lines around it read: look for a code fence or comment that is never closed, or make the change by hand")

// AddLessons returns the document with those lessons that it does not have yet,
// each last under its heading. It adds the headings that are missing.
func (d *Document) AddLessons(lessons []Lesson) (*Document, error) {
	known := keysOf(d.entries)
	var fresh []Lesson
	for _, lesson := range lessons {
		if key := unwrap(lesson.Text); !known[key] {
			fresh, known[key] = append(fresh, lesson), true
		}
	}
	return d.insertLessons(fresh)
}

func keysOf(lessons []Lesson) map[string]bool { return setOf(keyList(lessons)) }

func (d *Document) insertLessons(lessons []Lesson) (*Document, error) {
	edited := d
	for _, user := range []bool{true, false} {
		var texts []string
		for _, lesson := range lessons {
			if lesson.User == user {
				texts = append(texts, lesson.Text)
			}
		}
		if len(texts) > 0 {
			edited = edited.withGroup(user)
			first, end, found := edited.group(user)
			if !found {
				return nil, errMisread
			}
			edited = edited.appendItems(first, end, texts)
		}
	}
	// A lesson's code can close a fence that was left open above, and be read as part of something else.
	read := keysOf(edited.entries)
	for _, lesson := range lessons {
		if !read[unwrap(lesson.Text)] {
			return nil, errMisread
		}
	}
	return edited, edited.differsBy(d, len(lessons))
}

// differsBy checks that an edit of before has added so many lessons, or removed them, and left the others as they read.
func (d *Document) differsBy(before *Document, lessons int) error {
	fewer, more := before.entries, d.entries
	if lessons < 0 {
		fewer, more = more, fewer
	}
	for _, lesson := range more {
		if len(fewer) > 0 && fewer[0].sameAs(lesson) && fewer[0].User == lesson.User {
			fewer = fewer[1:]
		}
	}
	if len(fewer) > 0 || len(d.entries) != len(before.entries)+lessons ||
		d.Block.Empty() != before.Block.Empty() || (d.Flaw == nil) != (before.Flaw == nil) || len(d.Plan) < len(before.Plan) {
		return errMisread
	}
	return nil
}

// findHeading returns the first heading in a Lessons section that has one of roles, or -1.
func (d *Document) findHeading(roles ...role) int {
	for _, section := range d.Lessons {
		for i, end := d.lineAt(section.Start), d.lineAt(section.End); i < end; i++ {
			if d.lines[i].kind == headingLine && slices.Contains(roles, roleOf(d.line(i))) {
				return i
			}
		}
	}
	return -1
}

// group returns the lines directly below the heading that new lessons of a kind go under.
func (d *Document) group(user bool) (first, end int, found bool) {
	roles := []role{agentRole, learnedRole}
	if user {
		roles = []role{userRole}
	}
	if at := d.findHeading(roles...); at >= 0 {
		first, end = d.below(at)
		return first, end, true
	}
	// A plain list under "# Lessons" goes on as it is.
	if at := d.findHeading(lessonsRole); at >= 0 && !user {
		first, end = d.below(at)
		return first, end, len(d.entriesIn(first, end)) > 0
	}
	return 0, 0, false
}

func (d *Document) below(heading int) (first, end int) {
	first = d.headingEnd(heading)
	for end = first; end < len(d.lines) && d.lines[end].kind != headingLine && d.lines[end].kind != beginLine; {
		end++
	}
	return first, end
}

// withGroup returns a document in which group finds its heading.
func (d *Document) withGroup(user bool) *Document {
	if _, _, found := d.group(user); found {
		return d
	}
	if len(d.Lessons) == 0 {
		at := len(d.lines)
		return d.insertApart(at, heading(1, lessonsTitle)+"\n\n"+heading(2, userTitle)+"\n\n"+heading(2, learnedTitle))
	}
	section, title := d.Lessons[0], learnedTitle
	at, level := d.trimEnd(d.lineAt(section.Body), d.lineAt(section.End)), section.Level+1
	sibling := d.findHeading(userRole, agentRole, learnedRole)
	if sibling >= 0 && d.offset(sibling) < section.End {
		level = int(d.lines[sibling].level)
	}
	if user {
		title = userTitle
		if sibling >= 0 && d.offset(sibling) < section.End {
			at = sibling
		}
	}
	return d.insertApart(at, heading(level, title))
}

// appendItems adds list items to the lines from first up to end, in the style of the list that is there.
func (d *Document) appendItems(first, end int, texts []string) *Document {
	entries := d.entriesIn(first, end)
	last := len(entries) - 1
	if last < 0 || d.lines[entries[last].first].kind != itemLine {
		return d.insertApart(d.trimEnd(first, end), joinItems("- ", "\n", texts))
	}
	gap, lead := "\n", ""
	if last > 0 && entries[last-1].end < entries[last].first {
		gap, lead = "\n\n", "\n"
	}
	prefix, _ := d.splitBullet(entries[last].first)
	return d.splice(entries[last].end, entries[last].end, lead+joinItems(nextBullet(prefix), gap, texts))
}

func joinItems(prefix, gap string, texts []string) string {
	items := make([]string, len(texts))
	for i, text := range texts {
		items[i], prefix = bulleted(prefix, text), nextBullet(prefix)
	}
	return strings.Join(items, gap)
}

// nextBullet returns the prefix of the item that follows one with this prefix.
func nextBullet(prefix string) string {
	indent, bullet := indentOf(prefix), strings.TrimLeft(prefix, " \t")
	if strings.TrimSpace(bullet) == bullet {
		bullet += " "
	}
	mark := strings.TrimLeft(bullet, "0123456789")
	if number, err := strconv.Atoi(bullet[:len(bullet)-len(mark)]); err == nil {
		bullet = strconv.Itoa(number+1) + mark
	}
	return indent + bullet
}

// removeLessons cuts out each lesson that matches, with a blank line if two would meet.
func (d *Document) removeLessons(matches func(Lesson) bool) (*Document, error) {
	var cuts []lineRange
	for _, lesson := range d.entries {
		if !matches(lesson) {
			continue
		}
		cut := lineRange{lesson.first, lesson.end}
		if cut.first > 0 && d.blank(cut.first-1) && d.blank(cut.end) {
			cut.first--
		}
		cuts = append(cuts, cut)
	}
	edited := d.without(cuts)
	return edited, edited.differsBy(d, -len(cuts))
}
