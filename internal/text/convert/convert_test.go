package convert_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/text/convert"
	"github.com/devinify/devinify/internal/text/convert/archive"
)

var update = flag.Bool("update", false, "rewrite want.md in testdata")

// fixture reads a file of testdata: want.md, then a notebook or the parts of a zip file.
func fixture(t *testing.T, name string) *txtar.Archive {
	parsed, err := txtar.ParseFile(filepath.Join("testdata", name+".txt"))
	testkit.Must(t, err)
	return parsed
}

func pack(parts []txtar.File) []byte {
	if len(parts) == 1 {
		return parts[0].Data
	}
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for _, part := range parts {
		file, _ := writer.Create(part.Name)
		_, _ = file.Write(part.Data)
	}
	_ = writer.Close()
	return packed.Bytes()
}

var formats = map[string]convert.Format{
	"docx": convert.Word, "xlsx": convert.Excel, "pptx": convert.PowerPoint, "epub": convert.EPUB, "ipynb": convert.Notebook,
}

func TestDocumentsBecomeMarkdown(t *testing.T) {
	for name, format := range formats {
		sample := fixture(t, name)
		data := pack(sample.Files[1:])
		if got := convert.Detect("download", data); got != format {
			t.Errorf("%s was taken for %q", name, got)
		}
		doc, err := convert.ToMarkdown(t.Context(), format, data, convert.Options{})
		testkit.Must(t, err)
		got := "Title: " + doc.Title + "\n\n" + doc.Markdown + "\n"
		if *update {
			sample.Files[0].Data = []byte(got)
			testkit.Must(t, os.WriteFile(filepath.Join("testdata", name+".txt"), txtar.Format(sample), 0o644))
		}
		if got != string(sample.Files[0].Data) {
			t.Errorf("%s gave:\n%s", name, got)
		}
	}
}

// Each box is a top, a left, a height and a width. They are listed as they are read, and drawn in any order.
func TestSlidesAreReadInTheOrderInWhichBoxesStand(t *testing.T) {
	for name, boxes := range map[string][][4]int{
		"labels and values": {{100, 50, 50, 200}, {100, 300, 50, 400}, {160, 50, 50, 200}, {160, 300, 50, 400}},
		"close columns":     {{100, 50, 50, 290}, {180, 50, 200, 290}, {100, 350, 50, 290}, {180, 350, 200, 290}},
		"columns close below a title": {
			{20, 50, 70, 900}, {95, 50, 50, 400}, {190, 50, 200, 400}, {95, 520, 50, 400}, {190, 520, 200, 400}, {395, 50, 30, 900},
		},
		"uneven columns": {{0, 0, 50, 200}, {60, 0, 90, 200}, {160, 0, 40, 200}, {0, 300, 50, 500}, {60, 300, 90, 500}},
	} {
		var shapes []string
		want := "## Slide 1: Plan"
		for i, box := range boxes {
			shapes = append(shapes, fmt.Sprintf(`<sp><xfrm><off y="%d" x="%d"/><ext cy="%d" cx="%d"/></xfrm><p><r><t>Box %d</t></r></p></sp>`,
				box[0], box[1], box[2], box[3], i))
			want += fmt.Sprint("\n\nBox ", i)
		}
		rapid.Check(t, func(r *rapid.T) {
			parts := fixture(t, "pptx").Files[1:]
			drawn := strings.Join(rapid.Permutation(shapes).Draw(r, "order"), "")
			parts[3].Data = []byte(`<sld><sp><ph type="title"/><p><r><t>Plan</t></r></p></sp>` + drawn + "</sld>")
			doc, err := convert.ToMarkdown(t.Context(), convert.PowerPoint, pack(parts), convert.Options{})
			if err != nil || !strings.HasPrefix(doc.Markdown, want) {
				r.Fatalf("%s: %v, %v", name, doc, err)
			}
		})
	}
}

func TestOtherFilesAreNoDocuments(t *testing.T) {
	for name, data := range map[string][]byte{
		"sign-in.docx": []byte("<html>Sign in"), "package.json": []byte(`{"cells": [{"cell_type": "x"}]}`),
		"source.zip": pack([]txtar.File{{Name: "a.go"}, {Name: "b.go"}}),
	} {
		if got := convert.Detect(name, data); got != "" {
			t.Errorf("%s was taken for %q", name, got)
		}
	}
}

func TestUnpackingIsLimited(t *testing.T) {
	word := fixture(t, "docx").Files[1:]
	word[1].Data = bytes.Repeat([]byte(" "), 65<<20)
	excel := fixture(t, "xlsx").Files[1:]
	excel[len(excel)-1].Data = []byte("<sheetData>" + strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 300) + "</sheetData>")
	excel[len(excel)-2].Data = []byte("<sst><si><t>" + strings.Repeat("x", 1<<20) + "</t></si></sst>")
	for format, parts := range map[convert.Format][]txtar.File{convert.Word: word, convert.Excel: excel} {
		if _, err := convert.ToMarkdown(t.Context(), format, pack(parts), convert.Options{}); !errors.Is(err, archive.ErrTooLarge) {
			t.Errorf("%s: %v", format, err)
		}
	}
}

// A document with a stretch cut from one part gives text or an error, and never a panic.
func TestDamageIsSurvived(t *testing.T) {
	for name, format := range formats {
		whole := fixture(t, name).Files[1:]
		rapid.Check(t, func(r *rapid.T) {
			parts := append([]txtar.File{}, whole...)
			part := &parts[rapid.IntRange(0, len(parts)-1).Draw(r, "part")]
			from := rapid.IntRange(0, len(part.Data)).Draw(r, "from")
			to := rapid.IntRange(from, len(part.Data)).Draw(r, "to")
			part.Data = append(part.Data[:from:from], part.Data[to:]...)
			doc, err := convert.ToMarkdown(t.Context(), format, pack(parts), convert.Options{})
			if err == nil && strings.TrimSpace(doc.Markdown) == "" {
				r.Fatal("no text, and no error")
			}
		})
	}
}
