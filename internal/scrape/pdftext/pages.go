package pdftext

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/ledongthuc/pdf"
)

// maxDepth bounds trees of pages and of forms, which a damaged file can tie into loops.
const maxDepth = 32

func read(file []byte) (got answer) {
	// The library reports damage by panicking.
	defer func() {
		if damage := recover(); damage != nil {
			got = answer{Failure: fmt.Sprint(damage)}
		}
	}()
	file = tidied(file)
	reader, err := pdf.NewReader(bytes.NewReader(file), int64(len(file)))
	if errors.Is(err, pdf.ErrInvalidPassword) {
		return answer{Failure: "it needs a password"}
	} else if err != nil {
		return answer{Failure: err.Error()}
	}
	var pages []string
	hasText, fonts := false, fontCache{}
	walkPages(reader.Trailer().Key("Root").Key("Pages"), pdf.Value{}, 0, func(page, resources pdf.Value) {
		w := writer{fonts: fonts}
		w.draw(page.Key("Contents"), resources, state{ctm: identity, scale: 1}, 0)
		body := strings.TrimSpace(w.String())
		hasText = hasText || body != ""
		pages = append(pages, strings.TrimSpace(fmt.Sprintf("## Page %d\n\n%s", len(pages)+1, body)))
	})
	if hasText {
		got.Text = strings.Join(pages, "\n\n")
	}
	got.Title = reader.Trailer().Key("Info").Key("Title").Text()
	return got
}

// tidied gives a file the first and last line that the library insists on. PDF 2.0 places text as 1.7 does.
func tidied(file []byte) []byte {
	const header, trailer = "%PDF-1.7\n", "%%EOF"
	if end := bytes.LastIndex(file, []byte(trailer)); end >= 0 {
		file = file[:end+len(trailer)]
	}
	file = bytes.TrimLeft(file, " \r\n")
	copy(file, header)
	return file
}

func walkPages(node, resources pdf.Value, depth int, visit func(page, resources pdf.Value)) {
	if depth > maxDepth {
		panic("its pages are nested too deeply")
	}
	if own := node.Key("Resources"); !own.IsNull() {
		resources = own
	}
	kids := node.Key("Kids")
	if kids.IsNull() {
		visit(node, resources)
	}
	for i := range kids.Len() {
		walkPages(kids.Index(i), resources, depth+1, visit)
	}
}
