package scrape

import (
	"strings"
	"unicode"
	"unicode/utf8"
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

	// Raw holds the very bytes of a source that is text or data rather than a
	// page, if all of it was asked for. Markdown is then its printable form.
	Raw    []byte
	IsData bool // Raw is for a program, as CSV or JSON is, and no byte of it may change

	Notes      []string // what was left out, and how to get it
	NextOffset int      // where the rest begins, or 0 if this is the end
	Err        error

	isDeadLink bool // a crawl was led here, and found nothing
	verbatim   bool
	extension  string // of a file that would hold Raw
}

// Text renders the page for a reader: title and address, content, then notes.
// Text and data have no heading, and a failure is its message. It holds no control characters.
func (p *Page) Text() string {
	if p.Err != nil {
		return "Error: " + printable(p.Err.Error()) + "\n"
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
		paragraph("[" + oneLine(note) + "]")
	}
	return text.String()
}

// Banner is the line that goes before each page when there are several.
func (p *Page) Banner() string { return "=== Content from " + oneLine(p.URL) + " ===\n" }

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + ": " + oneLine(value) + "\n"
}

func oneLine(text string) string { return strings.Join(strings.Fields(printable(text)), " ") }

// printable drops the control characters with which a page could drive a
// terminal. A carriage return stays only as part of a line end.
func printable(text string) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	var kept []byte
	from := 0
	for i := range len(text) {
		b := text[i]
		if b >= ' ' && b != 0x7f && b != 0xc2 || b == '\n' || b == '\t' || strings.HasPrefix(text[i:], "\r\n") {
			continue
		}
		if r, width := utf8.DecodeRuneInString(text[i:]); unicode.IsControl(r) {
			kept = append(kept, text[from:i]...)
			if r == '\r' {
				kept = append(kept, '\n')
			}
			from = i + width
		}
	}
	if from == 0 {
		return text
	}
	return string(append(kept, text[from:]...))
}
