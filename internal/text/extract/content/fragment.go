package content

import (
	"cmp"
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
	target := cmp.Or(
		dom.Find(root, func(n *html.Node) bool { return dom.OpensSection(n) && dom.AnchorOf(n) == anchor }),
		dom.Find(root, func(n *html.Node) bool { return dom.AnchorOf(n) == anchor }),
	)
	if target == nil {
		return inCode(root, anchor)
	}
	start := startOf(target)
	switch {
	case start == nil || dom.Is(start, "html, body"):
		return nil
	case dom.Is(start, "dt"): // terms in a row share the definitions that follow them
		ends := func(n *html.Node) bool { return n.Parent == start.Parent && dom.Is(n, ":not(dt) + dt") }
		return dom.Element(atom.Div, dom.Element(atom.Dl, upTo(start, ends)...))
	case dom.IsHeading(start):
		return section(start)
	case isEntryTitle(start):
		return dom.Element(atom.Div, upTo(start, func(n *html.Node) bool { return endsEntry(n) || isEntryTitle(n) })...)
	case dom.Is(start, "tr, tr > *"):
		return rowWithHeader(dom.Closest(start, "tr"))
	case marksWhatFollows(target) && !dom.Is(start, "li, table"):
		return entryFrom(start)
	}
	return dom.Element(atom.Div, start)
}

// startOf finds the heading, term, block or loose text that an anchored element stands for.
func startOf(n *html.Node) *html.Node {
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
		if dom.Is(n.Parent, "body, div") {
			return n
		}
	}
	block := dom.Closest(n, dom.IsBlock)
	if block == nil {
		return nil
	}
	// A block that holds only a heading stands for that heading.
	heading := dom.Find(block, dom.IsHeading)
	for part := heading; part != nil && dom.StartsParent(part) && isWrapped(part); part = part.Parent {
		if part.Parent == block {
			return heading
		}
	}
	return block
}

func nextWithText(n *html.Node) *html.Node {
	for ; n != nil; n = n.Parent {
		for next := n.NextSibling; next != nil; next = next.NextSibling {
			if dom.HasText(next) && !dom.IsHidden(next) {
				return next
			}
		}
	}
	return nil
}

// marksWhatFollows reports whether n is an empty anchor that stands between blocks, or at the very end of one.
func marksWhatFollows(n *html.Node) bool {
	if dom.HasText(n) || !dom.HasAnchor(n) {
		return false
	}
	next := nextWithText(n)
	return next == nil || dom.IsBlock(n) || !dom.InSentence(n) || dom.Closest(next, dom.IsBlock) != dom.Closest(n, dom.IsBlock)
}

// upTo returns start and all that follows it in its parent, as far as the first element that ends it.
func upTo(start *html.Node, ends func(*html.Node) bool) []*html.Node {
	nodes := []*html.Node{start}
	for n := start.NextSibling; n != nil; n = n.NextSibling {
		if end := dom.FindFrom(n, ends); end != nil {
			return append(nodes, before(end, n)...)
		}
		nodes = append(nodes, n)
	}
	return nodes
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

// section is a heading and what follows it, up to the next heading of its rank.
func section(heading *html.Node) *html.Node {
	start := heading
	for start.Parent.Parent != nil && start.Parent.DataAtom != atom.Body && isWrapped(start) {
		start = start.Parent
	}
	ends := func(n *html.Node) bool { return dom.IsHeading(n) && dom.HeadingLevel(n) <= dom.HeadingLevel(heading) }
	return dom.Element(atom.Div, upTo(start, ends)...)
}

// isWrapped reports whether only trimmings, such as an edit link, follow a heading in its parent.
func isWrapped(heading *html.Node) bool {
	n := heading.NextSibling
	for n != nil && !dom.IsSubstantial(n) {
		n = n.NextSibling
	}
	return n == nil || dom.Is(heading.Parent, "header, hgroup, summary")
}

// isEntryTitle reports whether n is a paragraph that has an anchor and is all bold or code, and so stands for a heading.
func isEntryTitle(n *html.Node) bool {
	if !dom.Is(n, "p") || !dom.Holds(n, dom.HasAnchor) {
		return false
	}
	title := dom.Find(n, "b, strong, code, tt")
	return title != nil && dom.TextOf(title) == dom.TextOf(n)
}

func endsEntry(n *html.Node) bool { return n.DataAtom == atom.Hr || dom.IsHeading(n) }

// entryFrom returns the blocks that an empty anchor introduces, where no heading or term does.
// They end at a heading or a rule and, unless they began with a rule, at the next such anchor.
func entryFrom(start *html.Node) *html.Node {
	isRuled := dom.Is(dom.PreviousElement(start), "hr")
	ends := func(n *html.Node) bool { return endsEntry(n) || !isRuled && marksWhatFollows(n) }
	if end := dom.Find(start, ends); end != nil && !dom.StartsParent(end) {
		return dom.Element(atom.Div, start)
	}
	return dom.Element(atom.Div, upTo(start, ends)...)
}

// rowWithHeader is a table of one row, under the header that explains it.
func rowWithHeader(row *html.Node) *html.Node {
	table := dom.Element(atom.Table)
	if whole := dom.Closest(row, "table"); whole != nil {
		if header := dom.Find(whole, "tr"); header != row && dom.IsHeaderRow(header) {
			table.AppendChild(dom.Element(atom.Thead, header))
		}
	}
	table.AppendChild(dom.Element(atom.Tbody, row))
	return dom.Element(atom.Div, table)
}

// inCode returns the code block that held an anchor, or the lines of it that the anchor names.
func inCode(root *html.Node, anchor string) *html.Node {
	first, last, isLines := dom.ParseLines(anchor)
	if isLines {
		anchor = "L" + strconv.Itoa(first)
	}
	holds := func(n *html.Node, anchor string) bool {
		return strings.Contains(" "+dom.Attr(n, dom.InnerAnchors), " "+anchor+" ")
	}
	pre := dom.Find(root, func(n *html.Node) bool { return holds(n, anchor) })
	if pre == nil {
		return nil
	}
	if lines := strings.Split(dom.Source(pre), "\n"); isLines && holds(pre, "L1") && first <= len(lines) {
		dom.SetText(pre, strings.Join(lines[first-1:min(last, len(lines))], "\n"))
	}
	return dom.Element(atom.Div, pre)
}
