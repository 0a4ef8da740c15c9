package passage

import (
	"strings"
	"unicode/utf8"
)

// piece is a block as it would be shown.
type piece struct {
	text    string
	size    int // in characters
	code    bool
	heading bool // or a term, such as an option's name
	under   int  // the piece that it needs above it to make sense, or -1: its label, or a table's head
	section int  // the heading of its innermost section, or -1
	label   int  // the term that it describes, or else that heading
	hits    []Hit
	length  int // the bytes that hits were looked for in
}

// span is a run of pieces.
type span struct{ first, end int }

// split cuts Markdown into pieces, and finds the query's words in all but the targets of links.
func split(markdown string, query *Query, keepLinks bool) []piece {
	var pieces []piece
	var levels []int // of the open headings, outermost first
	section, label, tableHead := -1, -1, -1
	add := func(text string, b block, under int) {
		words := text
		if !b.code {
			words = withoutLinks(text)
		}
		if !keepLinks {
			text = words
		}
		pieces = append(pieces, piece{text, utf8.RuneCountInString(text), b.code, label == len(pieces), under, section, label, query.Find(nil, words), len(words)})
	}
	for b := range blocks(markdown) {
		text, under := markdown[b.start:b.end], label
		isTable := strings.HasPrefix(strings.TrimLeft(text, " "), "|")
		switch {
		case b.level > 0:
			for under = section; len(levels) > 0 && levels[len(levels)-1] >= b.level; levels = levels[:len(levels)-1] {
				under = pieces[under].under
			}
			section, label, levels = len(pieces), len(pieces), append(levels, b.level)
		case isTerm(text):
			under, label = section, len(pieces)
		case isTable && tableHead >= 0:
			under = tableHead
		case isTable:
			if head := tableHeadLength(text); head > 0 {
				tableHead = len(pieces)
				add(text[:head], b, under)
				text, under = text[head:], tableHead
			}
		}
		add(text, b, under)
		if !isTable || strings.HasSuffix(text, "\n\n") {
			tableHead = -1
		}
	}
	return pieces
}

// isTerm reports whether a block is only lines in bold, as the terms of a definition list are.
func isTerm(text string) bool {
	for line := range strings.Lines(strings.Trim(text, "\r\n")) {
		inner, opens := strings.CutPrefix(strings.TrimRight(line, " \r\n"), "**")
		if bold, after, closes := strings.Cut(inner, "**"); !opens || !closes || bold == "" || after != "" {
			return false
		}
	}
	return !isBlank(text)
}

// tableHeadLength returns the length of a table's header row and rule, or 0 if it has none.
func tableHeadLength(table string) int {
	header, rest, _ := strings.Cut(table, "\n")
	rule, body, _ := strings.Cut(rest, "\n")
	if isBlank(body) || strings.Trim(rule, "|-: \r") != "" {
		return 0
	}
	return len(header) + len(rule) + 2
}

// A passage is what gets ranked: pieces of one section, up to about this many bytes.
const passageBytes = 500

// passages groups pieces. Code stays with the words that lead up to it, and a heading with what follows.
func passages(pieces []piece) []span {
	var spans []span
	length := 0
	for i, p := range pieces {
		joins := i > 0 && !p.heading &&
			(length+p.length <= passageBytes || p.code && !pieces[i-1].code || p.under == i-1)
		if !joins {
			spans, length = append(spans, span{first: i}), 0
		}
		spans[len(spans)-1].end = i + 1
		length += p.length
	}
	return spans
}

// tally counts a run of pieces as one text.
func (q *Query) tally(pieces []piece) Tally {
	var hits []Hit
	length := 0
	for _, p := range pieces {
		for _, hit := range p.hits {
			hits = append(hits, Hit{length + hit.Start, length + hit.End, hit.term})
		}
		length += p.length
	}
	return q.Tally(hits, length)
}
