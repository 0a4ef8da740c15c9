// Package xlsx reads and writes Excel workbooks. It stands in for excelize,
// which adds about 2 ms to the start of every program that links it.
//
// A cell gives the value that Excel stored, so formulas are not computed.
// Dates and times are written as ISO 8601. Other numbers keep all their digits,
// and what their format says of them: a percent sign, a currency, a unit or
// leading zeros. A cell that was read can be written again as what it was.
package xlsx

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/convert/archive"
	"github.com/devinify/devinify/internal/text/convert/symbol"
)

const maxColumns = 16384 // Excel's own limit

// Workbook is an open file.
type Workbook struct {
	Sheets []Sheet

	files    *archive.Archive
	strings  []string
	styles   map[int]*style
	frames   map[Sheet]archive.Part
	from1904 bool

	isUncomputed bool // it asks Excel to compute all formulas when it is opened
}

// Sheet is a worksheet, or a chart on a tab of its own.
type Sheet struct {
	Name   string
	Hidden bool
	part   string
}

// Row is a row with something in it. Its cells start at column A, and end with the last that is not empty.
// A cell that is merged down several rows is in each of them.
type Row struct {
	Number int // from 1
	Hidden bool
	Cells  []Cell
}

// Cell is one value.
type Cell struct {
	Text     string
	IsNumber bool // Text is a plain number
	IsStruck bool // a line goes through it

	stored string // the number behind Text, in a cell that was read
	style  *style // of that number
}

// IsTyped reports whether a cell was read as a number in any format, such as a date, or as a truth value.
func (c Cell) IsTyped() bool { return c.stored != "" }

type style struct {
	Format
	numberFormat
	font *archive.Element
}

// numberFormat is a format as the file has it.
type numberFormat struct {
	id   int
	code string // empty for a built-in one, which follows the reader's locale
}

// Open reads a workbook's list of sheets, its strings and its formats.
func Open(data []byte) (*Workbook, error) {
	files, err := archive.Open(data)
	if err != nil {
		return nil, err
	}
	return From(files)
}

// From is Open for a file that is open already.
func From(files *archive.Archive) (*Workbook, error) {
	name := files.Main()
	if !strings.HasSuffix(name, ".xml") {
		return nil, errors.New("it is not an .xlsx workbook")
	}
	main := files.Part(name)
	book := &Workbook{files: files, frames: map[Sheet]archive.Part{}}
	book.from1904, book.isUncomputed = main.Child("workbookPr").Bool("date1904"), main.Child("calcPr").Bool("fullCalcOnLoad")
	for sheet := range main.All("sheet") {
		if link := main.Links[sheet.Attr("id")]; link.Kind == "worksheet" || link.Kind == "chartsheet" {
			hidden := strings.HasSuffix(strings.ToLower(sheet.Attr("state")), "hidden")
			book.Sheets = append(book.Sheets, Sheet{sheet.Attr("name"), hidden, link.Target})
			files.Spend(files.Size(link.Target))
		}
	}
	if len(book.Sheets) == 0 {
		return nil, cmp.Or(files.Err, errors.New("it has no worksheets"))
	}
	if part := main.Links["sharedStrings"].Target; files.Has(part) {
		files.Spend(files.Size(part))
		for item := range files.Elements(part, "si") {
			book.strings = append(book.strings, TextOf(item))
		}
	}
	book.styles = stylesOf(main.Follow("styles"))
	return book, files.Err
}

func stylesOf(part archive.Part) map[int]*style {
	codes := map[int]string{}
	for format := range part.Child("numFmts").All("numFmt") {
		codes[format.Int("numFmtId")] = format.Attr("formatCode")
	}
	fonts := map[int]*archive.Element{}
	for font := range part.Child("fonts").All("font") {
		fonts[len(fonts)] = font
	}
	styles := map[int]*style{}
	for e := range part.Child("cellXfs").All("xf") {
		id := e.Int("numFmtId")
		format := ParseFormat(cmp.Or(codes[id], builtInFormat(id)))
		styles[len(styles)] = &style{format, numberFormat{id, codes[id]}, fonts[e.Int("fontId")]}
	}
	return styles
}

// Frame is all of a sheet but its rows: the columns' settings, merged cells, and links to comments and drawings.
func (b *Workbook) Frame(sheet Sheet) archive.Part {
	if _, known := b.frames[sheet]; !known {
		b.frames[sheet] = b.files.Skim(sheet.part, "sheetData")
	}
	return b.frames[sheet]
}

// merge is the first column of a merged range.
type merge struct {
	column, lastRow int
	cell            Cell
}

// Rows yields the rows of a sheet that have something of their own in them. An error ends it.
func (b *Workbook) Rows(sheet Sheet) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		starting := map[int][]merge{} // by first row
		for merged := range b.Frame(sheet).All("mergeCell") {
			from, to, _ := strings.Cut(merged.Attr("ref"), ":")
			column, firstRow := position(from)
			_, lastRow := position(to)
			starting[firstRow] = append(starting[firstRow], merge{column: column, lastRow: lastRow})
		}
		var open []merge
		number := 0
		for element := range b.files.Elements(sheet.part, "row") {
			number = max(element.Int("r"), number+1)
			cells := b.cells(element)
			if len(cells) == 0 {
				continue
			}
			open = slices.DeleteFunc(open, func(m merge) bool { return m.lastRow < number })
			for _, m := range open {
				cells = b.put(cells, m.column, m.cell)
			}
			for _, m := range starting[number] {
				if m.column >= 1 && m.column <= len(cells) {
					open = append(open, merge{m.column, m.lastRow, cells[m.column-1]})
				}
			}
			if b.files.Err == nil && !yield(Row{number, element.Bool("hidden"), cells}, nil) {
				return
			}
		}
		if b.files.Err != nil {
			yield(Row{}, b.files.Err)
		}
	}
}

func (b *Workbook) cells(row *archive.Element) (cells []Cell) {
	column := 0
	for element := range row.All("c") {
		named, _ := position(element.Attr("r"))
		column = max(named, column+1)
		own := cmp.Or(b.styles[element.Int("s")], plainStyle)
		cell := b.cell(element, own)
		cell.IsStruck = own.font.Child("strike").IsOn()
		cells = b.put(cells, column, cell)
	}
	return cells
}

// put sets the cell of a column, unless it is empty.
func (b *Workbook) put(cells []Cell, column int, cell Cell) []Cell {
	if cell.Text == "" {
		b.files.Spend(1)
		return cells
	}
	// Empty cells and shared strings take more room than the file gave them.
	missing := max(0, column-len(cells))
	b.files.Spend(len(cell.Text) + 6*missing)
	cells = append(cells, make([]Cell, missing)...)
	cells[column-1] = cell
	return cells
}

// position reads a reference such as AB12. Column A is 1.
func position(reference string) (column, row int) {
	letters := strings.TrimRight(reference, "0123456789")
	for _, letter := range letters {
		column = min(column*26+int(letter&0x1f), maxColumns)
	}
	row, _ = strconv.Atoi(reference[len(letters):])
	return column, row
}

func (b *Workbook) cell(element *archive.Element, own *style) Cell {
	text, formula := element.Child("v").Text(), element.Child("f").Text()
	switch kind := element.Attr("t"); {
	case kind == "inlineStr":
		text = TextOf(element.Child("is"))
	case formula != "" && (text == "" && kind != "str" || text == "0" && b.isUncomputed):
		// Libraries write formulas without computing them.
		return Cell{Text: "=" + formula}
	case text == "":
	case kind == "s":
		index, err := strconv.Atoi(text)
		if err != nil || index < 0 || index >= len(b.strings) {
			return Cell{}
		}
		text = b.strings[index]
	case kind == "b" && (text == "1" || text == "true"):
		return Cell{Text: "TRUE", stored: "1"}
	case kind == "b":
		return Cell{Text: "FALSE", stored: "0"}
	case kind == "n" || kind == "":
		return b.number(text, own)
	default:
		text = unescape(text)
	}
	return Cell{Text: symbol.Read(own.font.Val("name"), text)}
}

var plainStyle = &style{}

func (b *Workbook) number(stored string, own *style) Cell {
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return Cell{Text: stored}
	}
	if b.from1904 && own.date {
		const daysFrom1900 = 1462
		stored = decimal(number + daysFrom1900)
	}
	text := own.Apply(stored)
	return Cell{Text: text, IsNumber: text == stored || text == decimal(number), stored: stored, style: own}
}

// TextOf joins the runs of a string, without its phonetic guide.
func TextOf(item *archive.Element) string {
	var text strings.Builder
	text.WriteString(item.Child("t").Text())
	for run := range item.All("r") {
		if run.Val("rPr", "vertAlign") == "superscript" {
			text.WriteByte('^') // or 10³ would read as 103
		}
		drawn := symbol.Read(run.Val("rPr", "rFont"), run.Child("t").Text())
		if run.Child("rPr", "strike").IsOn() {
			drawn = "~~" + drawn + "~~"
		}
		text.WriteString(drawn)
	}
	return unescape(text.String())
}

var escapedChar = plain.Pattern(`_x[0-9A-Fa-f]{4}_`)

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
