package markdown

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

const (
	maxSpan         = 64   // columns that spanning cells may fill in one row
	maxRowSpan      = 1000 // rows that one cell may fill
	maxRepeatedCell = 100  // a longer cell is not repeated in each row that it spans
)

// dissolveTable turns rows and cells into plain blocks, to be read in order.
func dissolveTable(table *html.Node) {
	if rows := dom.Outermost(table, "tr"); len(rows) > 1 && dom.IsHeaderRow(rows[0]) && len(dom.Children(rows[0])) > 1 {
		labelCells(rows[0], rows[1:])
	}
	dom.Rename(table, atom.Div)
	dom.Walk(table, func(n *html.Node) bool {
		isCell := dom.Is(n, "td, th, caption")
		dom.Rename(n, atom.Div)
		return !isCell
	})
}

// labelCells moves the header's names to the cells of their columns.
func labelCells(header *html.Node, rows []*html.Node) {
	var names []string
	for _, cell := range dom.Children(header) {
		names = append(names, dom.TextOf(cell))
		if len(names[len(names)-1]) > maxRepeatedCell {
			return
		}
	}
	if slices.ContainsFunc(rows, func(row *html.Node) bool { return len(dom.Children(row)) != len(names) }) {
		return
	}
	for _, row := range rows {
		for x, cell := range dom.Children(row) {
			dom.Prepend(cell, dom.Label(names[x]))
		}
	}
	dom.Remove(header)
}

// renderTable writes a pipe table. One without a header row gets an empty one,
// since promoting its first row would change what it says.
func renderTable(ctx converter.Context, w converter.Writer, table *html.Node) {
	rows := dom.Outermost(table, "tr")
	grid := layOut(rows, func(cell *html.Node) string { return cellText(ctx, cell) })
	width := 0
	for _, row := range grid {
		width = max(width, len(row))
	}
	write(w, "\n\n")
	for _, caption := range dom.Outermost(table, "caption") {
		write(w, rendered(ctx, caption), "\n\n")
	}
	if width == 0 {
		return
	}
	header := make([]string, width)
	if dom.IsHeaderRow(rows[0]) {
		copy(header, grid[0])
		grid = grid[1:]
	}
	write(w, "| ", strings.Join(header, " | "), " |\n|", strings.Repeat("---|", width), "\n")
	for _, row := range grid {
		if strings.Join(row, "") != "" {
			write(w, "| ", strings.Join(row, " | "), " |\n")
		}
	}
	write(w, "\n")
}

// layOut puts each cell in its column. A cell that spans rows is repeated in
// each, so that every row can be read alone.
func layOut(rows []*html.Node, text func(*html.Node) string) [][]string {
	var above [maxSpan]struct {
		text  string
		until int // the first row that it does not reach
	}
	grid := make([][]string, len(rows))
	for y, row := range rows {
		if y > 0 && row.Parent != rows[y-1].Parent {
			clear(above[:])
		}
		var line []string
		fillFromAbove := func() {
			for len(line) < maxSpan && above[len(line)].until > y {
				line = append(line, above[len(line)].text)
			}
		}
		for _, cell := range dom.Children(row) {
			fillFromAbove()
			content := text(cell)
			for range max(1, min(span(cell, "colspan"), maxSpan-len(line))) {
				if x := len(line); x < maxSpan {
					above[x].text, above[x].until = content, y+min(span(cell, "rowspan"), maxRowSpan)
					if len(content) > maxRepeatedCell {
						above[x].text = "(as above)"
					}
				}
				line, content = append(line, content), ""
			}
		}
		fillFromAbove()
		grid[y] = line
	}
	return grid
}

func span(cell *html.Node, key string) int {
	count, _ := strconv.Atoi(cmp.Or(dom.FirstAttr(cell, key, "aria-"+key), "1"))
	return max(1, count)
}

// cellText renders a cell on one line.
func cellText(ctx converter.Context, cell *html.Node) string {
	for _, pre := range dom.Outermost(cell, "pre") {
		dom.WrapChildren(pre, atom.Code)
		dom.Rename(pre, atom.Div)
	}
	var lines []string
	for line := range strings.Lines(rendered(ctx, cell)) {
		if line := strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.ReplaceAll(strings.Join(lines, "<br>"), "|", `\|`)
}
