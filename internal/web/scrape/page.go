package scrape

import (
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

	// Raw holds the very bytes of a source under Options.Raw, or of one that is
	// text or data, if all of it was asked for. Markdown is then its printable form.
	Raw      []byte
	IsBinary bool // Raw has no printable form
	IsData   bool // Raw is for a program, as CSV or JSON is, and no byte of it may change

	Notes      []string // what was left out, and how to get it
	NextOffset int      // where the rest begins, or 0 if this is the end
	Err        error

	isDeadLink bool   // a crawl was led here, and found nothing
	excerpt    string // what answers the query, with its links
	verbatim   bool
	extension  string // of a file that would hold Raw
}

// Text renders the page for a reader: title and URL, content, then notes.
// Text and data have no heading, and a failure is its message. It holds no control characters.
func (p *Page) Text() string {
	if p.Err != nil {
		return "Error: " + plain.Printable(p.Err.Error()) + "\n"
	}
	var text strings.Builder
	text.Grow(len(p.Markdown) + 512)
	paragraph := func(content string) {
		if content == "" {
			return
		}
		if text.Len() > 0 {
			text.WriteByte('\n')
		}
		text.WriteString(content)
		if !strings.HasSuffix(content, "\n") {
			text.WriteByte('\n')
		}
	}
	if !p.verbatim {
		paragraph(labelled("Title", p.Title) + labelled("URL", p.FinalURL) + labelled("Published", p.Published))
	}
	paragraph(p.Markdown)
	for _, note := range p.Notes {
		paragraph("[" + plain.OneLine(note) + "]")
	}
	return text.String()
}

// Banner is the line that goes before each page when there are several.
func (p *Page) Banner() string { return "=== Content from " + plain.OneLine(p.URL) + " ===\n" }

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + ": " + plain.OneLine(value) + "\n"
}
