// Package dom holds what every stage of extraction needs to query and edit a tree of HTML.
package dom

import (
	"cmp"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Attr is the value of an attribute, or "".
func Attr(n *html.Node, key string) string {
	for i := range n.Attr {
		if n.Attr[i].Key == key {
			return n.Attr[i].Val
		}
	}
	return ""
}

// HasAttr reports whether n has an attribute, even an empty one.
func HasAttr(n *html.Node, key string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
}

// FirstAttr is the first of these attributes that is not empty.
func FirstAttr(n *html.Node, keys ...string) string {
	for _, key := range keys {
		if value := Attr(n, key); value != "" {
			return value
		}
	}
	return ""
}

// SetAttr adds an attribute or replaces its value.
func SetAttr(n *html.Node, key, value string) {
	for i := range n.Attr {
		if n.Attr[i].Key == key {
			n.Attr[i].Val = value
			return
		}
	}
	n.Attr = append(n.Attr, html.Attribute{Key: key, Val: value})
}

// HasClass reports whether n has any of these classes.
func HasClass(n *html.Node, names ...string) bool {
	for class := range strings.FieldsSeq(Attr(n, "class")) {
		if slices.Contains(names, class) {
			return true
		}
	}
	return false
}

// Is makes a test for elements of these kinds.
func Is(tags ...atom.Atom) func(*html.Node) bool {
	return func(n *html.Node) bool { return slices.Contains(tags, n.DataAtom) }
}

// HeadingLevel is 1 to 6 for a heading and 0 for anything else.
func HeadingLevel(n *html.Node) int {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return int(n.Data[1] - '0')
	}
	return 0
}

// IsHeading reports whether n is <h1> to <h6>.
func IsHeading(n *html.Node) bool { return HeadingLevel(n) > 0 }

// IsBlock reports whether a browser starts a new line for n.
func IsBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Caption, atom.Center,
		atom.Dd, atom.Details, atom.Dialog, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption,
		atom.Figure, atom.Footer, atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6,
		atom.Header, atom.Hgroup, atom.Hr, atom.Html, atom.Legend, atom.Li, atom.Main, atom.Menu, atom.Nav,
		atom.Ol, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table, atom.Tbody, atom.Td, atom.Tfoot,
		atom.Th, atom.Thead, atom.Tr, atom.Ul:
		return true
	}
	return false
}

// Walk visits the elements below n in page order, entering those for which visit is true.
func Walk(n *html.Node, visit func(*html.Node) bool) {
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		if c.Type == html.ElementNode && visit(c) {
			Walk(c, visit)
		}
	}
}

// Find returns the first element below n that matches, or nil.
func Find(n *html.Node, match func(*html.Node) bool) *html.Node {
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		if c.Type != html.ElementNode {
			continue
		}
		if match(c) {
			return c
		}
		if found := Find(c, match); found != nil {
			return found
		}
	}
	return nil
}

// FindFrom is find, but n itself may be the match.
func FindFrom(n *html.Node, match func(*html.Node) bool) *html.Node {
	if n.Type == html.ElementNode && match(n) {
		return n
	}
	return Find(n, match)
}

// Outermost returns the matches below n that are not inside another match.
func Outermost(n *html.Node, match func(*html.Node) bool) (found []*html.Node) {
	Walk(n, func(c *html.Node) bool {
		if !match(c) {
			return true
		}
		found = append(found, c)
		return false
	})
	return found
}

// Closest returns n or its nearest ancestor that matches, or nil.
func Closest(n *html.Node, match func(*html.Node) bool) *html.Node {
	for n != nil && !match(n) {
		n = n.Parent
	}
	return n
}

// Children returns n's child elements.
func Children(n *html.Node) []*html.Node {
	return Outermost(n, func(*html.Node) bool { return true })
}

// Element makes an element, and moves content into it.
func Element(tag atom.Atom, content ...*html.Node) *html.Node {
	n := &html.Node{Type: html.ElementNode, DataAtom: tag, Data: tag.String()}
	for _, c := range content {
		Remove(c)
		n.AppendChild(c)
	}
	return n
}

// TextNode makes a run of text.
func TextNode(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }

// Rename changes the tag of an element.
func Rename(n *html.Node, tag atom.Atom) { n.DataAtom, n.Data = tag, tag.String() }

// Remove takes n out of its tree, if it is in one.
func Remove(n *html.Node) {
	if n.Parent != nil {
		n.Parent.RemoveChild(n)
	}
}

// Unwrap puts n's children in its place.
func Unwrap(n *html.Node) {
	for c := n.FirstChild; c != nil; c = n.FirstChild {
		n.RemoveChild(c)
		n.Parent.InsertBefore(c, n)
	}
	Remove(n)
}

// WrapChildren moves n's children into wrapper, which becomes its only child.
func WrapChildren(n, wrapper *html.Node) {
	for c := n.FirstChild; c != nil; c = n.FirstChild {
		n.RemoveChild(c)
		wrapper.AppendChild(c)
	}
	n.AppendChild(wrapper)
}

// SetText replaces all that n holds.
func SetText(n *html.Node, text string) {
	n.FirstChild, n.LastChild = nil, nil
	n.AppendChild(TextNode(text))
}

// Gather moves nodes into a new root, each as a block of its own.
func Gather(nodes []*html.Node) *html.Node {
	root := Element(atom.Div)
	for _, n := range nodes {
		root.AppendChild(Element(atom.Div, n))
	}
	return root
}

// Depth counts the ancestors of n.
func Depth(n *html.Node) (levels int) {
	for range n.Ancestors() {
		levels++
	}
	return levels
}

// NextElement is the sibling element after n, or nil.
func NextElement(n *html.Node) *html.Node {
	for n = n.NextSibling; n != nil && n.Type != html.ElementNode; {
		n = n.NextSibling
	}
	return n
}

// PreviousElement is the sibling element before n, or nil.
func PreviousElement(n *html.Node) *html.Node {
	for n = n.PrevSibling; n != nil && n.Type != html.ElementNode; {
		n = n.PrevSibling
	}
	return n
}

// MaxDepth is the HTML parser's limit on open elements.
const MaxDepth = 512

// IsHidden reports whether the markup itself hides n, other than until it is searched for.
func IsHidden(n *html.Node) bool {
	for _, a := range n.Attr {
		if a.Key == "hidden" && a.Val != "until-found" || a.Key == "style" && hides(a.Val) {
			return true
		}
	}
	return false
}

// hides reads a style attribute, in which a later declaration overrides an earlier one.
func hides(style string) bool {
	var undisplayed, invisible bool
	for declaration := range strings.SplitSeq(strings.ToLower(style), ";") {
		property, value, _ := strings.Cut(declaration, ":")
		switch strings.TrimSpace(property) {
		case "display":
			undisplayed = strings.HasPrefix(strings.TrimSpace(value), "none")
		case "visibility":
			invisible = strings.HasPrefix(strings.TrimSpace(value), "hidden")
		}
	}
	return undisplayed || invisible
}

// ScreenReaderClasses hide text from everything but a screen reader.
var ScreenReaderClasses = []string{"sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only", "u-srOnly", "show-for-sr"}

// Embolden makes n a paragraph in bold, unless it has a structure of its own.
func Embolden(n *html.Node) {
	Rename(n, atom.Div)
	if HasText(n) && Find(n, IsBlock) == nil {
		WrapChildren(n, Element(atom.Strong))
	}
}

// Matcher compiles a selector from one of this package's tables. An empty one matches nothing.
func Matcher(selector string) func(*html.Node) bool {
	return cascadia.MustCompile(cmp.Or(selector, ":not(*)"))
}
