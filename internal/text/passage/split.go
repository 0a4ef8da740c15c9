package passage

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// piece is a block, with its place in the structure of its page.
type piece struct {
	start int    // in the page, in bytes
	text  string // as written
	bare  string // with links reduced to their text
	size  int    // of bare, in characters
	hits  []Hit  // in bare
	kind  pieceKind

	// These are indexes of pieces, or -1.
	under   int // the piece that it needs above it to make sense: its label, a signature or a table's head
	section int // the heading of its innermost section
	label   int // the first of the terms that it describes, or else that heading
}

type pieceKind uint8

const (
	prose pieceKind = iota
	code
	heading
	definedTerm // a term of a definition list, such as an option's name
	signature   // what a heading names, declared in full
)

func (p piece) isLabel() bool { return p.kind == heading || p.kind == definedTerm }

// span is a run of pieces.
type span struct{ first, end int }

// split cuts Markdown into pieces, and finds the query's words in all but the targets of links.
func split(markdown string, query *Query) []piece {
	s := splitter{query: query, section: -1, label: -1, parent: -1, tableHead: -1, open: []openSection{{head: -1}}}
	for b := range blocks(markdown) {
		s.addBlock(b, markdown[b.start:b.end])
	}
	return s.pieces
}

// splitter follows the structure of a page.
type splitter struct {
	query  *Query
	pieces []piece
	open   []openSection // outermost first, after the page itself

	section, label int
	parent         int // what ordinary text stands under
	tableHead      int
}

type openSection struct {
	level int
	head  int // its signature, or else its heading
}

func (s *splitter) addBlock(b block, text string) {
	p := piece{start: b.start, text: text, bare: text, kind: code}
	if !b.code {
		p.bare, p.kind = withoutLinks(text), prose
	}
	isTable := strings.HasPrefix(strings.TrimLeft(text, " "), "|")
	switch {
	case b.level > 0:
		s.addHeading(p, b.level)
	case isTable:
		s.addRows(p)
	case s.follows(heading) && isSignature(p, s.pieces[s.section].bare):
		p.kind = signature
		s.parent = s.add(p, s.section)
		s.open[len(s.open)-1].head = s.parent
	case !b.code && isBoldTerm(p.bare):
		s.addTerm(p)
	default:
		s.add(p, s.parent)
	}
	if !isTable || strings.HasSuffix(text, "\n\n") {
		s.tableHead = -1
	}
}

func (s *splitter) add(p piece, under int) (index int) {
	p.under, p.section, p.label = under, s.section, s.label
	p.size, p.hits = utf8.RuneCountInString(p.bare), s.query.Find(nil, p.bare)
	s.pieces = append(s.pieces, p)
	return len(s.pieces) - 1
}

func (s *splitter) follows(kind pieceKind) bool {
	return len(s.pieces) > 0 && s.pieces[len(s.pieces)-1].kind == kind
}

func (s *splitter) addHeading(p piece, level int) {
	for s.open[len(s.open)-1].level >= level {
		s.open = s.open[:len(s.open)-1]
	}
	p.kind = heading
	s.section, s.label = len(s.pieces), len(s.pieces)
	s.parent = s.add(p, s.open[len(s.open)-1].head)
	s.open = append(s.open, openSection{level, s.section})
}

// Terms in a row share one description, as -a and --all do. More than this many are a list.
const maxTermsInRow = 6

func (s *splitter) addTerm(p piece) {
	under := s.parent
	if !s.follows(definedTerm) || len(s.pieces)-s.label >= maxTermsInRow {
		s.label, under = len(s.pieces), s.open[len(s.open)-1].head
	}
	p.kind = definedTerm
	s.parent = s.add(p, under)
}

func (s *splitter) addRows(rows piece) {
	if s.tableHead >= 0 {
		s.add(rows, s.tableHead)
		return
	}
	length := tableHeadLength(rows.text)
	if length == 0 {
		s.add(rows, s.parent)
		return
	}
	head, body := rows.text[:length], rows.text[length:]
	s.tableHead = s.add(piece{start: rows.start, text: head, bare: withoutLinks(head)}, s.parent)
	s.add(piece{start: rows.start + length, text: body, bare: withoutLinks(body)}, s.tableHead)
}

const maxSignatureBytes = 1000

// isSignature reports whether the first block of a section declares what its heading names.
func isSignature(first piece, heading string) bool {
	text := strings.TrimSpace(first.bare)
	if len(text) > maxSignatureBytes || strings.HasSuffix(text, ".") {
		return false
	}
	name := strings.TrimFunc(nameIn(heading), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	name = name[strings.LastIndexAny(name, " .:")+1:]
	return name != "" && strings.Contains(text, name) && (first.kind == code || strings.Contains(text, name+"(") || !strings.Contains(text, ". "))
}

// nameIn returns a label without the parameters that follow a function's name.
func nameIn(label string) string {
	for i := 1; i < len(label); i++ {
		if label[i] == '(' && (label[i-1] != ' ' || strings.HasSuffix(label[:i], "` ")) {
			return label[:i]
		}
	}
	return label
}

// isBoldTerm reports whether a block is only lines in bold, as the terms of a definition list are.
func isBoldTerm(text string) bool {
	for line := range strings.Lines(strings.Trim(text, "\r\n")) {
		inner, opens := strings.CutPrefix(strings.TrimSpace(line), "**")
		bold, after, closes := strings.Cut(inner, "**")
		if !opens || !closes || bold == "" || strings.Trim(after, "*") != "" {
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
