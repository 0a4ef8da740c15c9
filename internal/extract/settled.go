package extract

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The converter makes a dozen passes over the tree to mend markup that Markdown
// cannot say, such as two bold runs that touch. Most blocks have none, and on a
// long page those passes cost more than parsing it. So such blocks are emptied
// while the passes run.

// settled is a block that needs no mending, and its children.
type settled struct{ block, first, last *html.Node }

// setAside empties the settled blocks in root, and returns a function that fills them again.
func setAside(root *html.Node) (restore func()) {
	blocks, _ := appendSettled(nil, root)
	for _, s := range blocks {
		s.block.FirstChild, s.block.LastChild = nil, nil
	}
	return func() {
		for _, s := range blocks {
			s.block.FirstChild, s.block.LastChild = s.first, s.last
		}
	}
}

// appendSettled appends the outermost settled blocks in n, and reports whether n itself is settled.
func appendSettled(blocks []settled, n *html.Node) ([]settled, bool) {
	start, whole, allFit := len(blocks), true, true
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		ok := true
		if c.Type == html.ElementNode {
			blocks, ok = appendSettled(blocks, c)
		}
		allFit = allFit && fits(c, n)
		whole = whole && ok && allFit
	}
	switch isContainer := isBlock(n) && !isHeading(n) || n.Parent == nil; {
	case !isContainer, !allFit && (n.DataAtom == atom.Ul || n.DataAtom == atom.Ol): // strays are moved into the items
		blocks = blocks[:start]
	case whole:
		blocks = append(blocks[:start], settled{n, n.FirstChild, n.LastChild})
	}
	return blocks, whole
}

// fits reports whether Markdown can say child as it stands in parent.
func fits(child, parent *html.Node) bool {
	isRun := is(atom.B, atom.Strong, atom.I, atom.Em, atom.Code)
	switch {
	case parent.DataAtom == atom.Ul || parent.DataAtom == atom.Ol:
		return child.DataAtom == atom.Li || !hasText(child) && child.Type == html.TextNode
	case child.Type == html.TextNode:
		return true
	case isBlock(child):
		return isBlock(parent) && !isHeading(parent) || parent.Parent == nil
	}
	return !isRun(parent) && (!isRun(child) || child.NextSibling == nil || !isRun(child.NextSibling))
}
