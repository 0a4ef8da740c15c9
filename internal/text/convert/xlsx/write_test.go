package xlsx

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

func TestWhatIsWrittenReadsBack(t *testing.T) {
	cells := make([]Cell, 30)
	for i, text := range []string{"=1+1", " <a & b> ", "two\r\nlines\x01", "_x0041_", "007", "日本語", "", strings.Repeat("x", MaxCellLength)} {
		cells[i].Text = text
	}
	cells[29] = Cell{Text: "-2.5", IsNumber: true}
	var saved bytes.Buffer
	writer, err := NewWriter(&saved)
	testkit.Must(t, err)
	testkit.Must(t, writer.Write(cells))
	testkit.Must(t, writer.Write([]Cell{{Text: strings.Repeat("x", MaxCellLength+1)}}))
	testkit.Must(t, writer.Close())

	book, err := Open(saved.Bytes())
	testkit.Must(t, err)
	want := [][]Cell{cells, {{Text: strings.Repeat("x", MaxCellLength-1) + "…"}}}
	var got [][]Cell
	for row, err := range book.Rows(book.Sheets[0]) {
		testkit.Must(t, err)
		got = append(got, row.Cells)
	}
	if !slices.EqualFunc(got, want, slices.Equal) || writer.Shortened != 1 {
		t.Errorf("%d shortened: %.20v", writer.Shortened, got)
	}
}
