package clean

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// rebuildTable makes a real table of one that only has the roles. It leaves one that has much text outside its cells.
func rebuildTable(n *html.Node) {
	const cells = "[role=cell], [role=gridcell], [role=columnheader], [role=rowheader]"
	inCells := 0
	for _, cell := range dom.Outermost(n, cells) {
		inCells += dom.Length(dom.TextOf(cell))
	}
	rows := dom.Outermost(n, "[role=row]")
	if len(rows) < 2 || inCells*10 < dom.Length(dom.TextOf(n))*8 {
		return
	}
	table := dom.Element(atom.Table)
	for _, row := range rows {
		table.AppendChild(dom.Element(atom.Tr, dom.Outermost(row, cells)...))
		for cell := range table.LastChild.ChildNodes() {
			dom.Rename(cell, atom.Td)
			if dom.Is(cell, "[role=columnheader]") {
				dom.Rename(cell, atom.Th)
			}
		}
	}
	if !dom.HasText(n) { // any text that is left is a caption
		dom.Empty(n)
	}
	n.AppendChild(table)
}

// showOnce keeps the words that a reader sees and a screen reader is spared, and drops the copy made for the latter.
func showOnce(n *html.Node) {
	if dom.IsBlock(n) || !dom.HasWord(dom.TextOf(n)) || dom.Holds(n, icons) {
		return
	}
	neighbours := []*html.Node{dom.NextElement(n), dom.PreviousElement(n)}
	// An animated heading hides all its pieces, and gives its words in a label.
	isWholeHeading := dom.IsHeading(n.Parent) && !slices.ContainsFunc(neighbours, isSpoken)
	isShown := dom.InSentence(n) || dom.Is(n, "ruby > *") || isWholeHeading
	for _, twin := range neighbours {
		if dom.Is(twin, dom.ForScreenReaders) && dom.HasText(twin) {
			dom.Empty(twin)
			isShown = true
			break
		}
	}
	if isShown {
		dom.SetAttr(n, "aria-hidden", "shown")
	}
}

func isSpoken(n *html.Node) bool { return dom.Is(n, ":not([aria-hidden])") && dom.HasText(n) }
