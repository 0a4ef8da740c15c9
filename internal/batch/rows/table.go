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
)

// noDelimiter reads a table of one column, whose commas are text.
const noDelimiter = '\x1f'

// layout is how a table is laid out.
type layout struct {
	delimiter rune
	line      int  // of the header
	titles    int  // rows above it
	width     int  // its named columns
	named     bool // it has every wanted field
	regular   bool // most rows below have as many cells
}

func (l layout) beats(other layout) bool {
	if l.named != other.named {
		return l.named
	}
	if l.regular != other.regular {
		return l.regular
	}
	return l.width > other.width
}

// convinces reports whether text that nothing declares to be a table is one.
func (l layout) convinces(wanted []string) bool {
	if slices.ContainsFunc(wanted, func(name string) bool { return loose(name) != TextField }) {
		return l.named || l.width > 1
	}
	return l.named && l.width > 1 && (l.regular || l.titles == 0)
}

func newCSV(r io.Reader, delimiter rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = delimiter, -1, delimiter != '\t' && delimiter != noDelimiter
	return reader
}

// findLayout tries each delimiter, and each of the first rows as the header.
// Only a row that is narrower than the header can be a title above it, so no row of data is ever taken for one.
func findLayout(sample []byte, wanted []string) layout {
	const mostTitles, enough = 20, 60
	best := layout{delimiter: ',', line: 1}
	for _, delimiter := range []rune{noDelimiter, ',', ';', '\t', '|'} {
		reader := newCSV(bytes.NewReader(sample), delimiter)
		reader.LazyQuotes = true
		var records [][]string
		var lines []int
		for len(records) < enough {
			record, err := reader.Read()
			if err != nil {
				break
			}
			// Excel writes sep=; above a table to name its delimiter.
			if line, _ := reader.FieldPos(0); filled(record) > 0 && (line > 1 || !strings.HasPrefix(record[0], "sep=")) {
				records, lines = append(records, record), append(lines, line)
			}
		}
		widest := 0
		for i, record := range records[:min(len(records), mostTitles)] {
			candidate := layout{delimiter, lines[i], i, filled(record), hasAll(record, wanted), mostlyAsWide(records[i+1:], len(record))}
			alone := candidate.width == 1 && widest <= 1 && candidate.named && delimiter == noDelimiter
			if (candidate.width > widest || alone) && (len(record) > 1 || delimiter == noDelimiter) && candidate.beats(best) {
				best = candidate
			}
			widest = max(widest, candidate.width)
		}
	}
	return best
}

func filled(record []string) (n int) {
	for _, cell := range record {
		if !blank(cell) {
			n++
		}
	}
	return n
}

func hasAll(header, wanted []string) bool {
	return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(name string) bool {
		return !slices.ContainsFunc(header, func(cell string) bool { return loose(cell) == loose(name) })
	})
}

func mostlyAsWide(records [][]string, width int) bool {
	alike := 0
	for _, record := range records {
		if len(record) == width {
			alike++
		}
	}
	return alike > 0 && 2*alike >= len(records)
}

func (s *Source) readTable(text *tap, layout layout, emit func(Row) error) error {
	reader := newCSV(text, layout.delimiter)
	var header, names []string
	for {
		record, line, err := readRecord(text, reader)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case line > 0 && line < layout.line:
		case err != nil:
			return err
		case filled(record) == 0:
		case layout.titles > 0 && filled(record) == 1 && record[0] == "```": // a table pasted from a chat
		case header == nil:
			header, names = record, s.fieldNames(columnNames(record))
		case len(header) > 1 && slices.Equal(record, header): // files joined end to end
		case len(record) > len(names) && filled(record[min(len(header), len(record)):]) > 0:
			return text.errorf(line, "the row has %d cells, but the header on line %d has %d. Put quotes around a cell that holds %q",
				len(record), layout.line, len(header), layout.delimiter)
		default:
			if err := emit(tableRow(header, names, record)); err != nil {
				return err
			}
		}
	}
}

func tableRow(header, names, record []string) Row {
	row := Row{Fields: make([]Field, 0, len(names))}
	for i, name := range names {
		cell := ""
		if i < len(record) {
			cell = record[i]
		}
		// Spreadsheets save columns that were once touched and hold nothing.
		if !blank(header[i]) || !blank(cell) {
			row.Fields = append(row.Fields, textField(name, cell))
		}
	}
	return row
}

func columnNames(header []string) []string {
	names := make([]string, len(header))
	uses := map[string]int{}
	for i, cell := range header {
		if names[i] = strings.Join(strings.Fields(strings.Trim(cell, "\ufeff")), " "); names[i] == "" {
			names[i] = fmt.Sprintf("column_%d", i+1)
		}
		if uses[names[i]]++; uses[names[i]] > 1 {
			names[i] = fmt.Sprintf("%s_%d", names[i], uses[names[i]])
		}
	}
	return names
}

// fieldNames gives the same names however a header is typed: the prompt's
// spelling, or else lower case. Columns that only spelling tells apart keep it.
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

// readRecord forgives a stray quote that leaves no doubt, as in 5" nails. The
// parser's own lenient mode would also let an open quote swallow the rows after it.
func readRecord(text *tap, reader *csv.Reader) (record []string, line int, err error) {
	record, err = reader.Read()
	broken, _ := errors.AsType[*csv.ParseError](err)
	if err != nil && broken == nil {
		return nil, 0, err
	}
	raw, err := text.take(reader.InputOffset())
	if err != nil {
		return nil, 0, err
	}
	if broken == nil {
		for i, cell := range record {
			// Spaces around a cell are padding, unless quotes hold them.
			if trimmed := strings.Trim(cell, " "); trimmed != cell && !strings.ContainsAny(cell, "\"\n") && !bytes.Contains(raw, []byte(`"`+cell+`"`)) {
				record[i] = trimmed
			}
		}
		line, _ = reader.FieldPos(0)
		return record, line, nil
	}
	oneLine := strings.Trim(string(raw), "\r\n")
	switch {
	case errors.Is(broken, csv.ErrBareQuote):
		lenient := newCSV(strings.NewReader(oneLine+"\n"), reader.Comma)
		lenient.LazyQuotes = true
		if record, err = lenient.Read(); err == nil && !strings.HasSuffix(record[len(record)-1], "\n") {
			return record, broken.StartLine, nil
		}
	case broken.StartLine == broken.Line && (reader.Comma == '\t' || reader.Comma == noDelimiter):
		// Most programs that write tabs do not quote at all.
		return strings.Split(oneLine, string(reader.Comma)), broken.StartLine, nil
	}
	return nil, broken.StartLine, text.errorf(broken.StartLine, `a quoted cell does not end properly. Close it, and write a quote inside it as ""`)
}
