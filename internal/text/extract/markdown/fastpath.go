package markdown

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// The converter makes a dozen passes over the tree to fix markup that Markdown
// cannot say, such as two bold runs that touch. Most blocks have none, and on a
// long page those passes cost more than parsing it. So such blocks are emptied
// while the passes run.

// plainBlock is a block that needs no fixing, and its children.
type plainBlock struct{ block, first, last *html.Node }

// setAside empties the plain blocks in root, and returns a function that fills them again.
func setAside(root *html.Node) (restore func()) {
	blocks, _ := appendPlainBlocks(nil, root)
	for _, s := range blocks {
		s.block.FirstChild, s.block.LastChild = nil, nil
	}
	return func() {
		for _, s := range blocks {
			s.block.FirstChild, s.block.LastChild = s.first, s.last
		}
	}
}

// appendPlainBlocks appends the outermost plain blocks in n, and reports whether n itself is plain.
func appendPlainBlocks(blocks []plainBlock, n *html.Node) ([]plainBlock, bool) {
	start, whole, allFit := len(blocks), true, true
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		ok := true
		if c.Type == html.ElementNode {
			blocks, ok = appendPlainBlocks(blocks, c)
		}
		allFit = allFit && fits(c, n)
		whole = whole && ok && allFit
	}
	switch isContainer := dom.IsBlock(n) && !dom.IsHeading(n) || n.Parent == nil; {
	case !isContainer, !allFit && (n.DataAtom == atom.Ul || n.DataAtom == atom.Ol): // strays are moved into the items
		blocks = blocks[:start]
	case whole:
		blocks = append(blocks[:start], plainBlock{n, n.FirstChild, n.LastChild})
	}
	return blocks, whole
}

// fits reports whether Markdown can say child as it stands in parent.
func fits(child, parent *html.Node) bool {
	isRun := dom.Is(atom.B, atom.Strong, atom.I, atom.Em, atom.Code)
	switch {
	case parent.DataAtom == atom.Ul || parent.DataAtom == atom.Ol:
		return child.DataAtom == atom.Li || !dom.HasText(child) && child.Type == html.TextNode
	case child.Type == html.TextNode:
		return true
	case dom.IsBlock(child):
		return dom.IsBlock(parent) && !dom.IsHeading(parent) || parent.Parent == nil
	}
	return !isRun(parent) && (!isRun(child) || child.NextSibling == nil || !isRun(child.NextSibling))
}
