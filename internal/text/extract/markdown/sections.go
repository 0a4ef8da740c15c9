package markdown

import (
	"bytes"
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

// isSignature reports whether a term is code, which reads best without its links and emphasis.
func isSignature(dt *html.Node) bool {
	return dom.HasClass(dt, "sig") || dom.Find(dt, func(n *html.Node) bool { return dom.HasClass(n, "descname", "sig-name") }) != nil
}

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
		dom.Walk(n, func(c *html.Node) bool { // a cell has no room for a heading
			if dom.IsHeading(c) || c.DataAtom == atom.Dt {
				dom.Embolden(c)
			}
			return true
		})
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
	parts := dom.Outermost(dl, func(n *html.Node) bool { return n.DataAtom != atom.Div || dom.Find(n, dom.Is(atom.Dt, atom.Dd)) == nil })
	for i, n := range parts {
		switch {
		case dom.IsEntry(n):
			o.level = min(max(outer, 1)+1, 6)
			dom.Rename(n, []atom.Atom{atom.H2, atom.H3, atom.H4, atom.H5, atom.H6}[o.level-2])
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
func locateSections(marked []byte, sections []Section) (string, []Section) {
	text := make([]byte, 0, len(marked))
	started := make([]bool, len(sections))
	for {
		before, rest, found := bytes.Cut(marked, []byte(markOpen))
		text = append(text, before...)
		if !found {
			break
		}
		number, after, _ := bytes.Cut(rest, []byte(markShut))
		marked = after
		if i, _ := strconv.Atoi(string(number)); started[i] {
			text = dropMarkLine(text)
			sections[i].End = len(text)
		} else {
			text = endHeading(text)
			sections[i].Start, started[i] = bytes.LastIndexByte(text, '\n')+1, true
		}
	}
	markdown := string(text)
	return markdown, closeSections(markdown, sections, started)
}

// dropMarkLine takes back the line that an end mark stood on, and the blank one before it.
func dropMarkLine(text []byte) []byte {
	for {
		end := bytes.LastIndexByte(text, '\n')
		if end < 0 || len(bytes.Trim(text[end+1:], " >")) > 0 {
			return text
		}
		text = text[:end]
	}
}

// endHeading keeps a heading's last word from being read as its closing hashes.
func endHeading(text []byte) []byte {
	text = bytes.TrimRight(text, " ")
	if words := bytes.TrimRight(text, "#"); len(words) < len(text) && bytes.HasSuffix(words, []byte(" ")) {
		return slices.Insert(text, len(words), '\\')
	}
	return text
}

// closeSections ends each heading's section where the next of its rank starts.
func closeSections(text string, all []Section, started []bool) []Section {
	sections := make([]Section, 0, len(all))
	var open []int
	closeFrom := func(level, end int) {
		for len(open) > 0 && sections[open[len(open)-1]].Level >= level {
			sections[open[len(open)-1]].End = len(strings.TrimRight(text[:end], " \n"))
			open = open[:len(open)-1]
		}
	}
	for i, section := range all {
		if !started[i] {
			continue
		}
		closeFrom(section.Level, section.Start)
		if section.End == 0 {
			open = append(open, len(sections))
		}
		sections = append(sections, section)
	}
	closeFrom(0, len(text))
	return sections
}

// Section is a heading or an API entry. Both are headings in the Markdown.
type Section struct {
	Title      string
	Anchor     string // works as Options.Fragment
	Level      int    // 1 to 6
	Start, End int    // Markdown[Start:End] is the section, with its subsections
}
