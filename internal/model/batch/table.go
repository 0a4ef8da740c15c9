package batch

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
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

func (s *store) writeTable() error {
	hash := sha256.New()
	table, err := safefile.Stage(s.path, 0o666, func(w io.Writer) error { return s.renderTable(io.MultiWriter(w, hash)) })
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

func (c *columns) cells(fields []rows.Field) []string {
	cells := make([]string, len(c.names))
	for _, field := range fields {
		cells[c.number[field.Name]] = rows.Text(field.Value)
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
				err = visit(r)
			}
			if err != nil {
				return err
			}
		}
	}
	return s.places.Err()
}

func (s *store) renderTable(w io.Writer) error {
	inputs, answers := columns{number: map[string]int{}}, columns{number: map[string]int{}}
	ascii := true
	err := s.eachRecord(func(r record) error {
		input, answer := rows.Fields(r.Input), answerFields(r)
		inputs.add(input)
		answers.add(answer)
		ascii = ascii && isASCII(r.Error) && !slices.ContainsFunc(append(input, answer...), func(f rows.Field) bool { return !isASCII(f.Name + rows.Text(f.Value)) })
		if len(inputs.names)+len(answers.names) >= maxColumns {
			return fmt.Errorf("it would have more than %d columns; the answers are in %s", maxColumns, s.work.path(answersFile))
		}
		return nil
	})
	isEmptyText := s.last == 0 && s.table.delimiter != 0
	if err != nil || isEmptyText {
		return err
	}
	var header []string
	for _, name := range inputs.names {
		header = append(header, s.table.heading(name))
	}
	for _, name := range append(slices.Clone(answers.names), "error") {
		for slices.ContainsFunc(header, func(taken string) bool { return strings.EqualFold(taken, name) }) {
			name = "output_" + name
		}
		header = append(header, name)
	}

	table, err := s.table.newWriter(w, ascii)
	if err != nil {
		return err
	}
	if err := table.write(header); err != nil {
		return err
	}
	err = s.eachRecord(func(r record) error {
		return table.write(slices.Concat(inputs.cells(rows.Fields(r.Input)), answers.cells(answerFields(r)), []string{r.Error}))
	})
	if err != nil {
		return err
	}
	shortened, err := table.close()
	if shortened > 0 {
		s.table.notify(fmt.Sprintf("%s cut to the %d characters that Excel holds; the whole text is in %s",
			plain.Count(shortened, "cell"), xlsx.MaxCellLength, s.work.path(answersFile)))
	}
	return err
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}
