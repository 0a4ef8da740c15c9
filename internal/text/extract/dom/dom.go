// Package dom holds what every stage of extraction needs to query and edit a tree of HTML.
package dom

import (
	"slices"
	"strings"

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

// FirstAttr is the first of these attributes that is not empty.
func FirstAttr(n *html.Node, keys ...string) string {
	for _, key := range keys {
		if value := Attr(n, key); value != "" {
			return value
		}
	}
	return ""
}

// HasAttr reports whether n has an attribute, even an empty one.
func HasAttr(n *html.Node, key string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
}

// SetAttr adds an attribute or replaces its value.
func SetAttr(n *html.Node, key, value string) {
	RemoveAttr(n, key)
	n.Attr = append(n.Attr, html.Attribute{Key: key, Val: value})
}

// RemoveAttr removes an attribute, if n has it.
func RemoveAttr(n *html.Node, key string) {
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
}

// Reset gives n another tag, and removes all its attributes but its anchor.
func Reset(n *html.Node, tag atom.Atom) {
	n.Attr = []html.Attribute{{Key: "id", Val: AnchorOf(n)}}
	Rename(n, tag)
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

// WrapChildren moves n's children into a new element, which becomes its only child and is returned.
func WrapChildren(n *html.Node, tag atom.Atom) *html.Node {
	n.AppendChild(Element(tag, slices.Collect(n.ChildNodes())...))
	return n.LastChild
}

// Empty removes all that n holds.
func Empty(n *html.Node) { n.FirstChild, n.LastChild = nil, nil }

// SetText replaces all that n holds.
func SetText(n *html.Node, text string) {
	Empty(n)
	n.AppendChild(TextNode(text))
}

// Prepend makes child the first of n's children.
func Prepend(n, child *html.Node) { n.InsertBefore(child, n.FirstChild) }

// Enclose puts text before and after all that n holds.
func Enclose(n *html.Node, before, after string) {
	Prepend(n, TextNode(before))
	n.AppendChild(TextNode(after))
}

// Label makes a paragraph in bold.
func Label(text string) *html.Node { return Element(atom.P, Element(atom.Strong, TextNode(text))) }

// Gather moves nodes into a new root, each as a block of its own.
func Gather(nodes []*html.Node) *html.Node {
	root := Element(atom.Div)
	for _, n := range nodes {
		root.AppendChild(Element(atom.Div, n))
	}
	return root
}

// IsHidden reports whether the markup itself hides n, other than until it is searched for.
func IsHidden(n *html.Node) bool {
	return HasAttr(n, "hidden") && Attr(n, "hidden") != "until-found" ||
		strings.HasPrefix(Style(n, "display"), "none") || strings.HasPrefix(Style(n, "visibility"), "hidden")
}

// Style is the value that n's style attribute gives a property, in lower case. The last declaration counts.
func Style(n *html.Node, property string) (value string) {
	style := Attr(n, "style")
	if style == "" {
		return ""
	}
	for declaration := range strings.SplitSeq(style, ";") {
		if name, given, _ := strings.Cut(declaration, ":"); strings.EqualFold(strings.TrimSpace(name), property) {
			value = strings.ToLower(strings.TrimSpace(given))
		}
	}
	return value
}

// ForScreenReaders selects text that is hidden from everything but a screen reader.
const ForScreenReaders = ".sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text, .screen-reader-only, " +
	".u-srOnly, .show-for-sr"

// Embolden makes n a paragraph in bold, unless it has a structure of its own.
func Embolden(n *html.Node) {
	Rename(n, atom.Div)
	if HasText(n) && !Has(n, IsBlock) {
		WrapChildren(n, atom.Strong)
	}
}
