// Package clean parses a page, and rewrites the markup that exists for scripts
// and style sheets into plain HTML that says the same. It makes no judgment of
// what is content.
package clean

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// Page cleans a tree in place.
func Page(root *html.Node) {
	var c cleaner
	c.children(root)
	if c.typesetsMath {
		markBareMath(root)
	}
	labelTabs(c.tabLists)
}

type cleaner struct {
	tabLists     []*html.Node
	typesetsMath bool // a script looks for TeX in the text
}

func (c *cleaner) children(n *html.Node) {
	var next *html.Node
	for child := n.FirstChild; child != nil; child = next {
		next = child.NextSibling
		if child.Type != html.TextNode {
			c.element(child)
		}
	}
}

func (c *cleaner) element(n *html.Node) {
	class := dom.Attr(n, "class")
	if n.DataAtom == atom.Head || n.DataAtom == atom.Script {
		c.typesetsMath = c.typesetsMath || dom.FindFrom(n, loadsTypesetter) != nil
	}
	switch {
	case rewriteMath(n, class):
		return
	case n.DataAtom == atom.Template && dom.HasAttr(n, "shadowrootmode"):
		dom.Rename(n, atom.Div)
	case isEmbed(n):
		if !keepEmbed(n) {
			dom.Remove(n)
		}
		return
	case n.DataAtom == atom.Table && isCodeRows(n):
		joinCodeRows(n)
		for _, part := range dom.Children(n) {
			if part.DataAtom != atom.Pre {
				c.children(part)
			}
		}
		return
	case dom.IsUnseen(n), isCopyButton(n, class), n.DataAtom == atom.Noscript && !IsFallbackContent(n):
		dom.Remove(n)
		return
	case n.DataAtom == atom.Noscript:
		dom.Rename(n, atom.Div)
	case isCodeBlock(n, class):
		for _, block := range splitVariants(n) {
			flattenCode(block)
		}
		return
	case n.DataAtom == atom.Table:
		dropGutterColumn(n)
	case isTabList(n, class):
		c.tabLists = append(c.tabLists, n)
	case n.DataAtom == atom.A && isPermalink(n, class):
		dropPermalink(n)
		return
	case dom.IsHeading(n), n.DataAtom == atom.Dt:
		adoptAnchor(n)
	case n.DataAtom == atom.Td, n.DataAtom == atom.Th:
		nameIcon(n)
	case n.DataAtom == atom.Span && scriptByStyle(n, class) != 0:
		dom.Rename(n, scriptByStyle(n, class))
	case len(n.Attr) == 0 && n.DataAtom != atom.Sup:
	case hasRole("table", "grid", "treegrid")(n):
		rebuildTable(n)
	case dom.Attr(n, "aria-hidden") == "true":
		showOnce(n)
	default:
		setNoteApart(n, class)
	}
	if n.DataAtom == atom.Li {
		nameLeadingIcon(n)
	}
	c.children(n)
	if class != "" && isAdmonition(n) {
		quoteAdmonition(n)
	}
}
