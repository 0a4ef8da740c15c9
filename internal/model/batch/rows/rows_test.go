package rows

import (
	"context"
	"encoding/csv"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/batch/spill"
)

func open(options Options) (*Source, error) {
	options.Space, options.IsSecret, options.Notify = &spill.Space{}, func(string) bool { return false }, func(string) {}
	if options.Check == nil {
		options.Check = func(string) error { return nil }
	}
	return Open(context.Background(), options)
}

// readAll returns each row as JSON, one a line.
func readAll(options Options) (string, error) {
	source, err := open(options)
	if err != nil {
		return "", err
	}
	defer source.Space.Close()
	var all []string
	for row, err := range source.All(context.Background()) {
		if err != nil {
			return "", err
		}
		all = append(all, string(row.JSON()))
	}
	return strings.Join(all, "\n"), nil
}

func readFile(t *testing.T, name, content string, wanted ...string) (string, error) {
	return readAll(Options{Dir: testkit.Tree(t, map[string]string{name: content}), Inputs: []string{name}, Wanted: wanted})
}

func readPipe(content, format string, wanted ...string) (string, error) {
	return readAll(Options{Inputs: []string{"-"}, Stdin: strings.NewReader(content), Format: format, Wanted: wanted})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const want = `{"id":"1","text":"café"}` + "\n" + `{"id":"2","text":"a, b"}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("id\ttext\r\n1\tcafé\r\n2\ta, b\r\n")
	for name, content := range map[string]string{
		"clean.csv":      "id,text\n1,café\n2,\"a, b\"\n",
		"windows.csv":    "\ufeffid,text\r\n1,café\r\n2,\"a, b\"",
		"mac.csv":        "id,text\r1,café\r2,\"a, b\"\r",
		"semicolons.csv": "sep=;\nid;text\n1;café\n2;a, b\n",
		"excel.txt":      utf16,
		"blanks.csv":     "\n,,\nid,text,\n\n1,café,\n , ,\n2,\"a, b\",\n\n",
		"titled.csv":     "Text\nExported 2 January\n\nid,text\n1,café\n2,\"a, b\"\n",
		"padded.csv":     " id , text \n1 , café \n2, \"a, b\"\n",
		"joined.csv":     "id,text\n1,café\nid,text\n2,\"a, b\"\n",
		"fenced.csv":     "```csv\nid,text\n1,café\n2,\"a, b\"\n```\n",
		"lines.jsonl":    "\ufeff{\"id\": \"1\", \"text\": \"café\"}\r\n\r\n{\"id\":\"2\",\"text\":\"a, b\"}",
		"array.json":     "[\n  {\"id\": \"1\",\n   \"text\": \"café\"},\n  {\"id\": \"2\", \"text\": \"a, b\"}\n]\n",
	} {
		if got, err := readFile(t, name, content, "text"); got != want {
			t.Errorf("%s: %v\n%s", name, err, got)
		}
		if got, err := readPipe(content, "", "text"); got != want {
			t.Errorf("%s, piped: %v\n%s", name, err, got)
		}
	}
}

func TestWhatCouldBeMistaken(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"log.txt", "[INFO] up\n[1] a, b\n", `{"text":"[INFO] up"}` + "\n" + `{"text":"[1] a, b"}`},
		{"words.txt", "text\nmore, text\n", `{"text":"text"}` + "\n" + `{"text":"more, text"}`},
		{"prose.txt", "one\nsome, text, here\ntwo\n", `{"text":"one"}` + "\n" + `{"text":"some, text, here"}` + "\n" + `{"text":"two"}`},
		{"clause.txt", "text, then more\nhello, world\n", `{"text":"text, then more"}` + "\n" + `{"text":"hello, world"}`},
		{"ragged.txt", "text,more\nhello\n", `{"text":"text,more"}` + "\n" + `{"text":"hello"}`},
		{"spaced.txt", "id, text\n1, a\n", `{"id":"1","text":"a"}`},
		{"stray.tsv", "id\ttext\n1\t\"so\n2\t5\"\n", `{"id":"1","text":"\"so"}` + "\n" + `{"id":"2","text":"5\""}`},
		{"lines.tsv", "id\ttext\n1\t\"two\nlines\"\n", `{"id":"1","text":"two\nlines"}`},
		{"one.csv", "text\ngood, very; good\n\"two\nlines\"\n", `{"text":"good, very; good"}` + "\n" + `{"text":"two\nlines"}`},
		{"inch.csv", "id,text\n1,5\" nails\n2,\" kept \"\n", `{"id":"1","text":"5\" nails"}` + "\n" + `{"id":"2","text":" kept "}`},
		{"quote.tsv", "id\ttext\n1\t\"Great\" film\n", `{"id":"1","text":"\"Great\" film"}`},
		{"twice.csv", "text,text,\na,b,c\n", `{"text":"a","text_2":"b","column_3":"c"}`},
		{"shouted.csv", "ID,Text\n1,a\n", `{"id":"1","text":"a"}`},
		{"cases.csv", "Text,text\na,b\n", `{"Text":"a","text":"b"}`},
		{"data.csv", "id,body\n1,text\n", `{"id":"1","body":"text"}`},
		{"strings.json", `["a", 12345678901234567890]`, `{"text":"a"}` + "\n" + `{"text":12345678901234567890}`},
		{"whole.md", "# A\n\nb\n", `{"path":"whole.md","text":"# A\n\nb\n"}`},
	} {
		if got, err := readFile(t, c.name, c.content, "text"); got != c.want {
			t.Errorf("%s: %v\n%s", c.name, err, got)
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"a.csv", "id,text\n1,a\n2,b, c\n3,d\n", "a.csv, line 3: the row has 3 cells"},
		{"a.csv", "id,text\n1,a\n2,\"open\n3,d\n", "a.csv, line 3: a quoted cell"},
		{"a.csv", "id,text\n1,a\n2,caf\xe9\n", "a.csv, line 3: a byte here is not UTF-8 text: name its encoding, as in --encoding"},
		{"a.tsv", "id\ttext\tnote\n1\t\"so\n2\t5\"\tx\n", "a.tsv, line 2: a quote here"},
		{"a.csv", "PK\x03\x04", "workbook"},
		{"a.xlsx", "PK\x03\x04", "workbook"},
		{"a.jsonl", "{\"a\":1}\n{\"a\":\n{\"a\":3}\n", "a.jsonl, line 2: "},
		{"a.json", "[{\"a\":1},\n{\"a\":2}", "a.json, line 2: the JSON ends too early"},
		{"a.json", strings.Repeat("[", 20000), "a.json, line 1: "},
		{"a.txt", "a\n" + strings.Repeat("b", maxRowBytes+4*sampleBytes), "a.txt, line 2: the row is larger"},
	} {
		if _, err := readFile(t, c.name, c.content, "text"); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: %v, want %s", c.content, err, c.want)
		}
	}
}

func TestSeveralFiles(t *testing.T) {
	dir := testkit.Tree(t, map[string]string{"a.csv": "text\n1\n", "b.csv": "TEXT\n2\n", "a.txt": "x\ny", "b.txt": "z", "c.json": `{"k":1}`, "secret/key.txt": "s"})
	for _, c := range []struct {
		inputs []string
		want   string
	}{
		{[]string{"a.csv", "b.csv"}, `{"text":"1"}` + "\n" + `{"text":"2"}`},
		{[]string{"*.txt"}, `{"path":"a.txt","text":"x\ny"}` + "\n" + `{"path":"b.txt","text":"z"}`},
		{[]string{"*.json"}, `{"path":"c.json","text":"{\"k\":1}"}`},
		{[]string{"secret"}, `{"path":"secret/key.txt","text":"s"}`},
	} {
		if got, err := readAll(Options{Dir: dir, Inputs: c.inputs, Wanted: []string{"text"}}); got != c.want {
			t.Errorf("%s: %v\n%s", c.inputs, err, got)
		}
	}
	testkit.Write(t, filepath.Join(dir, "0.csv"), "body\n1\n")
	if _, err := readAll(Options{Dir: dir, Inputs: []string{"*.csv"}, Wanted: []string{"text"}}); err == nil || !strings.HasPrefix(err.Error(), "0.csv lacks a column") {
		t.Errorf("a first file without the column: %v", err)
	}
	forbidden := errors.New("forbidden")
	_, err := readAll(Options{Dir: dir, Inputs: []string{"**/*.txt"}, Check: func(path string) error {
		if strings.HasSuffix(path, "key.txt") {
			return forbidden
		}
		return nil
	}})
	if !errors.Is(err, forbidden) {
		t.Errorf("the check did not stop a glob's match: %v", err)
	}
}

func TestAnyWrittenTableReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringMatching(`[a-z0-9é"][a-z0-9é ,;|\t"\n]{0,8}[a-z]`)
		table := rapid.SliceOfN(rapid.SliceOfN(cell, 3, 3), 1, 8).Draw(t, "table")
		var saved strings.Builder
		writer := csv.NewWriter(&saved)
		writer.Comma, writer.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "delimiter"), rapid.Bool().Draw(t, "crlf")
		if writer.Comma == '\t' && strings.Contains(strings.Join(slices.Concat(table...), ""), "\t") {
			t.Skip("tabs inside a cell that spans lines can look like rows")
		}
		_ = writer.WriteAll(slices.Insert(slices.Clone(table), 0, []string{"A", "Text", "C"}))
		var want []string
		for _, cells := range table {
			want = append(want, string(Row{Fields: []Field{textField("a", cells[0]), textField("text", cells[1]), textField("c", cells[2])}}.JSON()))
		}
		if got, err := readPipe(saved.String(), CSV, "text"); got != strings.Join(want, "\n") {
			t.Fatalf("%q: %v\n%s", saved.String(), err, got)
		}
	})
}

// Whatever the bytes, a pipe gives the same rows each time it is read, and each is valid JSON.
func FuzzRows(f *testing.F) {
	for _, seed := range []string{"a\nb", "id,text\n1,\"a\"\"\"\n", `[{"text":1},[2]]`, "T\r\nid;text\r\n1;5\" x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		source, err := open(Options{Inputs: []string{"-"}, Stdin: strings.NewReader(content), Wanted: []string{"text"}})
		testkit.Must(t, err)
		defer source.Space.Close()
		var readings [2]string
		for i := range readings {
			for row, err := range source.All(t.Context()) {
				if readings[i] += string(row.JSON()); err == nil && len(Fields(row.JSON())) != len(row.Fields) {
					t.Fatalf("not valid JSON: %s", row.JSON())
				}
			}
		}
		if readings[0] != readings[1] {
			t.Fatalf("%s, then %s", readings[0], readings[1])
		}
	})
}
