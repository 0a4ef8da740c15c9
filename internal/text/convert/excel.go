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
		// Rows of one cell before the first wider one are titles, and not the table's header.
		if titles := slices.IndexFunc(rows, isWide); titles <= maxTitleRows {
			for range titles {
				title := rows[0].Cells[len(rows[0].Cells)-1].Text
				blocks = append(blocks, "**"+plain.OneLine(title)+"**"+mark(rows[0].Hidden, " (hidden row)"))
				rows = rows[1:]
			}
		}
		blocks = append(blocks, sheetTable(rows, frame), extras)
	}
	return joinBlocks(blocks), nil
}

// maxTitleRows tells titles from a list that has a remark beside one of its items.
const maxTitleRows = 5

func isWide(row xlsx.Row) bool {
	return slices.IndexFunc(row.Cells, func(cell xlsx.Cell) bool { return cell.Text != "" }) < len(row.Cells)-1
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
	x := 0
	for columns := range frame.Child("cols").All("col") {
		for x = max(x, columns.Int("min")-1); x < min(columns.Int("max"), len(header)); x++ {
			header[x].Text += mark(columns.Bool("hidden"), " (hidden column)")
		}
	}
	rows[0].Cells = header

	escape := strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>", "\r", "<br>")
	var lines []string
	for y, row := range rows {
		var texts []string
		for x, cell := range row.Cells {
			if used[x] {
				struck := mark(cell.IsStruck, "~~")
				texts = append(texts, struck+escape.Replace(strings.TrimSpace(cell.Text))+struck)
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
	w := drawingWriter{part: frame.Follow("drawing")}
	for link := range frame.All("hyperlink") {
		if target := frame.Links[link.Attr("id")].Target; target != "" {
			w.paragraph(paragraph{runs: []run{{"Link in " + link.Attr("ref"), runStyle{link: target}}}})
		}
	}
	for comment := range frame.Follow("comments").All("comment") {
		w.line("Comment on " + comment.Attr("ref") + ": " + xlsx.TextOf(comment.Child("text")))
	}
	w.shapes(w.part.Element)
	return w.String()
}
