package extract

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// shape reduces a tree to the elements that Markdown can say.
func shape(root *html.Node, urls *resolver) {
	shaper{urls: urls}.children(root)
}

// maxMargins is how deep lists and quotes nest in the Markdown. Each level adds to every line inside it.
const maxMargins = 20

// shaper carries what the elements around a node mean for it.
type shaper struct {
	urls    *resolver
	inLine  bool // in a heading or a term, which must stay on one line
	margins int  // the lists and quotes around it
}

func (s shaper) children(n *html.Node) {
	var next *html.Node
	for c := n.FirstChild; c != nil; c = next {
		next = c.NextSibling
		switch {
		case c.Type == html.TextNode:
			c.Data = printable(c.Data)
		case isUnseen(c):
			remove(c)
		default:
			if next != nil && standApart(c, next, s.inLine) {
				n.InsertBefore(textNode(" "), next)
			}
			s.element(c)
		}
	}
}

func (s shaper) element(n *html.Node) {
	switch n.DataAtom {
	case atom.Pre:
		if !hasText(n) {
			remove(n)
		} else if s.inLine {
			s.inlineCode(n)
		}
		return
	case atom.Br, atom.Hr, atom.Math:
		return
	case atom.Img:
		s.image(n)
		return
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		if find(n, is(atom.Pre)) == nil {
			s.inlineCode(n)
			return
		}
	case atom.Table:
		if isLayoutTable(n) {
			dissolveTable(n)
		}
	case atom.Dt:
		if isEntry(n) && isSignature(n) {
			setText(n, textOf(n))
			wrapChildren(n, element(atom.Code))
		}
	}
	inner := s
	inner.inLine = s.inLine || isHeading(n) || n.DataAtom == atom.Dt
	if is(atom.Ul, atom.Ol, atom.Blockquote)(n) {
		inner.margins++
	}
	if inner.margins > maxMargins && is(atom.Ul, atom.Ol, atom.Li, atom.Blockquote)(n) {
		rename(n, atom.Div)
	}
	inner.children(n)
	s.simplify(n)
}

// simplify turns an element, whose children are in shape, into one that the renderer knows.
func (s shaper) simplify(n *html.Node) {
	if s.inLine && isBlock(n) {
		n.AppendChild(textNode(" "))
		unwrap(n)
		return
	}
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Blockquote, atom.Li, atom.Ul, atom.Ol,
		atom.Dl, atom.Dd, atom.Dt, atom.Table, atom.Caption, atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Th, atom.Td:
	case atom.A:
		s.link(n)
	case atom.B, atom.Strong, atom.I, atom.Em, atom.Del, atom.S, atom.Strike:
		isOnlyCode := n.FirstChild != nil && n.FirstChild == n.LastChild && n.FirstChild.DataAtom == atom.Code
		isIdle := s.inLine && is(atom.B, atom.Strong)(n) || isOnlyCode && is(atom.B, atom.Strong, atom.I, atom.Em)(n)
		if isIdle || !hasText(n) || find(n, isBlock) != nil {
			unwrap(n)
		} else if n.DataAtom == atom.S || n.DataAtom == atom.Strike {
			rename(n, atom.Del)
		}
	case atom.Sup:
		if text := textOf(n); isExponent(n, text) {
			setText(n, "^"+text)
		}
		unwrap(n)
	case atom.Q:
		n.InsertBefore(textNode("“"), n.FirstChild)
		n.AppendChild(textNode("”"))
		unwrap(n)
	case atom.Summary, atom.Legend:
		embolden(n)
	case atom.Input:
		if attr(n, "type") == "checkbox" && hasAttr(n, "disabled") { // a task list
			setText(n, "[ ] ")
			if hasAttr(n, "checked") {
				setText(n, "[x] ")
			}
		}
		unwrap(n)
	default:
		if isBlock(n) {
			rename(n, atom.Div)
		} else {
			unwrap(n)
		}
	}
}

// embolden makes n a paragraph in bold, unless it has a structure of its own.
func embolden(n *html.Node) {
	rename(n, atom.Div)
	if hasText(n) && find(n, isBlock) == nil {
		wrapChildren(n, element(atom.Strong))
	}
}

// isExponent tells 2<sup>10</sup>, which must not become 210, from 1<sup>st</sup> and a footnote's link.
func isExponent(sup *html.Node, text string) bool {
	return find(sup, is(atom.A)) == nil && text != "" && len(text) < 12 &&
		(strings.ContainsFunc(text, unicode.IsDigit) && text[0] != '[' || len(text) == 1 && hasWord(text))
}

// standApart reports whether two touching elements are separate labels that a style sheet holds apart.
// In running text only a capital or a figure shows it, since editors split words between spans.
func standApart(left, right *html.Node, inHeading bool) bool {
	differ := attr(left, "class") != attr(right, "class")
	isLabel := is(atom.Span, atom.A, atom.Button, atom.Label, atom.Time, atom.Small, 0)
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
	end, start := lastRune(left.Data), firstRune(right.Data)
	if inHeading {
		return differ && len(left.Data) > 2 && len(right.Data) > 2 && isWordRune(end) && isWordRune(start) && end < unicode.MaxASCII
	}
	return (isWordRune(end) || end == ':') && (unicode.IsUpper(start) || unicode.IsDigit(start) || start == '$')
}

// inlineCode flattens code to its text. A link that is all of it moves outside, where Markdown can say it.
func (s shaper) inlineCode(n *html.Node) {
	var text strings.Builder
	writeText(&text, n)
	only := n.FirstChild
	setText(n, printable(text.String()))
	rename(n, atom.Code)
	switch {
	case !hasText(n):
		unwrap(n)
	case only.NextSibling == nil && only.DataAtom == atom.A:
		rename(n, atom.A)
		n.Attr = only.Attr
		wrapChildren(n, element(atom.Code))
		s.link(n)
	}
}

func (s shaper) image(img *html.Node) {
	source, alt := imageSource(img, s.urls), oneLine(attr(img, "alt"))
	switch {
	case hasClass(img, "emoji", "smilie", "wp-smiley"):
		img.AppendChild(textNode(alt))
		unwrap(img)
	case source == "" || attr(img, "width") == "1" || attr(img, "width") == "0":
		remove(img)
	default:
		img.Attr = []html.Attribute{{Key: "src", Val: source}, {Key: "alt", Val: alt}}
	}
}

// link resolves a link. One that holds blocks, as a card does, moves onto its heading or first line.
func (s shaper) link(a *html.Node) {
	target := s.urls.target(attr(a, "href"))
	if target == "" || find(a, is(atom.A)) != nil {
		unwrap(a)
		return
	}
	setAttr(a, "href", target)
	if find(a, isBlock) == nil {
		return
	}
	line := find(a, isHeading)
	if line == nil {
		line = find(a, func(n *html.Node) bool {
			return isBlock(n) && n.DataAtom != atom.Pre && hasText(n) && find(n, isBlock) == nil
		})
	}
	if line == nil {
		for _, block := range outermost(a, isBlock) {
			if !hasText(block) {
				remove(block)
			}
		}
		if find(a, isBlock) == nil {
			return
		}
	} else {
		moved := element(atom.A)
		moved.Attr = a.Attr
		wrapChildren(line, moved)
	}
	unwrap(a)
}
