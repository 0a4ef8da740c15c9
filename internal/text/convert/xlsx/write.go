package xlsx

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"
)

// Excel refuses a workbook that is past these limits.
const (
	MaxRows       = 1 << 20
	MaxCellLength = 32767 // in UTF-16 code units
)

const (
	schemas     = "http://schemas.openxmlformats.org/"
	contentType = "application/vnd.openxmlformats-"
	relations   = `<Relationships xmlns="` + schemas + `package/2006/relationships"><Relationship Id="rId1" Type="` +
		schemas + `officeDocument/2006/relationships/`
)

// fixedParts are all of a workbook but its sheet.
var fixedParts = [...]struct{ name, content string }{
	{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="` + contentType + `package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + contentType + `officedocument.spreadsheetml.sheet.main+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + contentType + `officedocument.spreadsheetml.worksheet+xml"/></Types>`},
	{"_rels/.rels", relations + `officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/_rels/workbook.xml.rels", relations + `worksheet" Target="worksheets/sheet1.xml"/></Relationships>`},
	{"xl/workbook.xml", `<workbook xmlns="` + schemas + `spreadsheetml/2006/main" xmlns:r="` + schemas + `officeDocument/2006/relationships">` +
		`<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`},
}

// Writer streams a workbook of one sheet. Text is stored as text, so none of it is ever run as a formula.
type Writer struct {
	Shortened int // cells that were cut to MaxCellLength

	archive *zip.Writer
	sheet   *bufio.Writer
	rows    int
}

// NewWriter starts a workbook. It is whole only after Close.
func NewWriter(to io.Writer) (*Writer, error) {
	archive := zip.NewWriter(to)
	for _, part := range fixedParts {
		file, err := archive.Create(part.name)
		if err != nil {
			return nil, err
		}
		if _, err := io.WriteString(file, xml.Header+part.content); err != nil {
			return nil, err
		}
	}
	file, err := archive.Create("xl/worksheets/sheet1.xml")
	if err != nil {
		return nil, err
	}
	w := &Writer{archive: archive, sheet: bufio.NewWriter(file)}
	_, err = w.sheet.WriteString(xml.Header + `<worksheet xmlns="` + schemas + `spreadsheetml/2006/main"><sheetData>`)
	return w, err
}

// Write adds a row.
func (w *Writer) Write(cells []Cell) error {
	w.rows++
	if w.rows > MaxRows || len(cells) > maxColumns {
		return errors.New("a workbook cannot hold that many rows or columns")
	}
	// The buffer keeps its first error, and gives it for the last write.
	fmt.Fprintf(w.sheet, `<row r="%d">`, w.rows)
	for i, cell := range cells {
		switch {
		case cell.Text == "":
		case cell.IsNumber:
			fmt.Fprintf(w.sheet, `<c r="%s%d"><v>%s</v></c>`, columnName(i+1), w.rows, cell.Text)
		default:
			fmt.Fprintf(w.sheet, `<c r="%s%d" t="inlineStr"><is><t xml:space="preserve">`, columnName(i+1), w.rows)
			_ = xml.EscapeText(w.sheet, []byte(escape(w.shorten(cell.Text))))
			fmt.Fprint(w.sheet, `</t></is></c>`)
		}
	}
	_, err := w.sheet.WriteString(`</row>`)
	return err
}

// Close ends the workbook.
func (w *Writer) Close() error {
	fmt.Fprint(w.sheet, `</sheetData></worksheet>`)
	if err := w.sheet.Flush(); err != nil {
		return err
	}
	return w.archive.Close()
}

func (w *Writer) shorten(text string) string {
	length, end := 0, 0
	for i, r := range text {
		if length < MaxCellLength {
			end = i
		}
		length += utf16.RuneLen(r)
		if length > MaxCellLength {
			w.Shortened++
			return text[:end] + "…"
		}
	}
	return text
}

// escape is the reverse of unescape.
func escape(text string) string {
	if strings.Contains(text, "_x") {
		text = strings.ReplaceAll(text, "_x", "_x005F_x")
	}
	var escaped strings.Builder
	for _, r := range text {
		if r < ' ' && r != '\n' && r != '\t' {
			fmt.Fprintf(&escaped, "_x%04X_", r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// columnName is the reverse of columnOf.
func columnName(column int) (name string) {
	for ; column > 0; column = (column - 1) / 26 {
		name = string(rune('A'+(column-1)%26)) + name
	}
	return name
}
