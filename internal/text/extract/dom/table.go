package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// IsTablePart reports whether n is a table, or one of its rows or cells.
func IsTablePart(n *html.Node) bool {
	return Is(atom.Table, atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Td, atom.Th)(n)
}

// RowsOf returns a table's own rows.
func RowsOf(table *html.Node) []*html.Node { return Outermost(table, Is(atom.Tr)) }

// IsLayoutTable reports whether a table only arranges things, or holds things that a Markdown cell cannot.
func IsLayoutTable(table *html.Node) bool {
	if role := Attr(table, "role"); role == "presentation" || role == "none" {
		return true
	}
	rows := RowsOf(table)
	hasHeader := Find(table, Is(atom.Th)) != nil
	wide := false
	for _, row := range rows {
		wide = len(Children(row)) > 1
		if wide {
			break
		}
	}
	isRowOfBlocks := len(rows) == 1 && Find(rows[0], Is(atom.P, atom.Div, atom.Ul)) != nil
	if len(rows) == 0 || !hasHeader && (!wide || isRowOfBlocks) {
		return true
	}
	return Find(table, func(n *html.Node) bool {
		switch n.DataAtom {
		case atom.Table:
			return true
		case atom.Pre:
			return n.FirstChild != nil && strings.Contains(n.FirstChild.Data, "\n") // cleaning left it one text node
		case atom.H1, atom.H2, atom.H3, atom.Blockquote:
			return !hasHeader
		}
		return false
	}) != nil
}

// IsHeaderRow reports whether a row names the columns.
func IsHeaderRow(row *html.Node) bool {
	return row.Parent.DataAtom == atom.Thead ||
		Find(row, func(n *html.Node) bool { return n.DataAtom == atom.Td && HasText(n) }) == nil
}
