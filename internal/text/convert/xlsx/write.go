package xlsx

import (
	"archive/zip"
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"strings"
	"unicode/utf16"
)

// Excel refuses a workbook that is past these limits.
const (
	MaxRows       = 1 << 20
	MaxCellLength = 32767 // in UTF-16 code units
)

// The parts of a workbook besides its sheet.
const (
	contentTypesPart = `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml"
 ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"/>
<Override PartName="/xl/worksheets/sheet1.xml"
 ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"/>
<Override PartName="/xl/styles.xml"
 ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.styles+xml"/>
</Types>`
	fileLinksPart = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="rId1" Target="xl/workbook.xml"
 Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/>
</Relationships>`
	bookLinksPart = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="rId1" Target="worksheets/sheet1.xml"
 Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"/>
<Relationship Id="rId2" Target="styles.xml"
 Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/styles"/>
</Relationships>`
	bookPart = `<workbook xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"
 xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">
<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`
	stylesPart = `<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">
<numFmts>%s</numFmts>
<fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>
<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders><border/></borders>
<cellStyleXfs><xf/></cellStyleXfs>
<cellXfs><xf numFmtId="0"/>%s</cellXfs></styleSheet>`

	// Columns are wide enough for a date and time, which Excel would otherwise show as ####.
	sheetStart = `<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">
<sheetFormatPr defaultColWidth="18" defaultRowHeight="15"/><sheetData>`
)

// Writer streams a workbook of one sheet. Text is stored as text, so none of it is ever run as a formula.
type Writer struct {
	Shortened int // cells that were cut to MaxCellLength

	archive *zip.Writer
	sheet   *bufio.Writer
	rows    int

	styleNumbers    map[numberFormat]int
	formats, styles []byte // their XML
}

// NewWriter starts a workbook. It is whole only after Close.
func NewWriter(to io.Writer) (*Writer, error) {
	w := &Writer{archive: zip.NewWriter(to), styleNumbers: map[numberFormat]int{}}
	err := cmp.Or(
		w.writePart("[Content_Types].xml", contentTypesPart),
		w.writePart("_rels/.rels", fileLinksPart),
		w.writePart("xl/_rels/workbook.xml.rels", bookLinksPart),
		w.writePart("xl/workbook.xml", bookPart))
	if err != nil {
		return nil, err
	}
	file, err := w.archive.Create("xl/worksheets/sheet1.xml")
	w.sheet = bufio.NewWriter(file)
	// The buffer keeps its first error, and gives it for the last write.
	fmt.Fprint(w.sheet, xml.Header, sheetStart)
	return w, err
}

func (w *Writer) writePart(name, content string) error {
	file, err := w.archive.Create(name)
	if err == nil {
		_, err = io.WriteString(file, xml.Header+content)
	}
	return err
}

// Write adds a row. A cell that came from a Workbook keeps its type and its number format.
func (w *Writer) Write(cells []Cell) error {
	w.rows++
	if w.rows > MaxRows || len(cells) > maxColumns {
		return errors.New("a workbook cannot hold that many rows or columns")
	}
	fmt.Fprintf(w.sheet, `<row r="%d">`, w.rows)
	for i, cell := range cells {
		if cell.Text == "" {
			continue
		}
		fmt.Fprintf(w.sheet, `<c r="%s%d"`, columnName(i+1), w.rows)
		switch {
		case cell.style != nil:
			fmt.Fprintf(w.sheet, ` s="%d"><v>%s</v></c>`, w.styleNumber(cell.style.numberFormat), cell.stored)
		case cell.IsTyped():
			fmt.Fprintf(w.sheet, ` t="b"><v>%s</v></c>`, cell.stored)
		case cell.IsNumber:
			fmt.Fprintf(w.sheet, `><v>%s</v></c>`, cell.Text)
		default:
			fmt.Fprint(w.sheet, ` t="inlineStr"><is><t xml:space="preserve">`)
			_ = xml.EscapeText(w.sheet, []byte(escape(w.shorten(cell.Text))))
			fmt.Fprint(w.sheet, `</t></is></c>`)
		}
	}
	_, err := w.sheet.WriteString(`</row>`)
	return err
}

// styleNumber is the place of a format in the workbook's list of styles, to which it is added on its first use.
func (w *Writer) styleNumber(s numberFormat) int {
	const firstCustomFormat = 164
	if w.styleNumbers[s] == 0 {
		w.styleNumbers[s] = len(w.styleNumbers) + 1
		id := s.id
		if s.code != "" {
			id = firstCustomFormat + len(w.styleNumbers)
			w.formats = fmt.Appendf(w.formats, `<numFmt numFmtId="%d" formatCode="%s"/>`, id, html.EscapeString(s.code))
		}
		w.styles = fmt.Appendf(w.styles, `<xf numFmtId="%d" applyNumberFormat="1"/>`, id)
	}
	return w.styleNumbers[s]
}

// Close ends the workbook.
func (w *Writer) Close() error {
	fmt.Fprint(w.sheet, `</sheetData></worksheet>`)
	if err := w.sheet.Flush(); err != nil {
		return err
	}
	styles := strings.Replace(fmt.Sprintf(stylesPart, w.formats, w.styles), "<numFmts></numFmts>", "", 1)
	return errors.Join(w.writePart("xl/styles.xml", styles), w.archive.Close())
}

func (w *Writer) shorten(text string) string {
	units := utf16.Encode([]rune(text))
	if len(units) <= MaxCellLength {
		return text
	}
	w.Shortened++
	return strings.TrimSuffix(string(utf16.Decode(units[:MaxCellLength-1])), "\ufffd") + "…" // half of a pair
}

// escape is the reverse of unescape.
func escape(text string) string {
	var escaped strings.Builder
	for _, r := range strings.ReplaceAll(text, "_x", "_x005F_x") {
		if r < ' ' && r != '\n' && r != '\t' {
			fmt.Fprintf(&escaped, "_x%04X_", r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// columnName is the letters of a column. Column A is 1.
func columnName(column int) (name string) {
	for ; column > 0; column = (column - 1) / 26 {
		name = string(rune('A'+(column-1)%26)) + name
	}
	return name
}
