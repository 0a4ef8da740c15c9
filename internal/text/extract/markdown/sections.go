package markdown

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// While the Markdown is being written, a section's number stands between these
// marks: once in its heading and, for an API entry, once more where it ends.
const (
	markOpen = "\x01"
	markShut = "\x02"
)

func mark(section int) *html.Node { return dom.TextNode(markOpen + strconv.Itoa(section) + markShut) }

// outliner lists sections and marks them in the tree.
type outliner struct {
	sections []Section
	level    int // of the section that the walk is in
}

// markSections also makes each API entry a heading, and other terms bold lines.
func markSections(root *html.Node) []Section {
	var o outliner
	dom.Walk(root, o.visit)
	return o.sections
}

func (o *outliner) visit(n *html.Node) bool {
	switch {
	case dom.IsHeading(n):
		o.level = dom.HeadingLevel(n)
		o.open(n)
	case n.DataAtom == atom.Table:
		for _, heading := range dom.Outermost(n, dom.OpensSection) { // a cell has no room for a heading
			dom.Embolden(heading)
		}
	case n.DataAtom == atom.Dl:
		o.definitions(n)
	default:
		return true
	}
	return false
}

func (o *outliner) open(heading *html.Node) bool {
	title := dom.TextOf(heading)
	if title == "" {
		return false
	}
	heading.AppendChild(mark(len(o.sections)))
	o.sections = append(o.sections, Section{Title: title, Anchor: dom.OneLine(dom.Attr(heading, "id")), Level: o.level})
	return true
}

// definitions reads a <dl>. Terms in a row share the definitions that follow them.
func (o *outliner) definitions(dl *html.Node) {
	outer := o.level
	var entries []int
	parts := dom.Outermost(dl, ":not(div:has(dt, dd))")
	for i, n := range parts {
		switch {
		case dom.IsEntry(n):
			o.level = min(max(outer, 1)+1, 6)
			dom.Rename(n, atom.Lookup(fmt.Append(nil, "h", o.level)))
			if o.open(n) {
				entries = append(entries, len(o.sections)-1)
			}
		case n.DataAtom == atom.Dt:
			dom.Embolden(n)
		default:
			if o.visit(n) {
				dom.Walk(n, o.visit)
			}
			if n.DataAtom == atom.Dd && (i+1 == len(parts) || parts[i+1].DataAtom == atom.Dt) {
				for _, entry := range entries {
					n.AppendChild(dom.Element(atom.P, mark(entry)))
				}
				entries, o.level = nil, outer
			}
		}
	}
	o.level = outer
}

// locateSections takes the marks out of the Markdown and gives each section its range.
func locateSections(marked string, sections []Section) (string, []Section) {
	parts := strings.Split(marked, markOpen)
	text := append(make([]byte, 0, len(marked)), parts[0]...)
	isEntry := make([]bool, len(sections))
	for _, part := range parts[1:] {
		number, after, _ := strings.Cut(part, markShut)
		i, _ := strconv.Atoi(number)
		isEntry[i] = sections[i].End > 0 // this is its second mark
		if isEntry[i] {
			text = withoutBlankLines(text)
		} else {
			text = endHeading(text)
			sections[i].Start = bytes.LastIndexByte(text, '\n') + 1
		}
		sections[i].End = len(text)
		text = append(text, after...)
	}
	// A heading's section ends where the next of its rank starts.
	var next [7]int
	for i, section := range slices.Backward(sections) {
		if section.End > 0 && !isEntry[i] {
			sections[i].End = len(withoutBlankLines(text[:cmp.Or(next[section.Level], len(text))]))
		}
		for level := section.Level; level < len(next); level++ {
			next[level] = cmp.Or(section.Start, next[level])
		}
	}
	return string(text), slices.DeleteFunc(sections, func(s Section) bool { return s.End == 0 })
}

// withoutBlankLines drops the lines at the end of a text that have only a margin.
func withoutBlankLines(text []byte) []byte {
	end := len(bytes.TrimRight(text, " >\n"))
	line, _, _ := bytes.Cut(text[end:], []byte("\n"))
	return text[:end+len(line)]
}

// endHeading keeps a heading's last word from being read as its closing hashes.
func endHeading(text []byte) []byte {
	text = bytes.TrimRight(text, " ")
	if words := bytes.TrimRight(text, "#"); len(words) < len(text) && bytes.HasSuffix(words, []byte(" ")) {
		return slices.Insert(text, len(words), '\\')
	}
	return text
}

// Section is a heading or an API entry. Both are headings in the Markdown.
type Section struct {
	Title      string
	Anchor     string // works as Options.Fragment
	Level      int    // 1 to 6
	Start, End int    // Markdown[Start:End] is the section, with its subsections
}
