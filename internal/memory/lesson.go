package memory

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Lesson is one bullet, or one paragraph, of a Lessons section.
type Lesson struct {
	Text     string `json:"text"` // without its bullet and indentation, with LF line ends
	User     bool   `json:"user"` // under "User Specified Lessons"
	File     string `json:"file"` // set by a Store
	Archived bool   `json:"archived"`

	key        string // Text, whatever its wrapping
	first, end int    // its lines
}

// ID names a lesson by its text alone. Wrapping the text anew does not change it.
func (l Lesson) ID() string {
	sum := sha256.Sum256([]byte(unwrap(l.Text)))
	return hex.EncodeToString(sum[:4])
}

// unwrap puts text on one line with single spaces. Beside Chinese or Japanese
// it leaves no space at all, since formatters break lines anywhere in those.
func unwrap(text string) string {
	if isOneLine(text) {
		return text
	}
	joined := make([]byte, 0, len(text))
	for word := range strings.FieldsSeq(text) {
		before, _ := utf8.DecodeLastRune(joined)
		after, _ := utf8.DecodeRuneInString(word)
		if len(joined) > 0 && !unspaced(before) && !unspaced(after) {
			joined = append(joined, ' ')
		}
		joined = append(joined, word...)
	}
	return string(joined)
}

// isOneLine is a quick test for the usual lesson: printable ASCII with single spaces.
func isOneLine(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return !strings.Contains(text, "  ") && strings.TrimSpace(text) == text
}

func unspaced(r rune) bool { return r >= 0x3000 && r <= 0x9FFF || r >= 0xFF00 && r <= 0xFFEF }

// repeats reports whether two keys differ only by a final full stop and the case
// of plain words. The case of code counts: -v is not -V.
func repeats(a, b string) bool {
	a, b = withoutStop(a), withoutStop(b)
	if !strings.EqualFold(a, b) {
		return false
	}
	others, inCode := strings.Split(b, " "), false
	for i, word := range strings.Split(a, " ") {
		if word != others[i] && (inCode || !isPlainWord(word)) {
			return false
		}
		inCode = inCode != (strings.Count(word, "`")%2 == 1)
	}
	return true
}

// isPlainWord holds for "Don't", "re-run" and "(S3)", and not for a flag, a path or a variable.
func isPlainWord(word string) bool {
	word = strings.Trim(word, `,;:.!?()"“”`)
	return !strings.HasPrefix(word, "-") && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number) && !strings.ContainsRune("-'’", r)
	})
}

// withoutStop keeps the dots of "git add ." and "./...".
func withoutStop(key string) string {
	if stem, found := strings.CutSuffix(key, "."); found && !strings.HasSuffix(stem, " ") && !strings.HasSuffix(stem, ".") && !strings.HasSuffix(stem, "/") {
		return stem
	}
	return strings.TrimSuffix(key, "。")
}

// ReadLessons returns the lessons of all Lessons sections, in order.
func (d *Document) ReadLessons() []Lesson { return slices.Clone(d.entries) }

func (d *Document) findLessons() {
	for _, section := range d.Lessons {
		first, end := d.lineAt(section.Start), d.lineAt(section.End)
		d.entries = d.appendLessons(slices.Grow(d.entries, min(end-first, 4096)), first, end)
	}
}

// entriesIn returns the lessons that start on the lines from first up to end.
func (d *Document) entriesIn(first, end int) []Lesson {
	from := func(line int) int {
		return sort.Search(len(d.entries), func(i int) bool { return d.entries[i].first >= line })
	}
	return d.entries[from(first):from(end)]
}

func (d *Document) appendLessons(lessons []Lesson, first, end int) []Lesson {
	var userLevel uint8 // of the heading over the user's lessons, while below it
	for i := first; i < end; i++ {
		switch l := d.lines[i]; l.kind {
		case headingLine:
			if role := roleOf(d.line(i)); role == userRole {
				userLevel = l.level
			} else if role != otherRole || l.level <= userLevel {
				userLevel = 0
			}
		case itemLine, textLine, codeLine:
			stop := d.entryEnd(i, end)
			if text := d.entryText(i, stop); text != "" && (l.kind == itemLine || !isLabel(text)) {
				lessons = append(lessons, Lesson{Text: text, User: userLevel > 0, key: unwrap(text), first: i, end: stop})
			}
			i = stop - 1
		}
	}
	return lessons
}

// isLabel holds for a paragraph that introduces lessons or stands in for them, such as "(none yet)".
func isLabel(text string) bool {
	bare := strings.Trim(text, "*_")
	return strings.HasSuffix(bare, ":") || strings.HasSuffix(bare, "：") ||
		strings.HasPrefix(bare, "(") && strings.Index(bare, ")") == len(bare)-1 ||
		slices.Contains([]string{"none", "none yet", "nothing yet", "no lessons yet"}, strings.ToLower(withoutStop(bare)))
}

// entryEnd returns the line after the list item or paragraph that starts at
// line first. Code that follows it belongs to it, indented or not.
func (d *Document) entryEnd(first, limit int) int {
	end := first + 1
	for i := end; i < limit && d.goesOn(end, i); i++ {
		if !d.blank(i) {
			end = i + 1
		}
	}
	return end
}

// goesOn reports whether line i can be more of an entry whose text so far stops before line end.
func (d *Document) goesOn(end, i int) bool {
	l := d.lines[i]
	return l.kind == blankLine || l.kind == codeLine || l.kind != itemLine && l.inItem || l.kind == textLine && i == end
}

func (d *Document) entryText(first, end int) string {
	prefix, text := d.splitBullet(first)
	if end == first+1 {
		return strings.TrimSpace(text)
	}
	lines := []string{strings.TrimSpace(text)}
	for i := first + 1; i < end; i++ {
		line := d.line(i)
		if d.lines[i].inItem {
			line = dedent(line, columns(prefix))
		}
		lines = append(lines, strings.TrimRight(line, " \t"))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// splitBullet parts line i into its indentation with any bullet, and its content.
func (d *Document) splitBullet(i int) (prefix, content string) {
	line := d.line(i)
	_, content = splitIndent(line)
	content = content[bulletWidth(content):]
	return line[:len(line)-len(content)], content
}

// columns is how far a line must be indented to stand below the text after prefix.
func columns(prefix string) int {
	width := 0
	for _, r := range prefix {
		if width++; r == '\t' {
			width = (width + 3) / 4 * 4
		}
	}
	return max(width, 2)
}

func dedent(line string, width int) string {
	for width > 0 && line != "" && (line[0] == ' ' || line[0] == '\t') {
		if width--; line[0] == '\t' {
			width -= 3
		}
		line = line[1:]
	}
	return line
}

// bulleted writes text as a list item. The indentation is what keeps a line
// that looks like a heading or a marker from being one.
func bulleted(prefix, text string) string {
	if !strings.Contains(text, "\n") {
		return prefix + text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines[1:] {
		if line != "" {
			lines[i+1] = strings.Repeat(" ", columns(prefix)) + line
		}
	}
	return prefix + strings.Join(lines, "\n")
}
