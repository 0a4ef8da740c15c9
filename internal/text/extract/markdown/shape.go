package markdown

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// shape reduces a tree to the elements that Markdown can say.
func shape(root *html.Node, urls *dom.Resolver) {
	shaper{urls: urls}.children(root)
}

// maxMargins is how deep lists and quotes nest in the Markdown. Each level adds to every line inside it.
const maxMargins = 20

// shaper carries what the elements around a node mean for it.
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
		return
	case atom.Br, atom.Hr, atom.Math:
		return
	case atom.Img:
		s.image(n)
		return
	case atom.Embed:
		dom.SetText(n, dom.Attr(n, "title"))
		dom.SetAttr(n, "href", dom.Attr(n, "src"))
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
		if dom.Find(n, dom.Is(atom.Pre)) == nil {
			s.inlineCode(n)
			return
		}
	case atom.Table:
		if dom.IsLayoutTable(n) {
			dissolveTable(n)
		}
	case atom.Dt:
		if dom.IsEntry(n) && isSignature(n) {
			dom.SetText(n, dom.TextOf(n))
			dom.WrapChildren(n, dom.Element(atom.Code))
		}
	}
	inner := s
	inner.inLine = s.inLine || dom.IsHeading(n) || n.DataAtom == atom.Dt
	if dom.Is(atom.Ul, atom.Ol, atom.Blockquote)(n) {
		inner.margins++
	}
	if inner.margins > maxMargins && dom.Is(atom.Ul, atom.Ol, atom.Li, atom.Blockquote)(n) {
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
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Blockquote, atom.Li, atom.Ul, atom.Ol,
		atom.Dl, atom.Dd, atom.Dt, atom.Table, atom.Caption, atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Th, atom.Td:
	case atom.A:
		s.link(n)
	case atom.B, atom.Strong, atom.I, atom.Em, atom.Del, atom.S, atom.Strike:
		isOnlyCode := n.FirstChild != nil && n.FirstChild == n.LastChild && n.FirstChild.DataAtom == atom.Code
		isIdle := s.inLine && dom.Is(atom.B, atom.Strong)(n) || isOnlyCode && dom.Is(atom.B, atom.Strong, atom.I, atom.Em)(n)
		if isIdle || !dom.HasText(n) || dom.Find(n, dom.IsBlock) != nil {
			dom.Unwrap(n)
		} else if n.DataAtom == atom.S || n.DataAtom == atom.Strike {
			dom.Rename(n, atom.Del)
		}
	case atom.Q:
		n.InsertBefore(dom.TextNode("“"), n.FirstChild)
		n.AppendChild(dom.TextNode("”"))
		dom.Unwrap(n)
	case atom.Summary, atom.Legend:
		dom.Embolden(n)
	case atom.Input:
		if dom.Attr(n, "type") == "checkbox" && dom.HasAttr(n, "disabled") { // a task list
			dom.SetText(n, "[ ] ")
			if dom.HasAttr(n, "checked") {
				dom.SetText(n, "[x] ")
			}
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
	differ := dom.Attr(left, "class") != dom.Attr(right, "class")
	isLabel := dom.Is(atom.Span, atom.A, atom.Button, atom.Label, atom.Time, atom.Small, 0)
	if right.Type != html.ElementNode || !isLabel(left) || !isLabel(right) {
		return false
	}
	for left.LastChild != nil {
		left = left.LastChild
	}
	for right.FirstChild != nil {
		right = right.FirstChild
	}
	if left.Type != html.TextNode || right.Type != html.TextNode || len(left.Data) < 2 {
		return false
	}
	end, start := dom.LastRune(left.Data), dom.FirstRune(right.Data)
	if inHeading {
		areWords := len(left.Data) > 2 && len(right.Data) > 2
		return differ && areWords && dom.IsWordRune(end) && dom.IsWordRune(start) && end < unicode.MaxASCII
	}
	return (dom.IsWordRune(end) || end == ':') && (unicode.IsUpper(start) || unicode.IsDigit(start) || start == '$')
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
		dom.WrapChildren(n, dom.Element(atom.Code))
		s.link(n)
	}
}

func (s shaper) image(img *html.Node) {
	source, alt := dom.ImageSource(img, s.urls), dom.OneLine(dom.Attr(img, "alt"))
	switch {
	case dom.HasClass(img, "emoji", "smilie", "wp-smiley"):
		img.AppendChild(dom.TextNode(alt))
		dom.Unwrap(img)
	case source == "" || dom.Attr(img, "width") == "1" || dom.Attr(img, "width") == "0":
		dom.Remove(img)
	default:
		img.Attr = []html.Attribute{{Key: "src", Val: source}, {Key: "alt", Val: alt}}
	}
}

// link resolves a link. One that holds blocks, as a card does, moves onto its heading or first line.
func (s shaper) link(a *html.Node) {
	target := s.urls.Target(dom.Attr(a, "href"))
	if target == "" || dom.Find(a, dom.Is(atom.A)) != nil {
		dom.Unwrap(a)
		return
	}
	dom.SetAttr(a, "href", target)
	if dom.Find(a, dom.IsBlock) == nil {
		return
	}
	line := dom.Find(a, dom.IsHeading)
	if line == nil {
		line = dom.Find(a, func(n *html.Node) bool {
			return dom.IsBlock(n) && n.DataAtom != atom.Pre && dom.HasText(n) && dom.Find(n, dom.IsBlock) == nil
		})
	}
	if line == nil {
		for _, block := range dom.Outermost(a, dom.IsBlock) {
			if !dom.HasText(block) {
				dom.Remove(block)
			}
		}
		if dom.Find(a, dom.IsBlock) == nil {
			return
		}
	} else {
		moved := dom.Element(atom.A)
		moved.Attr = a.Attr
		dom.WrapChildren(line, moved)
	}
	dom.Unwrap(a)
}
