package batch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/model/batch/rows"
	"github.com/devinify/devinify/internal/text/convert/xlsx"
)

// maxColumns is the most that a spreadsheet opens.
const maxColumns = 16_384

// checkTable refuses a table that is not exactly as we left it.
func (s *store) checkTable(table io.Reader) error {
	hash := sha256.New()
	size, err := io.Copy(hash, table)
	switch {
	case err != nil || size == 0 || slices.Contains(s.work.state.Tables, hex.EncodeToString(hash.Sum(nil))):
		return err
	case len(s.work.state.Tables) > 0:
		return fmt.Errorf("%s has been edited since this job wrote it. Copy it to another name and leave this one empty, "+
			"and the answers so far are used again", s.name)
	}
	return s.notOurs("it holds something else")
}

func (r *run) writeTable(ctx context.Context) error {
	s, hash := r.store, sha256.New()
	table, err := safefile.Stage(s.path, 0o666, func(w io.Writer) error { return r.renderTable(ctx, io.MultiWriter(w, hash)) })
	if err != nil {
		return err
	}
	// Until the new table is in place, the one before it must count as ours too.
	state := &s.work.state
	before := state.Tables
	state.Tables = append(slices.Clone(before), hex.EncodeToString(hash.Sum(nil)))
	if err := s.work.save(); err != nil {
		table.Discard()
		return err
	}
	if err := table.Commit(); err != nil {
		return err
	}
	state.Tables = state.Tables[len(before):]
	return s.work.save()
}

// columns numbers names in the order in which they first appear.
type columns struct {
	names  []string
	number map[string]int
}

func (c *columns) add(fields []rows.Field) {
	for _, field := range fields {
		if _, known := c.number[field.Name]; !known {
			c.number[field.Name], c.names = len(c.names), append(c.names, field.Name)
		}
	}
}

// cells takes from source each cell of a workbook that still says the same, so that a date stays a date.
func (c *columns) cells(fields []rows.Field, source rows.Row) []xlsx.Cell {
	cells := make([]xlsx.Cell, len(c.names))
	for _, field := range fields {
		text := rows.Text(field.Value)
		cell := xlsx.Cell{Text: text, IsNumber: survivesAsNumber(text)}
		if read, _ := source.Field(field.Name); read.Cell != nil && read.Cell.Text == text {
			cell = *read.Cell
		}
		cells[c.number[field.Name]] = cell
	}
	return cells
}

func answerFields(r record) []rows.Field {
	if fields := rows.Fields(r.Output); fields != nil || r.Error != "" {
		return fields
	}
	return []rows.Field{{Name: "output", Value: r.Output}}
}

func (s *store) eachRecord(visit func(record) error) error {
	for row := 1; row <= s.last; row++ {
		if at := s.place(row); at.length > 0 {
			r, err := s.journal.read(at)
			if err == nil {
				r.Row = row
				err = visit(r)
			}
			if err != nil {
				return err
			}
		}
	}
	return s.space.Err
}

func (r *run) renderTable(ctx context.Context, w io.Writer) error {
	s := r.store
	inputs, answers := columns{number: map[string]int{}}, columns{number: map[string]int{}}
	ascii := true
	err := s.eachRecord(func(result record) error {
		inputs.add(rows.Fields(result.Input))
		answers.add(answerFields(result))
		ascii = ascii && isASCII(string(result.Input)+string(result.Output)+result.Error)
		if len(inputs.names)+len(answers.names) >= maxColumns {
			return fmt.Errorf("it would have more than %d columns; the answers are in %s", maxColumns, s.work.path(answersFile))
		}
		return nil
	})
	if err != nil || s.last == 0 && r.tableFormat() != workbook {
		return err
	}
	table, err := r.newTableWriter(w, ascii)
	if err != nil {
		return err
	}
	if err := table.Write(header(inputs.names, answers.names)); err != nil {
		return err
	}

	// The journal has only text, so a workbook is read again for its types. A stopped run writes its table too.
	next, stop := iter.Pull2(r.source.All(context.WithoutCancel(ctx)))
	defer stop()
	var source rows.Row
	read := 0
	err = s.eachRecord(func(result record) error {
		for ; read < result.Row && r.source.HasWorkbook; read++ {
			source, _, _ = next()
		}
		cells := slices.Concat(inputs.cells(rows.Fields(result.Input), source), answers.cells(answerFields(result), rows.Row{}))
		return table.Write(append(cells, xlsx.Cell{Text: result.Error}))
	})
	if book, ok := table.(*xlsx.Writer); ok && book.Shortened > 0 {
		r.Notify(fmt.Sprintf("%s cut to the %d characters that Excel holds; the whole text is in %s",
			plain.Count(book.Shortened, "cell"), xlsx.MaxCellLength, s.work.path(answersFile)))
	}
	return cmp.Or(err, table.Close())
}

// header keeps the input's names, and renames a field of the answer that has one of them.
func header(inputs, answers []string) (cells []xlsx.Cell) {
	for i, name := range slices.Concat(inputs, answers, []string{"error"}) {
		isTaken := func(cell xlsx.Cell) bool { return strings.EqualFold(cell.Text, name) }
		for i >= len(inputs) && slices.ContainsFunc(cells, isTaken) {
			name = "output_" + name
		}
		cells = append(cells, xlsx.Cell{Text: name})
	}
	return cells
}

func isASCII(jsonText string) bool {
	return !strings.Contains(jsonText, `\u`) && !strings.ContainsFunc(jsonText, func(r rune) bool { return r > unicode.MaxASCII })
}
