package content

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// Fragment moves the section or definition that an anchor names into a root
// of its own. It returns nil if there is no such anchor, or nothing there to read.
func Fragment(root *html.Node, anchor string) *html.Node {
	anchor, _, _ = strings.Cut(anchor, ":~:") // a browser's link to highlighted text
	anchor = strings.TrimPrefix(anchor, "user-content-")
	if anchor == "" {
		return nil
	}
	// A heading that adopted the anchor says more than the element it came from.
	target := dom.Find(root, func(n *html.Node) bool { return dom.OpensSection(n) && dom.AnchorOf(n) == anchor })
	if target == nil {
		target = dom.Find(root, func(n *html.Node) bool { return dom.AnchorOf(n) == anchor })
	}
	if target == nil {
		return inCode(root, anchor)
	}
	if entry := entryAfter(target); len(entry) > 0 {
		return dom.Element(atom.Div, entry...)
	}
	target = startOf(target)
	if target == nil {
		return nil
	}
	switch {
	case target.DataAtom == atom.Dt:
		return dom.Element(atom.Div, dom.Element(atom.Dl, definition(target)...))
	case dom.IsHeading(target):
		return dom.Element(atom.Div, section(target)...)
	case isEntryTitle(target):
		return dom.Element(atom.Div, titledEntry(target)...)
	case target.DataAtom == atom.Tr:
		return dom.Element(atom.Div, rowWithHeader(target))
	}
	return dom.Gather([]*html.Node{target})
}

// startOf finds the heading, term, row or block that an anchored element stands for.
func startOf(n *html.Node) *html.Node {
	if n == nil {
		return nil
	}
	if opener := dom.Closest(n, dom.OpensSection); opener != nil {
		return opener
	}
	if marksWhatFollows(n) {
		n = nextWithText(n)
		if n == nil {
			return nil
		}
		if opener := dom.FindFrom(n, dom.OpensSection); opener != nil && strings.HasPrefix(dom.TextOf(n), dom.TextOf(opener)) {
			return opener
		}
	}
	n = dom.Closest(n, dom.IsBlock)
	if n == nil || n.DataAtom == atom.Body || n.DataAtom == atom.Html {
		return nil
	}
	if heading := dom.Find(n, dom.IsHeading); heading != nil && isOnlyBlock(heading, n) {
		return heading
	}
	if n.DataAtom == atom.Td || n.DataAtom == atom.Th {
		return n.Parent
	}
	return n
}

// isOnlyBlock reports whether all the blocks with text in outer are block and those around it.
func isOnlyBlock(block, outer *html.Node) bool {
	for n := block; n != outer; n = n.Parent {
		if !dom.StartsParent(n) || !isHeadingWrapper(n.Parent, n) {
			return false
		}
	}
	return true
}

func nextWithText(n *html.Node) *html.Node {
	for ; n != nil; n = n.Parent {
		for next := n.NextSibling; next != nil; next = next.NextSibling {
			if isVisibleText(next) {
				return next
			}
		}
	}
	return nil
}

// definition is a term, the terms after it that share its definitions, and those definitions.
func definition(term *html.Node) []*html.Node {
	nodes := []*html.Node{term}
	for n := dom.NextElement(term); n != nil; n = dom.NextElement(n) {
		if n.DataAtom == atom.Dt && nodes[len(nodes)-1].DataAtom != atom.Dt {
			break
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// section is a heading and what follows it, up to the next heading of its rank.
func section(heading *html.Node) []*html.Node {
	start := heading
	for start.Parent.Parent != nil && start.Parent.DataAtom != atom.Body && isHeadingWrapper(start.Parent, start) {
		start = start.Parent
	}
	ends := func(n *html.Node) bool { return dom.IsHeading(n) && dom.HeadingLevel(n) <= dom.HeadingLevel(heading) }
	nodes := []*html.Node{start}
	for n := start.NextSibling; n != nil; n = n.NextSibling {
		if end := dom.FindFrom(n, ends); end != nil {
			return append(nodes, before(end, n)...)
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// isEntryTitle reports whether n is a paragraph that has an anchor and is all bold or code, and so stands for a heading.
func isEntryTitle(n *html.Node) bool {
	if n.DataAtom != atom.P || dom.FindFrom(n, func(inner *html.Node) bool { return dom.AnchorOf(inner) != "" }) == nil {
		return false
	}
	title := dom.Find(n, dom.Is(atom.B, atom.Strong, atom.Code, atom.Tt))
	return title != nil && dom.TextOf(title) == dom.TextOf(n)
}

// titledEntry is such a title and what follows it, up to the next one, a heading or a rule.
func titledEntry(title *html.Node) []*html.Node {
	nodes := []*html.Node{title}
	for n := title.NextSibling; n != nil; n = n.NextSibling {
		if n.DataAtom == atom.Hr || isEntryTitle(n) || dom.FindFrom(n, dom.IsHeading) != nil {
			break
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// isHeadingWrapper reports whether parent holds only the heading in child and its trimmings, such as an edit link.
func isHeadingWrapper(parent, child *html.Node) bool {
	if parent.DataAtom == atom.Header || parent.DataAtom == atom.Hgroup || parent.DataAtom == atom.Summary {
		return true
	}
	for n := child.NextSibling; n != nil; n = n.NextSibling {
		if dom.HasText(n) && (n.Type == html.TextNode || dom.FindFrom(n, dom.IsBlock) != nil) {
			return false
		}
	}
	return true
}

// before is what lies inside outer ahead of n.
func before(n, outer *html.Node) []*html.Node {
	if n == outer {
		return nil
	}
	nodes := before(n.Parent, outer)
	for c := n.Parent.FirstChild; c != n; c = c.NextSibling {
		nodes = append(nodes, c)
	}
	return nodes
}

// rowWithHeader is a table of one row, under the header that explains it.
func rowWithHeader(row *html.Node) *html.Node {
	if table := dom.Closest(row, dom.Is(atom.Table)); table != nil {
		if header := dom.Find(table, dom.Is(atom.Tr)); header != row && dom.IsHeaderRow(header) {
			return dom.Element(atom.Table, dom.Element(atom.Thead, header), dom.Element(atom.Tbody, row))
		}
	}
	return dom.Element(atom.Table, dom.Element(atom.Tbody, row))
}

func isVisibleText(n *html.Node) bool { return dom.HasText(n) && !dom.IsHidden(n) }

// marksWhatFollows reports whether n is an empty anchor that stands between blocks, or at the very end of one.
func marksWhatFollows(n *html.Node) bool {
	if dom.HasText(n) {
		return false
	}
	if dom.IsBlock(n) || !dom.InSentence(n) {
		return true
	}
	for ; n != nil && !dom.IsBlock(n); n = n.Parent {
		for next := n.NextSibling; next != nil; next = next.NextSibling {
			if dom.IsBlock(next) {
				return true
			}
			if isVisibleText(next) {
				return false
			}
		}
	}
	return true
}

// entryAfter returns the blocks that an empty anchor introduces, where no heading or term does.
// They end at a heading; and at the next rule if they began with one, or else at the next such anchor.
func entryAfter(anchor *html.Node) (entry []*html.Node) {
	if !marksWhatFollows(anchor) || dom.Closest(anchor, dom.OpensSection) != nil {
		return nil
	}
	start := nextWithText(anchor)
	isOwnLine := start != nil && (dom.IsBlock(start) || start.Parent.DataAtom == atom.Body || start.Parent.DataAtom == atom.Div)
	if !isOwnLine || dom.IsTablePart(start) || start.DataAtom == atom.Li || dom.FindFrom(start, dom.OpensSection) != nil {
		return nil
	}
	previous := dom.PreviousElement(start)
	isRuled := previous != nil && previous.DataAtom == atom.Hr
	isBoundary := func(n *html.Node) bool {
		return !isRuled && n != anchor && dom.AnchorOf(n) != "" && marksWhatFollows(n)
	}
	for n := start; n != nil; n = n.NextSibling {
		boundary := dom.FindFrom(n, isBoundary)
		endsAfter := boundary != nil && boundary != n && !dom.StartsParent(boundary)
		startsNext := n.DataAtom == atom.Hr || dom.FindFrom(n, dom.IsHeading) != nil || boundary != nil && !endsAfter
		if n != start && startsNext {
			break
		}
		entry = append(entry, n)
		if endsAfter {
			break
		}
	}
	return entry
}

// inCode returns the code block that held an anchor, or the lines of it that the anchor names.
func inCode(root *html.Node, anchor string) *html.Node {
	first, last, isLines := dom.ParseLines(anchor)
	holds := func(pre *html.Node, anchor string) bool {
		return strings.Contains(" "+dom.Attr(pre, dom.InnerAnchors), " "+anchor+" ")
	}
	if isLines {
		anchor = "L" + strconv.Itoa(first)
	}
	pre := dom.Find(root, func(n *html.Node) bool { return n.DataAtom == atom.Pre && holds(n, anchor) })
	if pre == nil {
		return nil
	}
	if lines := strings.Split(pre.FirstChild.Data, "\n"); isLines && holds(pre, "L1") && first <= len(lines) {
		dom.SetText(pre, strings.Join(lines[first-1:min(last, len(lines))], "\n"))
	}
	return dom.Element(atom.Div, pre)
}
