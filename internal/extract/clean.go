package extract

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// minNoscriptText parts a <noscript> that holds the page from one that asks for scripts.
const minNoscriptText = 300

// clean rewrites the markup that exists for scripts and style sheets into plain
// HTML that says the same. It makes no judgment of what is content.
func clean(root *html.Node) {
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
	class := attr(n, "class")
	if n.DataAtom == atom.Head || n.DataAtom == atom.Script {
		c.typesetsMath = c.typesetsMath || findFrom(n, loadsTypesetter) != nil
	}
	switch {
	case rewriteMath(n, class):
		return
	case n.DataAtom == atom.Template && hasAttr(n, "shadowrootmode"):
		rename(n, atom.Div)
	case isUnseen(n), isCopyButton(n, class), n.DataAtom == atom.Noscript && !isFallbackContent(n):
		remove(n)
		return
	case n.DataAtom == atom.Noscript:
		rename(n, atom.Div)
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
	case isHeading(n), n.DataAtom == atom.Dt:
		adoptAnchor(n)
	}
	c.children(n)
	if class != "" && isAdmonition(n) {
		quoteAdmonition(n)
	}
}

// isFallbackContent reports whether a <noscript> holds something that the page otherwise lacks.
func isFallbackContent(noscript *html.Node) bool {
	if text := textOf(noscript); text != "" {
		return len(text) >= minNoscriptText && (len(text) > 3*minNoscriptText || !asksForScripts(strings.ToLower(text)))
	}
	lazy := noscript.PrevSibling
	for lazy != nil && lazy.Type != html.ElementNode {
		lazy = lazy.PrevSibling
	}
	return lazy != nil && lazy.DataAtom == atom.Img && imageSource(lazy, &resolver{}) == ""
}
