package rows

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/text/convert/xlsx"
)

func newCSV(r io.Reader, delimiter rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = delimiter, -1, delimiter != '\t' && delimiter != noDelimiter
	return reader
}

var errNoColumn = errors.New("lacks a column that the prompt names")

// table turns records into rows.
type table struct {
	shape
	source *Source
	name   string
	emit   func(Row) error
	cells  []xlsx.Cell // of the record, in a workbook; they are in their columns for certain, even beyond the header

	header, names []string
}

func (s *Source) newTable(name string, shape shape, emit func(Row) error) *table {
	if shape.titles > 0 {
		s.note("%s: the header is on line %d; what stands above it is left out", name, shape.line)
	}
	return &table{shape: shape, source: s, name: name, emit: emit}
}

func (t *table) read(text *tap) error {
	reader := newCSV(text, t.delimiter)
	for {
		record, raw, line, err := readRecord(text, reader)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case line > 0 && line < t.line:
			continue
		case err != nil:
			return err
		}
		records, err := t.unmerge(record, raw, line)
		if err != nil {
			return err
		}
		for i, record := range records {
			if err := t.add(record, line+i); err != nil {
				return err
			}
		}
	}
}

// unmerge returns the rows of a TSV that stray quotes have made into one record, or else that record.
// Most programs that write tabs do not quote, and a cell that really spans lines seldom leaves a tab on each.
func (t *table) unmerge(record []string, raw []byte, line int) ([][]string, error) {
	swallowsRows := func(cell string) bool { return strings.Contains(cell, "\n") && strings.Contains(cell, "\t") }
	if t.delimiter != '\t' || !slices.ContainsFunc(record, swallowsRows) {
		return [][]string{record}, nil
	}
	var records [][]string
	certain := true
	for text := range strings.Lines(string(bytes.Trim(raw, "\r\n"))) {
		cells := strings.Split(strings.TrimRight(text, "\r\n"), "\t")
		if len(cells) == 1 && !blank(text) {
			return [][]string{record}, nil
		}
		certain = certain && (len(cells) == len(t.header) || blank(text))
		records = append(records, cells)
	}
	if !certain {
		return nil, fmt.Errorf("%s, line %d: a quote here makes one cell of lines that look like rows. Remove it, or save the file as CSV",
			t.name, line)
	}
	return records, nil
}

func (t *table) add(record []string, line int) error {
	isFence := t.titles > 0 && filled(record) == 1 && record[0] == "```"    // a table pasted from a chat
	isRepeatedHeader := len(t.header) > 1 && slices.Equal(record, t.header) // files joined end to end
	isTooWide := filled(record[min(len(t.header), len(record)):]) > 0
	switch {
	case line < t.line, filled(record) == 0, isFence, isRepeatedHeader:
		return nil
	case t.header == nil:
		t.setHeader(record)
		return t.checkColumns()
	case isTooWide && t.cells != nil:
		t.setHeader(slices.Concat(t.header, make([]string, len(record)-len(t.header))))
	case isTooWide:
		return fmt.Errorf("%s, line %d: the row has %d cells, but the header on line %d has %d. Put quotes around a cell that holds %q",
			t.name, line, len(record), t.line, len(t.header), t.delimiter)
	}
	return t.emit(t.row(record))
}

func (t *table) setHeader(header []string) {
	t.header, t.names = header, t.source.fieldNames(columnNames(header))
}

// checkColumns names the file at fault, where there are several.
func (t *table) checkColumns() error {
	header := t.row(t.names)
	for _, name := range t.source.Wanted {
		if len(t.source.inputs) > 1 && !header.Has(name) {
			return fault.Usage("%s %w: {{%s}}. Its columns are: %s",
				t.name, errNoColumn, name, strings.Join(columnNames(t.header), ", "))
		}
	}
	return nil
}

func (t *table) row(record []string) Row {
	row := Row{Fields: make([]Field, 0, len(t.names))}
	for i, name := range t.names {
		text := ""
		if i < len(record) {
			text = record[i]
		}
		field := textField(name, text)
		if i < len(t.cells) {
			field.Cell = &t.cells[i]
		}
		// Spreadsheets save columns that were once touched and hold nothing.
		if !blank(t.header[i]) || !blank(text) {
			row.Fields = append(row.Fields, field)
		}
	}
	return row
}

func columnNames(header []string) []string {
	names := make([]string, len(header))
	uses := map[string]int{}
	for i, cell := range header {
		names[i] = strings.Join(strings.Fields(strings.Trim(cell, "\ufeff")), " ")
		if names[i] == "" {
			names[i] = fmt.Sprintf("column_%d", i+1)
		}
		uses[names[i]]++
		if uses[names[i]] > 1 {
			names[i] = fmt.Sprintf("%s_%d", names[i], uses[names[i]])
		}
	}
	return names
}

// fieldNames gives the same names however a header is typed: the prompt's
// spelling, or else lower case. Columns that only spelling tells apart keep it.
// The keys that version 0.1 stored depend on these names.
func (s *Source) fieldNames(columns []string) []string {
	uses := map[string]int{}
	for _, column := range columns {
		uses[loose(column)]++
	}
	names := slices.Clone(columns)
	for i, column := range columns {
		if uses[loose(column)] > 1 {
			continue
		}
		names[i] = strings.ToLower(column)
		if at := slices.IndexFunc(s.Wanted, func(name string) bool { return loose(name) == loose(column) }); at >= 0 {
			names[i] = s.Wanted[at]
		}
		s.headings[names[i]] = column
	}
	return names
}

// Heading is a field's name as the input's header has it, once that has been read.
func (s *Source) Heading(field string) string { return cmp.Or(s.headings[field], field) }

// Delimiter is that of the CSV input, once it has been read, or else a comma.
func (s *Source) Delimiter() rune { return cmp.Or(s.delimiter, ',') }

// readRecord forgives a stray quote that leaves no doubt, as in 5" nails. The
// parser's own lenient mode would also let an open quote swallow the rows after it.
func readRecord(text *tap, reader *csv.Reader) (record []string, raw []byte, line int, err error) {
	record, err = reader.Read()
	broken, _ := errors.AsType[*csv.ParseError](err)
	if err != nil && broken == nil {
		return nil, nil, 0, err
	}
	raw, err = text.take(reader.InputOffset())
	if err != nil {
		return nil, nil, 0, err
	}
	if broken == nil {
		for i, cell := range record {
			// Spaces around a cell are padding, unless quotes hold them.
			trimmed := strings.Trim(cell, " ")
			if trimmed != cell && !strings.ContainsAny(cell, "\"\n") && !bytes.Contains(raw, []byte(`"`+cell+`"`)) {
				record[i] = trimmed
			}
		}
		line, _ = reader.FieldPos(0)
		return record, raw, line, nil
	}
	oneLine := strings.Trim(string(raw), "\r\n")
	switch {
	case errors.Is(broken, csv.ErrBareQuote):
		lenient := newCSV(strings.NewReader(oneLine+"\n"), reader.Comma)
		lenient.LazyQuotes = true
		record, err = lenient.Read()
		if err == nil && !strings.HasSuffix(record[len(record)-1], "\n") {
			return record, raw, broken.StartLine, nil
		}
	case broken.StartLine == broken.Line && (reader.Comma == '\t' || reader.Comma == noDelimiter):
		// Most programs that write tabs do not quote at all.
		return strings.Split(oneLine, string(reader.Comma)), raw, broken.StartLine, nil
	}
	return nil, nil, broken.StartLine, text.errorf(broken.StartLine,
		`a quoted cell does not end properly. Close it, and write a quote inside it as ""`)
}
