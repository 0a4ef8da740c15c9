package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// box is an element with its measurements.
type box struct {
	*html.Node
	parent, first, next *box
	opens               *box // the panel that a click on it would show
	role                role
	inner               role // those of the boxes in it
	fromID              role // those of its own that only its id suggests
	index, end          int  // it and its descendants are measuredPage.boxes[index:end]

	own   amount // the text that is in no block further in; only blocks have any
	total amount
	ends  byte // the last character of its own text

	code, headings, images int  // how many it holds, itself included
	kept                   int  // how much of all its text is to be kept
	keptOwn                bool // whether its own text is
	isAnswer               bool // it was folded away under its question
	isCopy                 bool // all that would be kept of it has been said
}

// amount is a length of text, and how much of it is of each kind.
type amount struct {
	text   int
	linked int // in links
	prose  int // outside links, in lines long enough to be sentences
}

func (a *amount) add(b amount) { a.text += b.text; a.linked += b.linked; a.prose += b.prose }

func (a amount) isMostlyLinks() bool { return a.linked*3 > a.text*2 }

// measuredPage is a page with a box for each element.
type measuredPage struct {
	root      *box
	boxes     []box           // in page order
	names     map[string]bool // every class and id on the page
	lineCount int             // boxes with text of their own

	classRoles map[string]role // by class attribute, since pages repeat a few of them many times
}

func measure(root *html.Node) *measuredPage {
	count := 1
	dom.Walk(root, func(*html.Node) bool { count++; return true })
	m := &measuredPage{boxes: make([]box, 0, count), names: map[string]bool{}, classRoles: map[string]role{}}
	m.root = m.add(root, nil, nil, false)
	return m
}

// add measures n. Its loose text belongs to line, the nearest block around it.
func (m *measuredPage) add(n *html.Node, parent, line *box, inLink bool) *box {
	m.boxes = append(m.boxes, box{Node: n, parent: parent, index: len(m.boxes)})
	b := &m.boxes[len(m.boxes)-1]
	b.role, b.fromID = m.roleOf(n)
	if line == nil || dom.IsBlock(n) || n.DataAtom == 0 && line.own.text == 0 && dom.Has(n, dom.IsBlock) {
		line = b
	}
	inLink = inLink || n.DataAtom == atom.A && dom.HasAttr(n, "href")
	link := &b.first
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		if c.Type == html.ElementNode {
			child := m.add(c, b, line, inLink)
			*link, link = child, &child.next
			b.total.add(child.total)
			b.inner |= child.role | child.inner
			b.code += child.code
			b.images += child.images
			b.headings += child.headings
		} else if size := dom.Length(c.Data); size > 0 {
			run := amount{text: size}
			if inLink {
				run.linked = size
			}
			b.total.add(run)
			line.own.add(run)
			if text := strings.TrimRight(c.Data, " \t\n\"')”’\u00A0"); text != "" {
				line.ends = text[len(text)-1]
			}
		}
	}
	if plain := b.own.text - b.own.linked; plain >= dom.MinProse || n.DataAtom == atom.Pre {
		b.own.prose = plain
		b.total.prose += plain
	}
	switch {
	case n.DataAtom == atom.Pre:
		b.code++
	case n.DataAtom == atom.Img:
		b.images++
	case dom.IsHeading(n):
		b.headings++
	}
	if b.own.text > 0 {
		m.lineCount++
	}
	b.role &^= b.implausibleRoles()
	b.unfold()
	b.end = len(m.boxes)
	return b
}

// implausibleRoles are those that a box of this size and make cannot have, whatever it is named.
func (b *box) implausibleRoles() (r role) {
	if b.total.prose > 600 && b.total.prose*10 > b.total.text*7 {
		r |= menu | filters | siteHeader
	}
	if b.has(footer|aside) && b.is("[class*=footnote], [role^=doc-endnote], [role^=doc-footnote]") {
		r |= footer | aside
	}
	if b.total.text > 600 {
		r |= breadcrumbs | control
	}
	if b.images > 8 && b.total.text > 600 && b.total.linked > 200 {
		r |= filters
	}
	return r
}

func (m *measuredPage) roleOf(n *html.Node) (all, fromID role) {
	if len(n.Attr) == 0 {
		return roleOfMarkup(n), 0
	}
	class := dom.Attr(n, "class")
	named, known := m.classRoles[class]
	if !known {
		for name := range strings.FieldsSeq(class) {
			named |= roleOfName(name)
			m.names[name] = true
		}
		if dom.Is(n, dom.ForScreenReaders) {
			named |= screenReader
		}
		m.classRoles[class] = named
	}
	if n.DataAtom == atom.Body || n.DataAtom == atom.Html {
		return 0, 0
	}
	named |= roleOfMarkup(n)
	if id := dom.Attr(n, "id"); id != "" && !isSectionName(n) {
		fromID = roleOfName(id) &^ named
		m.names[id] = true
	}
	return named | fromID, fromID
}

// isSectionName reports whether an id only repeats a heading, as in a chapter on "Comments".
func isSectionName(n *html.Node) bool {
	if dom.OpensSection(n) {
		return true
	}
	if dom.Attr(n, "class") != "" {
		return dom.Is(n, "[class=section], .sect1, .sect2, .sect3, .sect4, [class^=refsect], .refentry, .chapter, [class^=table]")
	}
	isTitled := func(n *html.Node) bool {
		if !dom.Is(n, "div, section") {
			return false
		}
		first := dom.Find(n, "*")
		return first != nil && dom.IsHeading(first) && dom.Slug(dom.TextOf(first)) == dom.Attr(n, "id")
	}
	return dom.Is(n, "section:not(#comments)") && dom.Has(n, dom.IsHeading) ||
		isTitled(n) && (isTitled(dom.PreviousElement(n)) || isTitled(dom.NextElement(n)))
}

func (b *box) is(css string) bool { return b != nil && dom.Is(b.Node, css) }

func (b *box) has(r role) bool { return b.role&r != 0 }

func (b *box) holds(other *box) bool {
	return other != nil && b.index <= other.index && other.index < b.end
}

// sweep removes the outermost boxes below b that match.
func (b *box) sweep(match func(*box) bool) {
	for c := b.first; c != nil; c = c.next {
		if match(c) {
			dom.Remove(c.Node)
		} else {
			c.sweep(match)
		}
	}
}
