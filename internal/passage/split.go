package passage

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Document is Markdown, or plain text, to choose from.
type Document struct {
	Markdown string
	// Sections may nest, and come in any order. If there are none, Markdown's own headings make them.
	Sections []Section
}

// Section is a range of bytes whose first block names it: a heading, or the signature of an API entry.
type Section struct{ Start, End int }

// piece is a block as it would be shown.
type piece struct {
	text    string
	size    int // in characters
	code    bool
	heading bool
	under   int // the piece that it needs above it to make sense, or -1: a heading, or a table's head
	section int // the heading of its innermost section, or -1
	hits    []Hit
	length  int // the bytes that hits were looked for in
}

// span is a run of pieces.
type span struct{ first, end int }

// splitter cuts a document into pieces.
type splitter struct {
	text      string
	keepLinks bool
	query     *Query
	pieces    []piece
}

func split(doc Document, query *Query, keepLinks bool) []piece {
	s := splitter{text: doc.Markdown, keepLinks: keepLinks, query: query}
	sections := slices.Clone(doc.Sections)
	if len(sections) == 0 {
		sections = headingSections(doc.Markdown)
	}
	slices.SortFunc(sections, func(a, b Section) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	s.addSection(Section{0, len(s.text)}, sections, -1, false)
	return s.pieces
}

func headingSections(text string) []Section {
	var sections []Section
	var open [6][]int // by level, the sections that have not ended
	for b := range blocks(text) {
		if b.level == 0 {
			continue
		}
		for level := b.level - 1; level < len(open); level++ {
			for _, i := range open[level] {
				sections[i].End = b.start
			}
			open[level] = open[level][:0]
		}
		open[b.level-1] = append(open[b.level-1], len(sections))
		sections = append(sections, Section{b.start, len(text)})
	}
	return sections
}

// addSection adds a section's pieces, with those of the later sections that lie in it, and returns the rest.
func (s *splitter) addSection(section Section, later []Section, parent int, named bool) []Section {
	for at := section.Start; at < section.End; {
		next := section.End
		if len(later) > 0 {
			next = min(max(later[0].Start, at), section.End)
		}
		first := len(s.pieces)
		s.addText(s.text[at:next], parent, named)
		if named && len(s.pieces) > first {
			parent, named = first, false
		}
		if at = next; at < section.End {
			inner := Section{at, min(max(later[0].End, at), section.End)}
			later, at = s.addSection(inner, later[1:], parent, true), inner.End
		}
	}
	return later
}

func (s *splitter) addText(text string, section int, named bool) {
	tableHead := -1
	for b := range blocks(text) {
		p := piece{text: text[b.start:b.end], code: b.code, heading: named, under: section, section: section}
		if isBlank(p.text) {
			continue
		}
		words := p.text
		if !b.code {
			words = withoutLinks(p.text)
		}
		if !s.keepLinks {
			p.text = words
		}
		p.size, p.hits, p.length = utf8.RuneCountInString(p.text), s.query.Find(nil, words), len(words)

		isTable := strings.HasPrefix(strings.TrimLeft(p.text, " "), "|")
		switch {
		case named:
			section, p.section, named = len(s.pieces), len(s.pieces), false
		case isTable && tableHead >= 0:
			p.under = tableHead
		case isTable:
			tableHead = len(s.pieces)
			if head := tableHeadLength(p.text); head > 0 {
				s.pieces = append(s.pieces, piece{text: p.text[:head], size: utf8.RuneCountInString(p.text[:head]), under: section, section: section})
				p.text, p.size, p.under = p.text[head:], p.size-s.pieces[tableHead].size, tableHead
			}
		}
		if !isTable || strings.HasSuffix(p.text, "\n\n") {
			tableHead = -1
		}
		s.pieces = append(s.pieces, p)
	}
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
const passageBytes = 700

// passages groups pieces. Code stays with the words that lead up to it, and a heading with what follows.
func passages(pieces []piece) []span {
	var spans []span
	length := 0
	for i, p := range pieces {
		joins := i > 0 && p.section == pieces[i-1].section &&
			(length+p.length <= passageBytes || p.code && !pieces[i-1].code || pieces[i-1].heading || pieces[i-1].length == 0)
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
