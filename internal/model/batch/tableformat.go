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

// tableFormat is how an output that is a table is written.
type tableFormat struct {
	delimiter rune // 0 for a workbook
	heading   func(field string) string
	notify    func(string)
}

// tableFormat is nil unless the output is named as a table. Call it once the input has been read.
func (r *run) tableFormat() *tableFormat {
	format := &tableFormat{heading: r.source.Heading, notify: r.Notify}
	switch strings.ToLower(filepath.Ext(r.Output)) {
	case ".csv":
		format.delimiter = r.source.Delimiter()
	case ".tsv":
		format.delimiter = '\t'
	case ".xlsx":
	default:
		return nil
	}
	return format
}

type tableWriter interface {
	write(cells []string) error
	close() (shortened int, err error)
}

func (f *tableFormat) newWriter(to io.Writer, ascii bool) (tableWriter, error) {
	if f.delimiter == 0 {
		book, err := xlsx.NewWriter(to)
		return workbookWriter{book}, err
	}
	w := delimitedWriter{bufio.NewWriter(to), string(f.delimiter)}
	if !ascii {
		_, _ = w.to.WriteString("\ufeff") // or Excel takes the text for a legacy encoding
	}
	return w, nil
}

type delimitedWriter struct {
	to        *bufio.Writer
	delimiter string
}

// write quotes more than encoding/csv does: a spreadsheet that also
// splits at semicolons or tabs would otherwise find a formula inside a cell.
func (w delimitedWriter) write(cells []string) error {
	for i, cell := range cells {
		cell = inert(cell)
		if strings.ContainsAny(cell, ",;\t\"\r\n"+w.delimiter) || strings.HasPrefix(cell, " ") {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		cells[i] = cell
	}
	_, err := w.to.WriteString(strings.Join(cells, w.delimiter) + "\n")
	return err
}

func (w delimitedWriter) close() (int, error) { return 0, w.to.Flush() }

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

type workbookWriter struct{ book *xlsx.Writer }

func (w workbookWriter) write(texts []string) error {
	cells := make([]xlsx.Cell, len(texts))
	for i, text := range texts {
		cells[i] = xlsx.Cell{Text: text, IsNumber: survivesAsNumber(text)}
	}
	return w.book.Write(cells)
}

func (w workbookWriter) close() (int, error) { return w.book.Shortened, w.book.Close() }

// survivesAsNumber holds if Excel would show a number as it is written. It does not for 007, 1.50 or a long id.
func survivesAsNumber(text string) bool {
	const longest = 11
	if len(text) > longest || !json.Valid([]byte(text)) {
		return false
	}
	number, err := strconv.ParseFloat(text, 64)
	return err == nil && strconv.FormatFloat(number, 'f', -1, 64) == text
}
