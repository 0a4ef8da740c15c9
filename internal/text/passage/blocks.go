package passage

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/plain"
)

// block is a piece of Markdown that is never parted: a heading, a paragraph, a
// code block, or some lines of a long list or table. It runs up to the next block.
type block struct {
	start, end int
	level      int // 1 to 6 for a heading
	code       bool
	indent     int // of the text under a heading that is a list's item, as in Javadoc
}

// A longer line is parted between sentences, so that a budget can take some of it.
const maxLineBytes = 1200

// blocks yields the blocks of a text, which together cover it. It knows only as
// much Markdown as cutting needs, so it also serves for plain text.
func blocks(text string) iter.Seq[block] {
	return func(yield func(block) bool) {
		for start, indent := 0, 0; start < len(text); {
			b := blockAt(text, start, indent)
			if b.level > 0 {
				indent = b.indent
			}
			b.end = skipBlankLines(text, b.end)
			if !yield(b) {
				return
			}
			start = b.end
		}
	}
}

// Heading is a heading in Markdown.
type Heading struct {
	Level int    // 1 to 6
	Title string // with links replaced by their text
	// Start and End are the bytes of its own lines.
	Start, End int
}

// Headings returns the headings of a Markdown text, in order. Code has none.
func Headings(markdown string) []Heading {
	var headings []Heading
	for b := range blocks(markdown) {
		if b.level == 0 {
			continue
		}
		title, _, _ := strings.Cut(strings.TrimSpace(markdown[b.start:b.end]), "\n")
		title = strings.TrimSpace(withoutBullet(title)[headingLevel(title):])
		if unclosed := strings.TrimRight(title, "#"); strings.HasSuffix(unclosed, " ") {
			title = strings.TrimSpace(unclosed)
		}
		headings = append(headings, Heading{b.level, withoutLinks(title), b.start, b.end})
	}
	return headings
}

// blockAt returns the block at start, where ordinary text has this indent.
func blockAt(text string, start, indent int) block {
	at := skipBlankLines(text, start)
	first := lineAt(text, at)
	if at == 0 || text[at-1] == '\n' {
		if fence := openingFence(first); fence != "" {
			return block{start: start, end: fenceEnd(text, at+len(first), fence), code: true}
		}
		if level := headingLevel(first); level > 0 {
			return block{start: start, end: at + len(first), level: level, indent: strings.IndexByte(first, '#')}
		}
		if end := indentedEnd(text, at, indent); end > at {
			return block{start: start, end: end}
		}
	}
	end := at + len(first)
	for end < len(text) && text[end-1] == '\n' {
		line := lineAt(text, end)
		if level := plain.UnderlineLevel(line); level > 0 && end == at+len(first) {
			return block{start: start, end: end + len(line), level: level}
		}
		if isBlank(line) || openingFence(line) != "" || headingLevel(line) > 0 || end+len(line)-at > passageBytes {
			break
		}
		end += len(line)
	}
	return block{start: start, end: end}
}

// lineAt returns the line at i with its line end, or the first sentences of a long one.
func lineAt(text string, i int) string {
	rest, limit := text[i:], maxLineBytes
	if end := strings.IndexByte(rest[:min(len(rest), limit)], '\n'); end >= 0 {
		return rest[:end+1]
	}
	if len(rest) <= limit {
		return rest
	}
	for back := 1; back < utf8.UTFMax && !utf8.RuneStart(rest[limit]); back++ {
		limit--
	}
	return rest[:limit/2+breakPoint(rest[limit/2:limit])]
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func skipBlankLines(text string, i int) int {
	for i < len(text) {
		line := lineAt(text, i)
		if !isBlank(line) {
			break
		}
		i += len(line)
	}
	return i
}

// Indented lines may also be a nested list or a function's body, so only about this much of them is kept together.
const maxIndentedBytes = 2000

// indentedEnd returns the end of the indented code that starts at i, or i if there is none.
func indentedEnd(text string, i, indent int) int {
	end := i
	for end < len(text) && end-i <= maxIndentedBytes {
		line := lineAt(text, end)
		isIndented := isBlank(line) || line[0] == '\t' || len(line)-len(strings.TrimLeft(line, " ")) >= indent+4
		if !isIndented || openingFence(line) != "" || headingLevel(line) > 0 {
			break
		}
		end += len(line)
	}
	return end
}

// openingFence returns the fence that a line opens, also inside a list or a quotation.
func openingFence(line string) string {
	return plain.OpeningFence(strings.TrimLeft(line, " \t>-*+:0123456789.)"))
}

// fenceEnd returns the end of the line that closes a fence, or of the text.
func fenceEnd(text string, i int, fence string) int {
	for line := range strings.Lines(text[i:]) {
		i += len(line)
		if plain.ClosesFence(strings.TrimLeft(line, " \t>"), fence) {
			break
		}
	}
	return i
}

// withoutBullet returns what follows a list item's bullet, or else the line.
func withoutBullet(line string) string {
	if item, ok := strings.CutPrefix(strings.TrimLeft(line, " "), "- "); ok {
		return item
	}
	return line
}

func headingLevel(line string) int { return plain.HeadingLevel(withoutBullet(line)) }
