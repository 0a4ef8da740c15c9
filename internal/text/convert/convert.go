// Package convert turns documents into Markdown: PDF, Word, Excel, PowerPoint,
// EPUB and Jupyter notebooks. It keeps headings, lists, tables, code, links and
// notes. What is not text, such as a picture or an embedded file, is named in
// square brackets where it stands.
//
// Word files, slides and drawings are rewritten as HTML, so that package
// extract writes their Markdown as it does a page's.
package convert

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/convert/archive"
	"github.com/devinify/devinify/internal/text/convert/pdf"
	"github.com/devinify/devinify/internal/text/extract"
)

// Format is a kind of document. Its value reads well in a sentence.
type Format string

// The formats. LegacyOffice is recognised only to be refused by name.
const (
	PDF          Format = "PDF"
	Word         Format = "Word document"
	Excel        Format = "Excel workbook"
	PowerPoint   Format = "PowerPoint presentation"
	EPUB         Format = "EPUB book"
	Notebook     Format = "Jupyter notebook"
	LegacyOffice Format = "Office file"
)

var extensions = map[string]Format{
	".pdf": PDF, ".docx": Word, ".xlsx": Excel, ".xlsm": Excel, ".pptx": PowerPoint, ".epub": EPUB, ".ipynb": Notebook,
	".doc": LegacyOffice, ".xls": LegacyOffice, ".ppt": LegacyOffice,
}

func formatOfName(name string) Format { return extensions[strings.ToLower(path.Ext(name))] }

// HasExtension reports whether a file is named as a document.
func HasExtension(name string) bool { return formatOfName(name) != "" }

// Detect returns the format of a file, or "" if it is no document.
// The content decides, since a server may send a page of HTML under any name.
func Detect(name string, data []byte) Format {
	opening := bytes.TrimLeft(data[:min(len(data), 1024)], "\ufeff \t\r\n")
	named := formatOfName(name)
	switch {
	case bytes.HasPrefix(opening, []byte("%PDF-")), named == PDF && bytes.Contains(opening, []byte("%PDF-")):
		return PDF
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return formatOfZip(data, named)
	case bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) && named != "":
		return LegacyOffice
	case bytes.HasPrefix(opening, []byte("{")) && (named == Notebook || path.Ext(name) != ".json" && isNotebook(opening)):
		return Notebook
	}
	return ""
}

func formatOfZip(data []byte, named Format) Format {
	files, err := archive.Open(data)
	if err != nil {
		return named // so that the error says that it is damaged
	}
	if files.Has(epubContainer) {
		return EPUB
	}
	folder, _, _ := strings.Cut(files.Main(), "/")
	return map[string]Format{"word": Word, "xl": Excel, "ppt": PowerPoint}[folder]
}

// Options apply to PDFs.
type Options = pdf.Options

// Document is a converted file. Its Markdown is never empty, and only a PDF has pages.
type Document = pdf.Text

// ErrNoText is the error for a document with nothing to read, such as a scan.
var ErrNoText = errors.New("holds no text that can be read")

// ToMarkdown converts a file of the format that Detect found.
func ToMarkdown(ctx context.Context, format Format, data []byte, options Options) (*Document, error) {
	var doc Document
	var err error
	switch format {
	case PDF:
		doc, err = pdf.Read(ctx, data, options)
	case Notebook:
		doc, err = fromNotebook(data)
	case LegacyOffice:
		err = errors.New("it has a password, or is in the format of Office 2003; " +
			"save it as .docx, .xlsx or .pptx with no password")
	default:
		doc, err = fromZip(format, data)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the %s: %w", format, err)
	}
	if strings.TrimSpace(doc.Markdown) == "" {
		return nil, fmt.Errorf("%sthe %s %w%s", mark(options.Pages.First > 0, "that part of "), format, ErrNoText,
			mark(format == PDF, "; it may be a scan"))
	}
	doc.Title, doc.Markdown = plain.OneLine(doc.Title), plain.Printable(doc.Markdown)
	return &doc, nil
}

func fromZip(format Format, data []byte) (doc Document, err error) {
	files, err := archive.Open(data)
	if err != nil {
		return doc, err
	}
	switch format {
	case EPUB:
		doc, err = fromEPUB(files)
	case Excel:
		doc.Markdown, err = excelMarkdown(files)
	case PowerPoint:
		doc.Markdown, err = markdownOf(slidesHTML(files))
	default:
		doc.Markdown, err = markdownOf(wordHTML(files))
	}
	err = cmp.Or(files.Err, err)
	// The text is worth having even if this part is damaged.
	doc.Title = cmp.Or(doc.Title, files.Optional("docProps/core.xml").Child("title").Text())
	return doc, err
}

// joinBlocks leaves out those that are empty.
func joinBlocks(blocks []string) string {
	return strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), "\n\n")
}

func markdownOf(html string) (string, error) {
	page, err := extract.HTML([]byte(html), extract.Options{Full: true})
	if err != nil {
		return "", err
	}
	return page.Markdown, nil
}
