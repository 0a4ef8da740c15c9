package pdftext

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"sync"

	"github.com/ledongthuc/pdf"
)

var inlineImage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)BI\s*/.*?\bID\s.*?\sEI\s`) })

// withoutImages takes inline images out of a content stream, or an array of
// them. The library would read their pixels as operators, and lose the text that follows.
func withoutImages(contents pdf.Value) pdf.Value {
	var joined bytes.Buffer
	for i := range max(contents.Len(), 1) {
		part := contents
		if contents.Kind() == pdf.Array {
			part = contents.Index(i)
		}
		_, _ = io.Copy(&joined, part.Reader()) // what can be read of a damaged stream is kept
		joined.WriteByte('\n')
	}
	return streamOf(inlineImage().ReplaceAllLiteral(joined.Bytes(), nil))
}

// streamOf wraps content in a PDF of one object, since the library interprets nothing else.
func streamOf(content []byte) pdf.Value {
	file := fmt.Appendf(nil, "%%PDF-1.7\n1 0 obj<</Length %d>>stream\n%s\nendstream endobj\n", len(content), content)
	file = fmt.Appendf(file, "xref\n1 1\n9 0 n\ntrailer<</Size 2/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF", len(file))
	reader, err := pdf.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		panic(err)
	}
	return reader.Trailer().Key("Root")
}
