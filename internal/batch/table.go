package batch

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/batch/rows"
	"github.com/devinify/devinify/internal/safefile"
)

// maxColumns is the most that a spreadsheet opens.
const maxColumns = 16_384

// delimiter is 0 unless the output is a table.
func (s *store) delimiter() byte {
	switch strings.ToLower(filepath.Ext(s.name)) {
	case ".csv":
		return ','
	case ".tsv":
		return '\t'
	}
	return 0
}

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
	if err != nil || s.last == 0 {
		return err
	}
	var header []string
	for _, name := range inputs.names {
		header = append(header, s.heading(name))
	}
	for _, name := range append(slices.Clone(answers.names), "error") {
		for slices.ContainsFunc(header, func(taken string) bool { return strings.EqualFold(taken, name) }) {
			name = "output_" + name
		}
		header = append(header, name)
	}

	table := bufio.NewWriter(w)
	if !ascii {
		_, _ = table.WriteString("\ufeff") // or Excel takes the text for a legacy encoding
	}
	writeCells(table, header, s.delimiter())
	if err := s.eachRecord(func(r record) error {
		writeCells(table, slices.Concat(inputs.cells(rows.Fields(r.Input)), answers.cells(answerFields(r)), []string{r.Error}), s.delimiter())
		return nil
	}); err != nil {
		return err
	}
	return table.Flush()
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// writeCells quotes more than encoding/csv does: a spreadsheet that also
// splits at semicolons or tabs would otherwise find a formula inside a cell.
func writeCells(w *bufio.Writer, cells []string, delimiter byte) {
	for i, cell := range cells {
		if cell = inert(cell); strings.ContainsAny(cell, ",;\t\"\r\n") || strings.HasPrefix(cell, " ") {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		if i > 0 {
			_ = w.WriteByte(delimiter)
		}
		_, _ = w.WriteString(cell)
	}
	_ = w.WriteByte('\n') // Flush reports any failure
}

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
