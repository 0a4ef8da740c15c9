package convert

import (
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/convert/archive"
	"github.com/devinify/devinify/internal/text/convert/xlsx"
)

// excelMarkdown writes each sheet as a table under its name, followed by its links, comments and drawings.
func excelMarkdown(files *archive.Archive) (string, error) {
	book, err := xlsx.From(files)
	if err != nil {
		return "", err
	}
	var blocks []string
	for _, sheet := range book.Sheets {
		var rows []xlsx.Row
		for row, err := range book.Rows(sheet) {
			if err != nil {
				return "", err
			}
			rows = append(rows, row)
		}
		frame := book.Frame(sheet)
		extras, err := markdownOf(sheetExtras(frame))
		if err != nil {
			return "", err
		}
		if len(rows) == 0 && extras == "" {
			continue
		}
		blocks = append(blocks, "## "+plain.OneLine(sheet.Name)+mark(sheet.Hidden, " (hidden)"))
		for range titleRows(rows) {
			title := rows[0].Cells[len(rows[0].Cells)-1].Text
			blocks = append(blocks, "**"+plain.OneLine(title)+"**"+mark(rows[0].Hidden, " (hidden row)"))
			rows = rows[1:]
		}
		blocks = append(blocks, sheetTable(rows, frame), extras)
	}
	return strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), "\n\n"), nil
}

func mark(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}

// titleRows counts the rows of one cell that come before the first wider one.
func titleRows(rows []xlsx.Row) int {
	const maxTitleRows = 5
	for y, row := range rows[:min(len(rows), maxTitleRows+1)] {
		for _, cell := range row.Cells[:len(row.Cells)-1] {
			if cell.Text != "" {
				return y
			}
		}
	}
	return 0
}

// sheetTable is a table without its empty columns.
func sheetTable(rows []xlsx.Row, frame archive.Part) string {
	if len(rows) == 0 {
		return ""
	}
	var used []bool
	for _, row := range rows {
		used = append(used, make([]bool, max(0, len(row.Cells)-len(used)))...)
		for x, cell := range row.Cells {
			used[x] = used[x] || cell.Text != ""
		}
	}
	header := make([]xlsx.Cell, len(used))
	copy(header, rows[0].Cells)
	next := 0
	for columns := range frame.Child("cols").All("col") {
		for next = max(next, columns.Int("min")-1); next < min(columns.Int("max"), len(header)); next++ {
			header[next].Text += mark(columns.Bool("hidden"), " (hidden column)")
		}
	}
	rows[0].Cells = header

	escape := strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>", "\r", "<br>")
	var lines []string
	for y, row := range rows {
		var texts []string
		for x, cell := range row.Cells {
			if used[x] {
				texts = append(texts, escape.Replace(strings.TrimSpace(cell.Text)))
			}
		}
		lines = append(lines, "| "+mark(row.Hidden, "(hidden row) ")+strings.Join(texts, " | ")+" |")
		if y == 0 {
			lines = append(lines, "|"+strings.Repeat("---|", len(texts)))
		}
	}
	return strings.Join(lines, "\n")
}

// sheetExtras is the HTML of what a sheet has besides its cells.
func sheetExtras(frame archive.Part) string {
	w := drawingWriter{part: frame.Related("drawing")}
	for link := range frame.All("hyperlink") {
		if target := frame.Links[link.Attr("id")].Target; target != "" {
			w.paragraph(paragraph{runs: []run{{"Link in " + link.Attr("ref"), runStyle{link: target}}}})
		}
	}
	for comment := range frame.Related("comments").All("comment") {
		w.line("Comment on " + comment.Attr("ref") + ": " + xlsx.TextOf(comment.Child("text")))
	}
	w.shapes(w.part.Element)
	return w.String()
}
