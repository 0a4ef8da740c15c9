package convert

import (
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/convert/xlsx"
)

// fromExcel writes each sheet as a table under its name.
func fromExcel(data []byte) (Document, error) {
	book, err := xlsx.Open(data)
	if err != nil {
		return Document{}, err
	}
	var blocks []string
	for _, sheet := range book.Sheets {
		var rows [][]xlsx.Cell
		for row, err := range book.Rows(sheet) {
			if err != nil {
				return Document{}, err
			}
			rows = append(rows, row.Cells)
		}
		if len(rows) == 0 {
			continue
		}
		heading := "## " + plain.OneLine(sheet.Name)
		if sheet.Hidden {
			heading += " (hidden)"
		}
		blocks = append(blocks, heading)
		blocks = append(blocks, sheetBlocks(rows)...)
	}
	return Document{Markdown: strings.Join(blocks, "\n\n")}, nil
}

// sheetBlocks is a table without its empty columns, after any titles that stand above its header.
func sheetBlocks(rows [][]xlsx.Cell) (blocks []string) {
	escape := strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>", "\r", "<br>")
	for range titleRows(rows) {
		blocks = append(blocks, "**"+plain.OneLine(rows[0][len(rows[0])-1].Text)+"**")
		rows = rows[1:]
	}
	var used []bool
	for _, row := range rows {
		used = append(used, make([]bool, max(0, len(row)-len(used)))...)
		for x, cell := range row {
			used[x] = used[x] || cell.Text != ""
		}
	}
	rows[0] = append(rows[0], make([]xlsx.Cell, len(used)-len(rows[0]))...)
	var table strings.Builder
	for y, row := range rows {
		columns := 0
		for x, cell := range row {
			if used[x] {
				table.WriteString("| " + escape.Replace(strings.TrimSpace(cell.Text)) + " ")
				columns++
			}
		}
		table.WriteString("|\n")
		if y == 0 {
			table.WriteString("|" + strings.Repeat("---|", columns) + "\n")
		}
	}
	return append(blocks, strings.TrimSuffix(table.String(), "\n"))
}

// titleRows counts the rows of one cell that come before the first wider one.
func titleRows(rows [][]xlsx.Cell) int {
	const maxTitleRows = 5
	for y, row := range rows[:min(len(rows), maxTitleRows+1)] {
		for _, cell := range row[:len(row)-1] {
			if cell.Text != "" {
				return y
			}
		}
	}
	return 0
}
