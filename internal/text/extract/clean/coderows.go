package clean

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// codeCellClasses mark the cell that holds a line of code, on code hosts and in highlighters.
var codeCellClasses = []string{
	"lines-code", "blob-code", "line_content", "line-content", "diff-text-cell", "code-line", "FileContents-lineContents",
	"diff-context", "diff-addedline", "diff-deletedline",
}

// codeCells returns the cells of a row that hold a line of code: one, or two in a side-by-side diff.
func codeCells(row *html.Node) (cells []*html.Node) {
	var previous *html.Node
	for cell := range row.ChildNodes() {
		if cell.DataAtom != atom.Td && cell.DataAtom != atom.Th {
			continue
		}
		if dom.HasClass(cell, codeCellClasses...) || previous != nil && dom.NextElement(cell) == nil && isNumberedCode(previous, cell) {
			cells = append(cells, cell)
		}
		previous = cell
	}
	return cells
}

// isNumberedCode reports whether two cells are a line's number and its code.
func isNumberedCode(number, cell *html.Node) bool {
	if isGutter(number) && isOnlyCode(cell) {
		return true
	}
	_, _, hasLineAnchor := dom.ParseLines(cmp.Or(dom.AnchorOf(number), dom.AnchorOf(number.Parent)))
	keepsSpaces := plain.ContainsAny(dom.Attr(cell, "style"), "white-space:pre", "white-space: pre")
	return (hasLineAnchor || keepsSpaces) && dom.PreviousElement(number) == nil && isNumbers(dom.TextOf(number))
}

func isOnlyCode(cell *html.Node) bool {
	children := dom.Children(cell)
	return len(children) == 1 && dom.Is(atom.Code, atom.Pre)(children[0]) && !dom.InSentence(children[0])
}

// isCodeRows reports whether a table lays code out with a row for each line.
func isCodeRows(table *html.Node) bool {
	const maxHeaderRows = 2
	rows := dom.RowsOf(table)
	for _, row := range rows[:min(len(rows), maxHeaderRows+1)] {
		if cells := codeCells(row); len(cells) > 0 {
			// One row may hold all the numbers beside all the code.
			return !strings.Contains(codeText(cells[0]), "\n")
		}
	}
	return false
}

// joinCodeRows turns a table's rows of code into code blocks. Other rows, such as a reviewer's comments, stay between them.
func joinCodeRows(table *html.Node) {
	rows := dom.RowsOf(table)
	language, id := codeLanguage(table), dom.Attr(table, "id")
	table.FirstChild, table.LastChild, table.Attr = nil, nil, []html.Attribute{{Key: "id", Val: id}}
	dom.Rename(table, atom.Div)
	var block codeRows
	endBlock := func() {
		if code := block.text(); strings.TrimSpace(code) != "" {
			pre := dom.Element(atom.Pre, dom.TextNode(code))
			pre.Attr = []html.Attribute{{Key: "lang", Val: language}, {Key: dom.InnerAnchors, Val: block.anchors.String()}}
			if block.isDiff {
				pre.Attr[0].Val = "diff"
			}
			table.AppendChild(pre)
		}
		block = codeRows{}
	}
	for _, row := range rows {
		if cells := codeCells(row); len(cells) > 0 {
			block.add(row, cells)
		} else if dom.HasText(row) {
			endBlock()
			for _, cell := range dom.Children(row) {
				dom.Rename(cell, atom.Div)
				table.AppendChild(dom.Element(atom.Div, cell))
			}
		}
	}
	endBlock()
}

// codeRows gathers the lines of one block. Each begins with its sign, as in a diff.
type codeRows struct {
	lines   []string
	added   []string // from the right side, waiting for the end of the removed lines
	isDiff  bool
	anchors strings.Builder
}

func (c *codeRows) add(row *html.Node, cells []*html.Node) {
	c.anchors.WriteString(anchorsIn(row))
	hasContext := false
	for _, cell := range cells {
		sign := diffSign(cell)
		if sign == ' ' && len(cells) == 1 {
			sign = diffSign(row)
		}
		code := dom.Printable(lineText(cell))
		isPlaceholder := len(cells) > 1 && dom.Find(cell, dom.Is(atom.Code, atom.Span, atom.Br)) == nil && code == ""
		padsOtherSide := len(cells) > 1 && code == "" && len(c.added) > 0
		switch {
		case isPlaceholder, sign == ' ' && (hasContext || padsOtherSide):
		case sign == '+':
			c.added, c.isDiff = append(c.added, "+"+code), true
		case sign == '-':
			c.lines, c.isDiff = append(c.lines, "-"+code), true
		default:
			c.lines = append(append(c.lines, c.added...), " "+code)
			c.added, hasContext = nil, true
		}
	}
}

func (c *codeRows) text() string {
	lines := append(c.lines, c.added...) //nolint:gocritic // the block ends here
	for i, line := range lines {
		if !c.isDiff || strings.HasPrefix(line, " @@") {
			lines[i] = line[1:]
		}
	}
	return strings.TrimRight(strings.Join(lines, "\n"), " \n")
}

// lineText is the code in a cell, without the white space that a template put around it.
func lineText(cell *html.Node) string {
	if isOnlyCode(cell) || strings.HasPrefix(dom.Attr(cell, "class"), "blob-code") && len(dom.Children(cell)) > 0 && !dom.HasClass(cell, "blob-code-inner") {
		children := dom.Children(cell)
		cell = children[len(children)-1]
	}
	return strings.Trim(string(appendCode(nil, cell)), "\r\n")
}

// anchorsIn lists the anchors of n and of all inside it, each followed by a space.
func anchorsIn(n *html.Node) string {
	var anchors strings.Builder
	dom.FindFrom(n, func(inner *html.Node) bool {
		if anchor := dom.AnchorOf(inner); anchor != "" {
			anchors.WriteString(anchor + " ")
		}
		return false
	})
	return anchors.String()
}
