package pdf_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/png"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/text/convert/pdf"
)

func TestMain(m *testing.M) {
	pdf.ServeIfAsked()
	// The compiled engine is kept from run to run, as a user's is.
	cache, err := os.UserCacheDir()
	cache = filepath.Join(cache, "devinify-test", "pdf")
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"} {
		err = errors.Join(err, os.Setenv(name, cache))
	}
	if err = errors.Join(err, pdf.Warm(context.Background())); err != nil {
		log.Fatal(err)
	}
	os.Exit(m.Run())
}

// build makes a PDF with a page for each content stream. The font /R is for prose, /H for Hebrew, /S for symbols and /C for code.
// With a bookmark, that points to the top of the last page.
func build(bookmark string, contents ...string) []byte {
	const firstPage = 6
	objects := []string{"<</Type/Catalog/Pages 2 0 R/Outlines 4 0 R>>", "", "<</Title(A title)>>", "<<>>", "<<>>"}
	kids := ""
	for i, content := range contents {
		kids += fmt.Sprintf("%d 0 R ", firstPage+2*i)
		objects = append(objects, fmt.Sprintf("<</Type/Page/Parent 2 0 R/Contents %d 0 R>>", firstPage+2*i+1),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]/MediaBox[0 0 600 800]/Resources<</Font<<"+
		"/R<</Type/Font/Subtype/Type1/BaseFont/Times-Roman/Encoding/WinAnsiEncoding>>"+
		"/H<</Type/Font/Subtype/Type1/BaseFont/Hebrew/FirstChar 97/Widths[500 500 500 500]/Encoding<</Differences[97/afii57664/afii57665/afii57666/afii57667]>>>>"+
		"/S<</Type/Font/Subtype/Type1/BaseFont/OpenSymbol/FirstChar 87/Widths[800]/FontDescriptor<</FontName/OpenSymbol/Flags 32"+
		"/Ascent 1000/Descent -300/FontBBox[0 -300 1000 1000]>>>>"+
		"/C<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>>>", len(contents), kids)
	if bookmark != "" {
		objects[3] = "<</First 5 0 R/Last 5 0 R>>"
		objects[4] = fmt.Sprintf("<</Title(%s)/Parent 4 0 R/Dest[%d 0 R/XYZ 0 800 0]>>", bookmark, len(objects)-1)
	}
	return assemble(objects...)
}

// assemble numbers objects from 1. The first is the catalog, and the third holds the title.
func assemble(objects ...string) []byte {
	file, table := "%PDF-1.7\n", ""
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(nil, "%sxref\n0 %d\n0000000000 65535 f \n%strailer<</Size %[2]d/Root 1 0 R/Info 3 0 R>>\nstartxref\n%[4]d\n%%%%EOF", file, len(objects)+1, table, len(file))
}

const (
	prose = `BT /R 10 Tf 12 TL 50 700 Td (A read-only caf\351 is split into docu-) Tj (ments that are read-) ' (only too.) '
		0 -30 Td (# not a heading) Tj 0 -30 Td (I) Tj 2.5 Tc (ft) Tj 0 Tc [250 (his is spaced)] TJ ET`
	code = `BT /R 14 Tf 50 700 Td (2.1 Loops) Tj /C 10 Tf 12 TL 0 -30 Td (for x in y:) Tj 24 -12 Td (print\(x\)) Tj 60 0 Td (# all) Tj ET`
	scan = "0 0 300 800 re f"
)

func TestTextKeepsItsWordsAndCode(t *testing.T) {
	got, err := pdf.Read(t.Context(), build("Loops", prose, scan, code), pdf.Options{})
	testkit.Must(t, err)
	want := "[Page 1]\n\nA read-only café is split into documents that are read-only too.\n\n\\# not a heading\n\nIf this is spaced\n\n" +
		"[Page 2]\n\n[This page has no text. It may be blank, or a picture]\n\n" +
		"[Page 3]\n\n# 2.1 Loops\n\n```\nfor x in y:\n    print(x)  # all\n```"
	if got.Markdown != want || got.Title != "A title" || got.Total != 3 || !slices.Equal(got.Blank, []int{2}) {
		t.Errorf("got %+v", got)
	}
}

func TestPowersAndSymbolsAreNotMisread(t *testing.T) {
	const content = `BT /R 10 Tf 50 700 Td (2) Tj /R 7 Tf 4 Ts (31) Tj /R 10 Tf 0 Ts ( or 231 k) Tj /S 10 Tf (W) Tj /R 10 Tf (h) Tj ET`
	got, err := pdf.Read(t.Context(), build("", content), pdf.Options{})
	if want := "## Page 1 2^31 or 231 k[OpenSymbol 0x57]h"; err != nil || strings.Join(strings.Fields(got.Markdown), " ") != want {
		t.Errorf("%q, %v", got.Markdown, err)
	}
}

func TestPagesComeInOrderAndByRange(t *testing.T) {
	var contents, want []string
	for i := 1; i <= 40; i++ {
		contents = append(contents, fmt.Sprintf("BT /R 10 Tf 50 700 Td (Text %d) Tj ET", i))
		want = append(want, fmt.Sprintf("## Page %d\n\nText %[1]d", i))
	}
	for fragment, want := range map[string][]string{"": want, "page=3": want[2:3], "zoom=50&page=39-99": want[38:]} {
		pages, _ := pdf.ParsePages(fragment)
		got, err := pdf.Read(t.Context(), build("", contents...), pdf.Options{Pages: pages})
		if err != nil || got.Markdown != strings.Join(want, "\n\n") {
			t.Errorf("#%s: %q, %v", fragment, got.Markdown, err)
		}
	}
}

func TestRightToLeftTextComesInReadingOrder(t *testing.T) {
	// The second file draws its words in reading order.
	for _, drawn := range []string{
		"[(dc) -400 (ba)] TJ",
		"14 0 Td (ba) Tj -14 0 Td (dc) Tj",
	} {
		got, err := pdf.Read(t.Context(), build("", "BT /H 10 Tf 50 700 Td "+drawn+" ET"), pdf.Options{})
		if want := "## Page 1\n\n\u05d0\u05d1 \u05d2\u05d3"; err != nil || got.Markdown != want {
			t.Errorf("%s: %+q, %v", drawn, got.Markdown, err)
		}
	}
}

func TestFormsAndCommentsStandBesideTheirLabels(t *testing.T) {
	const content = `BT /R 10 Tf 50 700 Td (Name of boat:) Tj 200 0 Td (Port:) Tj -180 -30 Td (Sail) Tj 100 0 Td (Motor) Tj
		-120 -30 Td (Flag state) Tj 0 -60 Td (Signed:) Tj ET`
	widget := func(entries string) string { return "<</Type/Annot/Subtype/Widget" + entries + ">>" }
	tick := "/FT/Btn/AP<</N<</Yes 5 0 R/Off 5 0 R>>>>"
	file := assemble(
		"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[6 0 R 8 0 R 9 0 R 10 0 R 11 0 R]>>>>",
		"<</Type/Pages/Count 1/Kids[4 0 R]>>",
		"<<>>",
		"<</Type/Page/Parent 2 0 R/Contents 5 0 R/MediaBox[0 0 600 800]/Annots[7 0 R 8 0 R 9 0 R 10 0 R 11 0 R 12 0 R]"+
			"/Resources<</Font<</R<</Type/Font/Subtype/Type1/BaseFont/Times-Roman>>>>>>>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content),
		"<</FT/Tx/T(f1)/V(Sea Mist)/Kids[7 0 R]>>",
		widget("/Parent 6 0 R/Rect[120 696 245 712]"),
		widget("/FT/Tx/T(f2)/Rect[280 696 400 712]"),
		widget(tick+"/T(c1)/V/Off/AS/Off/Rect[50 668 62 680]"),
		widget(tick+"/T(c2)/V/Yes/AS/Yes/Rect[150 668 162 680]"),
		widget("/FT/Ch/Ff 131072/T(f3)/Opt[[(pe)(Peru)][(no)(Norway)]]/V(no)/Rect[50 618 200 634]"),
		"<</Type/Annot/Subtype/FreeText/Contents(On 2 May)/Rect[100 576 200 592]>>",
	)
	got, err := pdf.Read(t.Context(), file, pdf.Options{})
	want := "## Page 1 Name of boat: [f1: Sea Mist] Port: ☐ Sail ☒[c2: Yes] Motor Flag state [f3: Norway] Signed: [Comment: On 2 May]"
	if err != nil || strings.Join(strings.Fields(got.Markdown), " ") != want {
		t.Errorf("%q, %v", got.Markdown, err)
	}
}

func TestPicture(t *testing.T) {
	data, total, err := pdf.Picture(t.Context(), build("", prose, scan), 2, 300)
	testkit.Must(t, err)
	picture, err := png.Decode(bytes.NewReader(data))
	testkit.Must(t, err)
	left, _, _, _ := picture.At(10, 10).RGBA()
	right, _, _, _ := picture.At(290, 10).RGBA()
	if size := picture.Bounds().Size(); total != 2 || size.X != 300 || size.Y != 400 || left != 0 || right != 0xffff {
		t.Errorf("%d pages, %v, left %d, right %d", total, size, left, right)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	slow := build("", slices.Repeat([]string{strings.Repeat("q Q ", 200_000)}, 20)...)
	for want, c := range map[string]struct {
		file    []byte
		options pdf.Options
	}{
		"damaged or cut short":     {build("", prose)[:200], pdf.Options{}},
		"no page 5; the last is 1": {build("", prose), pdf.Options{Pages: pdf.Pages{First: 5, Last: 5}}},
		"timed out":                {slow, pdf.Options{Timeout: time.Millisecond}},
	} {
		if _, err := pdf.Read(t.Context(), c.file, c.options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
