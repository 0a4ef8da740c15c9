package dom

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// TableParts selects a table, its rows and its cells.
const TableParts = "table, thead, tbody, tfoot, tr, td, th"

// IsLayoutTable reports whether a table only arranges things, or holds things that a Markdown cell cannot.
func IsLayoutTable(table *html.Node) bool {
	// Cleaning has left each code block one text node.
	isLongCode := func(pre *html.Node) bool { return strings.Contains(Source(pre), "\n") }
	if Is(table, "[role=presentation], [role=none], :not(:has(tr)), :has(table)") ||
		slices.ContainsFunc(Outermost(table, "pre"), isLongCode) {
		return true
	}
	isRowOfBlocks := len(Outermost(table, "tr")) == 1 && Has(table, "p, div, ul")
	return !Has(table, "th") && (!Has(table, "td + td") || isRowOfBlocks || Has(table, "h1, h2, h3, blockquote"))
}

// IsHeaderRow reports whether a row names the columns.
func IsHeaderRow(row *html.Node) bool {
	return Is(row, "thead > *") || !slices.ContainsFunc(Outermost(row, "td"), HasText)
}
