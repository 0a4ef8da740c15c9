package rows

import (
	"fmt"
	"io"
	"slices"

	"github.com/devinify/devinify/internal/text/convert/xlsx"
)

// A workbook is an archive, and so is held whole.
const maxWorkbookBytes = 100 << 20

func (s *Source) readWorkbook(name string, content io.Reader, emit func(Row) error) error {
	data, err := io.ReadAll(io.LimitReader(content, maxWorkbookBytes+1))
	if err != nil {
		return err
	}
	if len(data) > maxWorkbookBytes {
		return fmt.Errorf("%s is larger than the limit of %d MiB for a workbook: save the rows as CSV UTF-8",
			name, maxWorkbookBytes>>20)
	}
	book, err := xlsx.Open(data)
	if err != nil {
		return fmt.Errorf("cannot read %s as a workbook: %w", name, err)
	}
	sheet, shape := s.chooseSheet(name, book)
	table := s.newTable(name, shape, emit)
	s.HasWorkbook = true
	for row, err := range book.Rows(sheet) {
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if row.Hidden {
			s.note("%s has hidden rows, which are read like the others", name)
		}
		table.cells = row.Cells
		if err := table.add(cellTexts(row), row.Number); err != nil {
			return err
		}
	}
	return nil
}

// chooseSheet takes the first sheet that has the prompt's columns, or else the first with anything in it.
func (s *Source) chooseSheet(name string, book *xlsx.Workbook) (xlsx.Sheet, shape) {
	chosen, best, filled := book.Sheets[0], shape{}, 0
	for _, sheet := range book.Sheets {
		records, lines := sampleSheet(book, sheet)
		if sheet.Hidden || len(records) == 0 {
			continue
		}
		filled++
		candidate := bestHeader(shape{line: 1}, noDelimiter, records, lines, s.Wanted)
		if filled == 1 || candidate.named && !best.named {
			chosen, best = sheet, candidate
		}
	}
	if filled > 1 {
		s.note("%s has %d sheets, of which only %q is read", name, filled, chosen.Name)
	}
	return chosen, best
}

// sampleSheet returns the first rows, all as wide as the widest. A fault is left for the reading to report.
func sampleSheet(book *xlsx.Workbook, sheet xlsx.Sheet) (records [][]string, lines []int) {
	width := 0
	for row, err := range book.Rows(sheet) {
		if err != nil || len(records) == sampleRecords {
			break
		}
		records, lines = append(records, cellTexts(row)), append(lines, row.Number)
		width = max(width, len(row.Cells))
	}
	for i, record := range records {
		records[i] = slices.Concat(record, make([]string, width-len(record)))
	}
	return records, lines
}

func cellTexts(row xlsx.Row) []string {
	texts := make([]string, len(row.Cells))
	for i, cell := range row.Cells {
		texts[i] = cell.Text
	}
	return texts
}
