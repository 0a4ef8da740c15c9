// Package pdftext reads the text of a PDF, in the order in which it is drawn.
//
// A PDF places glyphs and has no words or lines, so spaces and line ends are
// worked out from where each string begins and the one before it ended. Each
// page starts with a heading "Page N". A damaged file is an error, never a crash or a hang.
package pdftext

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ledongthuc/pdf"
)

const maxTextBytes = 64 << 20

// Read returns a PDF's title and text. The text is empty if no page has any.
func Read(ctx context.Context, file []byte) (title, text string, err error) {
	type result struct {
		title, text string
		err         error
	}
	done := make(chan result, 1)
	go func() {
		var r result
		// The library reports damage by panicking.
		defer func() {
			if damage := recover(); damage != nil {
				r.err = fmt.Errorf("%v", damage)
			}
			done <- r
		}()
		r.title, r.text, r.err = read(ctx, file)
	}()
	select {
	case r := <-done:
		title, text, err = r.title, r.text, r.err
	case <-ctx.Done():
	}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", "", errors.New("timed out reading the PDF")
	case ctx.Err() != nil:
		return "", "", ctx.Err()
	case errors.Is(err, pdf.ErrInvalidPassword):
		return "", "", errors.New("the PDF needs a password")
	case err != nil:
		return "", "", fmt.Errorf("cannot read the PDF: %.200s", err.Error())
	}
	return title, text, nil
}

// stoppable fails once its context ends. The library reads the file at every step, so that stops it too.
type stoppable struct {
	ctx  context.Context
	file *bytes.Reader
}

func (s stoppable) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.file.ReadAt(p, offset)
}

// tidied gives a file the first and last line that the library insists on. PDF 2.0 places text as 1.7 does.
func tidied(file []byte) []byte {
	const header, trailer = "%PDF-1.7\n", "%%EOF"
	if end := bytes.LastIndex(file, []byte(trailer)); end >= 0 {
		file = file[:end+len(trailer)]
	}
	file = bytes.Clone(bytes.TrimLeft(file, " \r\n"))
	copy(file, header)
	return file
}

func read(ctx context.Context, file []byte) (title, text string, err error) {
	file = tidied(file)
	reader, err := pdf.NewReader(stoppable{ctx, bytes.NewReader(file)}, int64(len(file)))
	if err != nil {
		return "", "", err
	}
	var pages []string
	size, hasText, fonts := 0, false, fontCache{}
	walkPages(reader.Trailer().Key("Root").Key("Pages"), pdf.Value{}, 0, func(page, resources pdf.Value) {
		w := writer{ctx: ctx, fonts: fonts, room: maxTextBytes - size}
		w.draw(page.Key("Contents"), resources, state{ctm: identity, scale: 1}, 0)
		body := strings.TrimSpace(w.String())
		size, hasText = size+len(body)+1, hasText || body != ""
		pages = append(pages, strings.TrimSpace(fmt.Sprintf("## Page %d\n\n%s", len(pages)+1, body)))
	})
	if hasText {
		text = strings.Join(pages, "\n\n")
	}
	return reader.Trailer().Key("Info").Key("Title").Text(), text, nil
}

// maxDepth bounds trees of pages and of forms, which a damaged file can tie into loops.
const maxDepth = 32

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
