package pdftext_test

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/scrape/pdftext"
)

func TestMain(m *testing.M) {
	pdftext.ServeIfAsked()
	os.Exit(m.Run())
}

func stream(entries, content string) string {
	return fmt.Sprintf("<<%s /Length %d>>\nstream\n%s\nendstream", entries, len(content), content)
}

// build makes a PDF 2.0 of two pages. The first draws content; the second a form.
func build(content, kids string) []byte {
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R>>",
		"<</Type/Pages/Count 2/Kids[" + kids + "]/Resources<</XObject<</X 8 0 R>>/Font<<" +
			"/A<</Subtype/Type1/Encoding/WinAnsiEncoding>>" +
			"/B<</Subtype/Type0/Encoding/Identity-H/ToUnicode 7 0 R/DescendantFonts[<</W[1 [500] 2 3 1000]>>]>>>>>>>>",
		"<</Type/Page/Contents 5 0 R>>", "<</Type/Page/Contents 6 0 R>>",
		stream("", content), stream("", "q /X Do Q"),
		stream("", "/CIDInit /ProcSet findresource begin 12 dict begin begincmap 1 begincodespacerange <0000> <FFFF> endcodespacerange\n"+
			"1 beginbfchar <0001> <FB01> endbfchar 1 beginbfrange <0002> <0003> <4E00> endbfrange endcmap end end"),
		stream("/Subtype/Form", "BT /B 10 Tf <0001> Tj 5 0 Td <00020003> Tj ET"),
		"<</Title(A title)>>",
	}
	file, table := "%PDF-2.0\n", ""
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(nil, "%sxref\n0 10\n0000000000 65535 f \n%strailer<</Size 10/Root 1 0 R/Info 9 0 R>>\nstartxref\n%d\n%%%%EOF\njunk", file, table, len(file))
}

const (
	bothPages = "3 0 R 4 0 R"
	prose     = `BT /A 10 Tf 12 TL 50 700 Td [(Ke) 20 (rned) -300 (caf\351)] TJ (next line) ' 0 -30 Td (new) Tj 40 0 Td (paragraph) Tj ET`
)

func TestWordsAndLinesComeFromPositions(t *testing.T) {
	title, text, err := pdftext.Read(t.Context(), build("BI /W 4 ID \xff)[( EI\n"+prose, bothPages))
	if want := "## Page 1\n\nKerned café\nnext line\n\nnew paragraph\n\n## Page 2\n\nfi一丁"; err != nil || title != "A title" || text != want {
		t.Errorf("%q, %q, %v", title, text, err)
	}
}

func TestScanHasNoText(t *testing.T) {
	if _, text, err := pdftext.Read(t.Context(), build("0 0 9 9 re f", "3 0 R")); text != "" || err != nil {
		t.Errorf("%q, %v", text, err)
	}
}

func TestDamageIsAnError(t *testing.T) {
	damaged := map[string][]byte{"cut short": build(prose, bothPages)[:300], "a loop of pages": build(prose, "2 0 R")}
	if runtime.GOOS == "linux" {
		damaged["a vast table"] = []byte(strings.Replace(string(build(prose, bothPages)), "xref\n0 10", "xref\n40000000 10", 1))
	}
	for name, file := range damaged {
		if _, _, err := pdftext.Read(t.Context(), file); err == nil || !strings.Contains(err.Error(), "cannot read the PDF") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// Damage on one page is an error, or leaves the next page whole.
func FuzzContentStream(f *testing.F) {
	f.Add(prose)
	f.Add("Q Q /X Do /none 0 Tf 1 2 3 4 5 6 7 8 cm (a) Tj")
	f.Fuzz(func(t *testing.T, content string) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		if _, text, err := pdftext.Read(ctx, build(content, bothPages)); err == nil && !strings.HasSuffix(text, "fi一丁") {
			t.Errorf("%q, %v", text, err)
		}
	})
}
