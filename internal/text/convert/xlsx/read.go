// Package xlsx reads Excel workbooks. It stands in for excelize, which adds
// about 2 ms to the start of every program that links it.
//
// A cell gives the value that Excel stored, so formulas are not computed.
// Dates and times are written as ISO 8601, percentages keep their sign, and a
// format of zeros keeps its leading zeros. Other formats are not applied.
package xlsx

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/text/convert/archive"
)

const maxColumns = 16384 // Excel's own limit

// Workbook is an open file.
type Workbook struct {
	Sheets []Sheet

	archive  *archive.Archive
	strings  []string
	formats  []numberFormat // by style
	from1904 bool
}

// Sheet is a worksheet.
type Sheet struct {
	Name   string
	Hidden bool
	part   string
}

// Row is a row with something in it. Its cells start at column A, and end with the last that is not empty.
type Row struct {
	Number int // from 1
	Cells  []Cell
}

// Cell is one value.
type Cell struct {
	Text     string
	IsNumber bool // Text is a plain number
}

// Open reads a workbook's list of sheets, its strings and its formats.
func Open(data []byte) (*Workbook, error) {
	files, err := archive.Open(data)
	if err != nil {
		return nil, err
	}
	main := files.Main()
	if !strings.HasSuffix(main, ".xml") {
		return nil, errors.New("it is not an .xlsx workbook")
	}
	root, err := files.Tree(main)
	if err != nil {
		return nil, err
	}
	relations, err := files.Relations(main)
	if err != nil {
		return nil, err
	}
	from1904, _ := strconv.ParseBool(root.Child("workbookPr").Attr("date1904"))
	book := &Workbook{archive: files, from1904: from1904}
	for sheet := range root.All("sheet") {
		if relation := relations[sheet.Attr("id")]; relation.Kind == "worksheet" {
			hidden := strings.HasSuffix(strings.ToLower(sheet.Attr("state")), "hidden")
			book.Sheets = append(book.Sheets, Sheet{sheet.Attr("name"), hidden, relation.Target})
		}
	}
	if len(book.Sheets) == 0 {
		return nil, errors.New("it has no worksheets")
	}
	if part := relations.Of("sharedStrings"); files.Has(part) {
		for item, err := range book.elements(part, "si") {
			if err != nil {
				return nil, err
			}
			book.strings = append(book.strings, textOf(item))
		}
	}
	styles, err := files.OptionalTree(relations.Of("styles"))
	book.formats = formatsOf(styles)
	return book, err
}

// elements streams the elements of one name from a part.
func (b *Workbook) elements(part, name string) iter.Seq2[*archive.Element, error] {
	return func(yield func(*archive.Element, error) bool) {
		stream, err := b.archive.Stream(part)
		if err != nil {
			yield(nil, err)
			return
		}
		defer stream.Close()
		for decoder := archive.NewDecoder(stream); ; {
			token, err := decoder.RawToken()
			if errors.Is(err, io.EOF) {
				return
			}
			var element *archive.Element
			if start, ok := token.(xml.StartElement); ok && start.Name.Local == name {
				element, err = archive.ReadElement(decoder, start)
			}
			if err != nil {
				yield(nil, fmt.Errorf("its part %s is damaged: %w", part, err))
				return
			}
			if element != nil && !yield(element, nil) {
				return
			}
		}
	}
}

// Rows yields the rows of a sheet that have something in them. An error ends it.
func (b *Workbook) Rows(sheet Sheet) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		number := 0
		for element, err := range b.elements(sheet.part, "row") {
			number = max(element.Int("r"), number+1)
			row := Row{Number: number}
			if err == nil {
				row.Cells, err = b.cells(element)
			}
			if err != nil {
				yield(Row{}, err)
				return
			}
			if len(row.Cells) > 0 && !yield(row, nil) {
				return
			}
		}
	}
}

func (b *Workbook) cells(row *archive.Element) ([]Cell, error) {
	var cells []Cell
	column, size := 0, 0
	for element := range row.All("c") {
		column = max(columnOf(element.Attr("r")), column+1)
		if cell := b.cell(element); cell.Text != "" {
			cells = append(cells, make([]Cell, column-len(cells))...)
			cells[column-1] = cell
			size += len(cell.Text)
		}
	}
	// Empty cells and shared strings take more room than the file gave them.
	return cells, b.archive.Spend(uint64(size + 3*len(cells)))
}

// columnOf reads a reference such as AB12. Column A is 1.
func columnOf(reference string) (column int) {
	for _, letter := range strings.TrimRight(reference, "0123456789") {
		column = min(column*26+int(letter&0x1f), maxColumns)
	}
	return column
}

func (b *Workbook) cell(element *archive.Element) Cell {
	value := element.Child("v").Text()
	switch kind := element.Attr("t"); {
	case kind == "inlineStr":
		return Cell{Text: textOf(element.Child("is"))}
	case value == "" && kind != "str" && element.Child("f").Text() != "":
		// Libraries write formulas without computing them.
		return Cell{Text: "=" + element.Child("f").Text()}
	case kind == "s":
		index, err := strconv.Atoi(value)
		if err != nil || index < 0 || index >= len(b.strings) {
			return Cell{}
		}
		return Cell{Text: b.strings[index]}
	case kind == "b" && value != "":
		return Cell{Text: strings.ToUpper(strconv.FormatBool(value == "1" || value == "true"))}
	case kind == "n" || kind == "":
		var format numberFormat
		if style := element.Int("s"); style >= 0 && style < len(b.formats) {
			format = b.formats[style]
		}
		return format.apply(value, b.from1904)
	}
	return Cell{Text: unescape(value)}
}

// textOf joins the runs of a string, without its phonetic guide.
func textOf(item *archive.Element) string {
	var text strings.Builder
	text.WriteString(item.Child("t").Text())
	for run := range item.All("r") {
		text.WriteString(run.Child("t").Text())
	}
	return unescape(text.String())
}

var escapedChar = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`) })

// unescape reads the characters that XML cannot hold, such as _x000D_.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedChar().ReplaceAllStringFunc(text, func(escaped string) string {
		code, _ := strconv.ParseUint(escaped[2:6], 16, 16)
		return string(rune(code))
	})
}
