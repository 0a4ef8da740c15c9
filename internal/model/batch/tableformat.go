package batch

import (
	"bufio"
	"encoding/json"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/text/convert/xlsx"
)

const workbook = ".xlsx"

// tableFormat is the output's extension if it names a table, and otherwise empty.
func (job Job) tableFormat() string {
	format := strings.ToLower(filepath.Ext(job.Output))
	if format == ".csv" || format == ".tsv" || format == workbook {
		return format
	}
	return ""
}

type tableWriter interface {
	Write(cells []xlsx.Cell) error
	Close() error
}

func (r *run) newTableWriter(to io.Writer, ascii bool) (tableWriter, error) {
	w := delimitedWriter{bufio.NewWriter(to), string(r.source.Delimiter())}
	switch r.tableFormat() {
	case workbook:
		return xlsx.NewWriter(to)
	case ".tsv":
		w.delimiter = "\t"
	}
	if !ascii {
		_, _ = w.to.WriteString("\ufeff") // or Excel takes the text for a legacy encoding
	}
	return w, nil
}

type delimitedWriter struct {
	to        *bufio.Writer
	delimiter string
}

// Write quotes more than encoding/csv does: a spreadsheet that also
// splits at semicolons or tabs would otherwise find a formula inside a cell.
func (w delimitedWriter) Write(cells []xlsx.Cell) error {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		text := inert(cell.Text)
		if strings.ContainsAny(text, ",;\t\"\r\n"+w.delimiter) || strings.HasPrefix(text, " ") {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		texts[i] = text
	}
	_, err := w.to.WriteString(strings.Join(texts, w.delimiter) + "\n")
	return err
}

func (w delimitedWriter) Close() error { return w.to.Flush() }

// inert puts an apostrophe before a cell that a spreadsheet would run. A plain number stays a number.
func inert(cell string) string {
	start := strings.TrimLeftFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf) })
	if strings.IndexAny(start, "=+-@＝＋－＠") != 0 && strings.IndexAny(cell, "\t\r") != 0 {
		return cell
	}
	if _, err := strconv.ParseFloat(cell, 64); err == nil && json.Valid([]byte(cell)) {
		return cell
	}
	return "'" + cell
}

// survivesAsNumber holds if Excel would show a number as it is written. It does not for 007, 1.50 or a long id.
func survivesAsNumber(text string) bool {
	const longest = 11
	if len(text) > longest || !json.Valid([]byte(text)) {
		return false
	}
	number, err := strconv.ParseFloat(text, 64)
	return err == nil && strconv.FormatFloat(number, 'f', -1, 64) == text
}
