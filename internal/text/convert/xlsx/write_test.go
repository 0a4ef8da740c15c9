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
	long := []Cell{{Text: strings.Repeat("x", MaxCellLength+1)}}
	got, shortened := writeAndRead(t, cells, long)
	want := [][]Cell{cells, {{Text: strings.Repeat("x", MaxCellLength-1) + "…"}}}
	same := func(a, b Cell) bool { return a.Text == b.Text && a.IsNumber == b.IsNumber }
	if !slices.EqualFunc(got[0], want[0], same) || !slices.EqualFunc(got[1], want[1], same) || shortened != 1 {
		t.Errorf("%d shortened: %.20v", shortened, got)
	}
}

func writeAndRead(t *testing.T, rows ...[]Cell) (read [][]Cell, shortened int) {
	var saved bytes.Buffer
	writer, err := NewWriter(&saved)
	testkit.Must(t, err)
	for _, row := range rows {
		testkit.Must(t, writer.Write(row))
	}
	testkit.Must(t, writer.Close())
	book, err := Open(saved.Bytes())
	testkit.Must(t, err)
	for row, err := range book.Rows(book.Sheets[0]) {
		testkit.Must(t, err)
		read = append(read, row.Cells)
	}
	return read, writer.Shortened
}

func TestFormatsKeepWhatANumberMeans(t *testing.T) {
	for _, c := range []struct{ code, stored, want string }{
		{"General", "1.5E-3", "0.0015"},
		{`"€"#,##0.00`, "1200.555", "€1200.555"},
		{`#,##0.00\ [$€-407];[Red]\-#,##0.00\ [$€-407]`, "-3", "-3 €"},
		{`[$CHF]\ #,##0`, "7", "CHF 7"},
		{`_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)`, "-9.5", "-$9.5"},
		{`#,##0\ "kr";-#,##0\ "kr"`, "40", "40 kr"},
		{`#\ ##0\ "kr"`, "4000", "4000 kr"},
		{`[$USD]0,"K"`, "4000", "USD4000"},
		{`0 "Dr";0 "Cr"`, "-5", "-5 Cr"},
		{`General" m; (net)"`, "2", "2 m; (net)"},
		{`0"%"`, "12", "12%"},
		{`+0.0%;-0.0%`, "0.075", "7.5%"},
		{`$0.0,,"M"`, "1200000", "$1200000"},
		{`[>=1000]0,"K";0`, "12", "12"},
		{`"Yes";"Yes";"No"`, "0", "0"},
		{`000\-00\-0000`, "12345678", "012345678"},
		{`0.00E+00`, "1500", "1500"},
		{`# ?/?`, "1.5", "1.5"},
		{`@`, "42", "42"},
		{`[$-409]mmm\-yy;@`, "45351", "2024-02-29"},
		{`mm:ss.0`, "0.5", "12:00:00"},
		{`mm:ss.00`, "0.000965856481481482", "00:01:23.45"},
		{`hh:mm`, "0.3333333", "08:00:00"},
		{`d.m.yyyy`, "1", "1900-01-01"},
		{`#,##0,"k" "CHF"`, "4000", "CHF4000"},
		{`[Magenta][mm]`, "1.5", "36:00:00"},
	} {
		original := new(Workbook).number(c.stored, &style{ParseFormat(c.code), numberFormat{164, c.code}, nil})
		read, _ := writeAndRead(t, []Cell{original})
		again := read[0][0]
		if original.Text != c.want || again.Text != c.want || again.stored != c.stored || again.style.code != c.code {
			t.Errorf("%s as %s is %q, and once written %+v; want %q", c.stored, c.code, original.Text, again, c.want)
		}
	}
}

func TestADateOfA1904WorkbookIsWrittenAsTheSameDay(t *testing.T) {
	builtIn := &style{ParseFormat(builtInFormat(14)), numberFormat{id: 14}, nil}
	read, _ := writeAndRead(t, []Cell{(&Workbook{from1904: true}).number("43889", builtIn)})
	if got := read[0][0]; got.Text != "2024-02-29" || got.style.id != 14 {
		t.Errorf("got %+v", got)
	}
}
