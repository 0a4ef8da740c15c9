package clean

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// codeCellClasses mark the cell that holds a line of code, on code hosts and in highlighters.
const codeCellClasses = ".lines-code, .blob-code, .line_content, .line-content, .diff-text-cell, .code-line, " +
	".FileContents-lineContents, .diff-context, .diff-addedline, .diff-deletedline"

// codeCells returns the cells of a row that hold a line of code: one, or two in a side-by-side diff.
func codeCells(row *html.Node) []*html.Node {
	return slices.DeleteFunc(dom.Children(row), func(cell *html.Node) bool {
		return !dom.Is(cell, codeCellClasses) && !isNumberedCode(cell)
	})
}

// isNumberedCode reports whether a cell is a line of code that follows the line's number.
func isNumberedCode(cell *html.Node) bool {
	number := dom.PreviousElement(cell)
	if number == nil || dom.NextElement(cell) != nil {
		return false
	}
	isFirst := dom.PreviousElement(number) == nil
	if isGutter(number) {
		return onlyCode(cell) != nil || isFirst && (dom.HasText(number) || dom.HasAttr(number, "data-line-number"))
	}
	_, _, hasLineAnchor := dom.ParseLines(cmp.Or(dom.AnchorOf(number), dom.AnchorOf(number.Parent)))
	keepsSpaces := strings.HasPrefix(dom.Style(cell, "white-space"), "pre")
	return (hasLineAnchor || keepsSpaces) && isFirst && isNumbers(dom.TextOf(number))
}

// onlyCode is the element that holds all of a cell's code, or nil.
func onlyCode(cell *html.Node) *html.Node {
	for c := range cell.ChildNodes() {
		if dom.Is(c, "code:only-child, pre:only-child") && !dom.InSentence(c) ||
			dom.Is(c, ".blob-code:not(.blob-code-inner) > :last-child") {
			return c
		}
	}
	return nil
}

// isCodeRows reports whether a table lays code out with a row for each line, perhaps under two rows of headers.
func isCodeRows(table *html.Node) bool {
	rows := dom.Outermost(table, "tr")
	for _, row := range rows[:min(len(rows), 3)] {
		if cells := codeCells(row); len(cells) > 0 {
			// One row may hold all the numbers beside all the code.
			return !strings.Contains(codeText(cells[0]), "\n")
		}
	}
	return false
}

// joinCodeRows turns a table's rows of code into code blocks.
// Other rows, such as a reviewer's comments, stay between them and are returned.
func joinCodeRows(table *html.Node) (remarks []*html.Node) {
	rows, language := dom.Outermost(table, "tr"), codeLanguage(table)
	dom.Empty(table)
	dom.Reset(table, atom.Div)
	var block []*html.Node
	for _, row := range rows {
		if len(codeCells(row)) > 0 {
			block = append(block, row)
		} else if dom.HasText(row) {
			for _, cell := range dom.Children(row) {
				dom.Rename(cell, atom.Div)
			}
			table.AppendChild(codeOfRows(block, language))
			table.AppendChild(dom.Element(atom.Div, dom.Children(row)...))
			block, remarks = nil, append(remarks, table.LastChild)
		}
	}
	table.AppendChild(codeOfRows(block, language))
	return remarks
}

// codeOfRows makes one code block. In a side-by-side diff, added lines follow the removed lines beside them.
func codeOfRows(rows []*html.Node, language string) *html.Node {
	var lines, added, anchors []string
	for _, row := range rows {
		anchors = append(anchors, anchorsIn(row))
		cells, hasContext := codeCells(row), false
		for _, cell := range cells {
			sign := diffSign(cell)
			if len(cells) == 1 {
				sign = cmp.Or(sign, diffSign(row))
			}
			code := strings.Trim(string(appendCode(nil, cmp.Or(onlyCode(cell), cell))), "\r\n")
			isPadding := len(cells) > 1 && code == "" && (!dom.Has(cell, "code, span, br") || sign == "" && len(added) > 0)
			switch {
			case isPadding, sign == "" && hasContext:
			case sign == addedMark:
				added, language = append(added, sign+code), "diff"
			case sign == removedMark:
				lines, language = append(lines, sign+code), "diff"
			default:
				lines = append(append(lines, added...), code)
				added, hasContext = nil, true
			}
		}
	}
	pre := dom.Element(atom.Pre)
	setCode(pre, strings.TrimRight(strings.Join(append(lines, added...), "\n"), " \n"), language, strings.Join(anchors, ""))
	return pre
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
