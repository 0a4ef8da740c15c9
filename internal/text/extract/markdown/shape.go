package markdown

import (
	"cmp"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// maxMargins is how deep lists and quotes nest in the Markdown. Each level adds to every line inside it.
const maxMargins = 20

// shaper reduces a tree to the elements that Markdown can say. It carries what the elements around a node mean for it.
type shaper struct {
	urls    *dom.Resolver
	inLine  bool // in a heading or a term, which must stay on one line
	margins int  // the lists and quotes around it
}

func (s shaper) children(n *html.Node) {
	var next *html.Node
	for c := n.FirstChild; c != nil; c = next {
		next = c.NextSibling
		switch {
		case c.Type == html.TextNode:
			c.Data = dom.Printable(c.Data)
		case dom.IsUnseen(c):
			dom.Remove(c)
		default:
			if next != nil && standApart(c, next, s.inLine) {
				n.InsertBefore(dom.TextNode(" "), next)
			}
			s.element(c)
		}
	}
}

func (s shaper) element(n *html.Node) {
	switch n.DataAtom {
	case atom.Pre:
		if !dom.HasText(n) {
			dom.Remove(n)
		} else if s.inLine {
			s.inlineCode(n)
		}
		dom.SetAttr(n, "class", "language-"+dom.Attr(n, "lang"))
		return
	case atom.Br, atom.Hr, atom.Math:
		return
	case atom.Img:
		s.image(n)
		return
	case atom.Embed:
		dom.SetText(n, dom.Attr(n, "title"))
		dom.Rename(n, atom.A)
		if s.urls.Target(dom.Attr(n, "href")) == "" {
			dom.Remove(n)
			return
		}
	case atom.Sup, atom.Sub:
		if script := dom.ScriptText(n); script != "" {
			dom.SetText(n, script)
		}
	case atom.Ol:
		labelItems(n)
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		if !dom.Has(n, "pre") {
			s.inlineCode(n)
			return
		}
	case atom.Table:
		if dom.IsLayoutTable(n) {
			dissolveTable(n)
		}
	case atom.Dt:
		if dom.IsEntry(n) && dom.Holds(n, ".sig, .descname, .sig-name") { // code reads best without its links and emphasis
			dom.SetText(n, dom.TextOf(n))
			dom.WrapChildren(n, atom.Code)
		}
	}
	inner := s
	inner.inLine = s.inLine || dom.OpensSection(n)
	if n.Data == "ul" || n.Data == "ol" || n.Data == "blockquote" {
		inner.margins++
	}
	if inner.margins > maxMargins && dom.Is(n, "ul, ol, li, blockquote") {
		dom.Rename(n, atom.Div)
	}
	inner.children(n)
	s.simplify(n)
}

// simplify turns an element, whose children are in shape, into one that the renderer knows.
func (s shaper) simplify(n *html.Node) {
	if s.inLine && dom.IsBlock(n) {
		n.AppendChild(dom.TextNode(" "))
		dom.Unwrap(n)
		return
	}
	switch n.Data {
	case "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "li", "ul", "ol", "dl", "dd", "dt",
		"table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td":
	case "a":
		s.link(n)
	case "b", "strong", "i", "em", "del", "s", "strike":
		isStruck := dom.Is(n, "del, s, strike")
		isOnlyCode := n.FirstChild == n.LastChild && dom.Is(n.FirstChild, "code")
		if s.inLine && dom.Is(n, "b, strong") || isOnlyCode && !isStruck || !dom.HasText(n) || dom.Has(n, dom.IsBlock) {
			dom.Unwrap(n)
		} else if isStruck {
			dom.Rename(n, atom.Del)
		}
	case "q":
		dom.Enclose(n, "“", "”")
		dom.Unwrap(n)
	case "summary", "legend":
		dom.Embolden(n)
	case "input":
		if dom.Is(n, "[type=checkbox][disabled][checked]") { // a task list
			dom.SetText(n, "[x] ")
		} else if dom.Is(n, "[type=checkbox][disabled]") {
			dom.SetText(n, "[ ] ")
		}
		dom.Unwrap(n)
	default:
		if dom.IsBlock(n) {
			dom.Rename(n, atom.Div)
		} else {
			dom.Unwrap(n)
		}
	}
}

// standApart reports whether two touching elements are separate labels that a style sheet holds apart.
// In running text only a capital or a figure shows it, since editors split words between spans.
func standApart(left, right *html.Node, inHeading bool) bool {
	isLabel := func(n *html.Node) bool { return n.DataAtom == 0 || dom.Is(n, "span, a, button, label, time, small") }
	if right.Type != html.ElementNode || !isLabel(left) || !isLabel(right) {
		return false
	}
	before, after := dom.EdgeText(left, false), dom.EdgeText(right, true)
	end, start := dom.LastRune(before), dom.FirstRune(after)
	if inHeading {
		areWords := len(before) > 2 && len(after) > 2 && dom.IsWordRune(end) && dom.IsWordRune(start)
		return areWords && end < unicode.MaxASCII && dom.Attr(left, "class") != dom.Attr(right, "class")
	}
	endsLabel := len(before) > 1 && (dom.IsWordRune(end) || end == ':')
	return endsLabel && (unicode.IsUpper(start) || unicode.IsDigit(start) || start == '$')
}

// inlineCode flattens code to its text. A link that is all of it moves outside, where Markdown can say it.
func (s shaper) inlineCode(n *html.Node) {
	var text strings.Builder
	dom.WriteText(&text, n)
	only := n.FirstChild
	dom.SetText(n, dom.Printable(text.String()))
	dom.Rename(n, atom.Code)
	switch {
	case !dom.HasText(n):
		dom.Unwrap(n)
	case only.NextSibling == nil && only.DataAtom == atom.A:
		dom.Rename(n, atom.A)
		n.Attr = only.Attr
		dom.WrapChildren(n, atom.Code)
		s.link(n)
	}
}

func (s shaper) image(img *html.Node) {
	source := dom.ImageSource(img, s.urls)
	switch {
	case dom.Is(img, ".emoji, .smilie, .wp-smiley"):
		dom.SetText(img, dom.OneLine(dom.Attr(img, "alt")))
		dom.Unwrap(img)
	case source == "" || dom.Is(img, "[width='0'], [width='1']"):
		dom.Remove(img)
	default:
		dom.SetAttr(img, "src", source)
	}
}

// link resolves a link. One that holds blocks, as a card does, moves onto its heading or first line.
func (s shaper) link(a *html.Node) {
	target := s.urls.Target(dom.Attr(a, "href"))
	if target == "" || dom.Has(a, "a") {
		dom.Unwrap(a)
		return
	}
	dom.SetAttr(a, "href", target)
	line := cmp.Or(dom.Find(a, dom.IsHeading), dom.Find(a, func(n *html.Node) bool {
		return dom.IsBlock(n) && n.DataAtom != atom.Pre && dom.HasText(n) && !dom.Has(n, dom.IsBlock)
	}))
	if line != nil {
		dom.WrapChildren(line, atom.A).Attr = a.Attr
	}
	for _, block := range dom.Outermost(a, dom.IsBlock) {
		if line == nil && !dom.HasText(block) {
			dom.Remove(block)
		}
	}
	if dom.Has(a, dom.IsBlock) {
		dom.Unwrap(a)
	}
}
