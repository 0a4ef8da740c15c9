// Package clean parses a page, and rewrites the markup that exists for scripts
// and style sheets into plain HTML that says the same. It makes no judgment of
// what is content.
package clean

import (
	"slices"
	"strings"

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
	for _, list := range slices.Backward(c.tabLists) { // inner sets first
		labelTabs(list)
	}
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
	if n.DataAtom == atom.Head || n.DataAtom == atom.Script {
		c.typesetsMath = c.typesetsMath || dom.Holds(n, typesetters)
	}
	class := dom.Attr(n, "class")
	switch {
	case rewriteMath(n, class), rewriteEmbed(n):
		return
	case n.DataAtom == atom.Template && dom.HasAttr(n, "shadowrootmode"), IsFallbackContent(n):
		dom.Rename(n, atom.Div)
	case dom.IsUnseen(n), isCopyButton(n, class), n.DataAtom == atom.Noscript:
		dom.Remove(n)
		return
	case n.DataAtom == atom.Table && isCodeRows(n):
		for _, remark := range joinCodeRows(n) {
			c.children(remark)
		}
		return
	case isCodeBlock(n, class):
		for _, block := range splitVariants(n) {
			flattenCode(block)
		}
		return
	case n.DataAtom == atom.Table:
		dropGutterColumn(n)
	case dom.Attr(n, "role") == "tablist", strings.Contains(class, "tab") && dom.Is(n, tabLists):
		c.tabLists = append(c.tabLists, n)
	case n.DataAtom == atom.A && isPermalink(n):
		dom.Empty(n)
		dom.Reset(n, atom.A) // other links may lead to it
	case dom.OpensSection(n):
		adoptAnchor(n)
	case n.DataAtom == atom.Td, n.DataAtom == atom.Th, n.DataAtom == atom.Li:
		nameIcon(n)
	case dom.HasAttr(n, "role") && dom.Is(n, "[role=table], [role=grid], [role=treegrid]"):
		rebuildTable(n)
	case dom.Attr(n, "aria-hidden") == "true":
		showOnce(n)
	case !dom.IsBlock(n):
		setNoteApart(n, class)
		tagScriptStyle(n, class)
	}
	c.children(n)
	if class != "" && dom.IsBlock(n) && dom.Is(n, admonitions) && dom.Is(n, "div, aside, section") && !dom.Has(n, "h1, h2") {
		quoteAdmonition(n)
	}
}
