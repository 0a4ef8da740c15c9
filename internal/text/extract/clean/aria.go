package clean

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

func hasRole(roles ...string) func(*html.Node) bool {
	return func(n *html.Node) bool { return slices.Contains(roles, dom.Attr(n, "role")) }
}

// rebuildTable makes a real table of one that only has the roles. It leaves one that has text outside its cells.
func rebuildTable(n *html.Node) {
	isCell := hasRole("cell", "gridcell", "columnheader", "rowheader")
	var rows [][]*html.Node
	inCells := 0
	for _, row := range dom.Outermost(n, hasRole("row")) {
		cells := dom.Outermost(row, isCell)
		for _, cell := range cells {
			inCells += dom.Length(dom.TextOf(cell))
		}
		rows = append(rows, cells)
	}
	if len(rows) < 2 || inCells*10 < dom.Length(dom.TextOf(n))*8 {
		return
	}
	body := dom.Element(atom.Tbody)
	for _, cells := range rows {
		for _, cell := range cells {
			dom.Rename(cell, atom.Td)
			if dom.Attr(cell, "role") == "columnheader" {
				dom.Rename(cell, atom.Th)
			}
			dom.SetAttr(cell, "colspan", dom.FirstAttr(cell, "colspan", "aria-colspan"))
			dom.SetAttr(cell, "rowspan", dom.FirstAttr(cell, "rowspan", "aria-rowspan"))
		}
		body.AppendChild(dom.Element(atom.Tr, cells...))
	}
	if dom.HasText(n) { // a caption
		n.AppendChild(dom.Element(atom.Table, body))
		return
	}
	n.FirstChild, n.LastChild = nil, nil
	n.AppendChild(dom.Element(atom.Table, body))
}

// showOnce keeps the words that a reader sees and a screen reader is spared, and drops the copy made for the latter.
func showOnce(n *html.Node) {
	if dom.IsBlock(n) || !dom.HasWord(dom.TextOf(n)) || dom.FindFrom(n, isIcon) != nil {
		return
	}
	// An animated heading hides all its pieces, and gives its words in a label.
	isWholeHeading := dom.IsHeading(n.Parent) && !slices.ContainsFunc(dom.Children(n.Parent), isSpoken)
	isShown := dom.InSentence(n) || n.Parent.DataAtom == atom.Ruby || isWholeHeading
	for _, twin := range []*html.Node{dom.NextElement(n), dom.PreviousElement(n)} {
		if twin != nil && dom.HasClass(twin, dom.ScreenReaderClasses...) && dom.HasText(twin) {
			twin.FirstChild, twin.LastChild = nil, nil
			isShown = true
			break
		}
	}
	if isShown {
		dom.SetAttr(n, "aria-hidden", "shown")
	}
}

// isSpoken reports whether n has text that was never hidden from a screen reader.
func isSpoken(n *html.Node) bool { return dom.Attr(n, "aria-hidden") == "" && dom.HasText(n) }
