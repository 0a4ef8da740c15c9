package scrape

import (
	"fmt"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

// Page is what came of one source.
type Page struct {
	URL       string // the source as it was given
	FinalURL  string // after redirects
	Status    int    // 0 for a file
	Title     string
	Published string
	Markdown  string // the content alone, or the part of it that was asked for
	Rendered  bool   // by the browser

	// Bytes are the very bytes of a source under Options.Raw, or of one that is
	// text or data, if all of it was asked for. Markdown is then its printable form.
	Bytes    []byte
	IsBinary bool // they have no printable form
	IsData   bool // they are for a program, as CSV or JSON is, and none may change

	Notes      []string // what was left out, and how to get it
	NextOffset int      // where the rest begins, or 0 if this is the end
	Err        error

	isDeadLink bool   // a crawl was led here, and found nothing
	excerpt    string // what answers the query, with its links
	verbatim   bool
	extension  string // of a file that would hold Bytes
}

// Text renders the page for a reader: title and URL, content, then notes.
// Text and data have no heading, and a failure is its message. It holds no control characters.
func (p *Page) Text() string {
	if p.Err != nil {
		return "Error: " + plain.Printable(p.Err.Error()) + "\n"
	}
	var paragraphs []string
	heading := labelled("Title", p.Title) + labelled("URL", p.FinalURL) + labelled("Published", p.Published)
	if !p.verbatim && heading != "" {
		paragraphs = append(paragraphs, heading)
	}
	if p.Markdown != "" {
		paragraphs = append(paragraphs, strings.TrimSuffix(p.Markdown, "\n")+"\n")
	}
	for _, note := range p.Notes {
		paragraphs = append(paragraphs, "["+note+"]\n")
	}
	return strings.Join(paragraphs, "\n")
}

func (p *Page) notef(format string, args ...any) {
	p.Notes = append(p.Notes, plain.OneLine(fmt.Sprintf(format, args...)))
}

// Banner is the line that goes before each page when there are several.
func (p *Page) Banner() string { return "=== Content from " + plain.OneLine(p.URL) + " ===\n" }

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + ": " + plain.OneLine(value) + "\n"
}
