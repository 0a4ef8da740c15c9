package webscraper

import (
	"bytes"
	"fmt"
	"os"
	"slices"

	"github.com/devinify/devinify/internal/cli/console"
	"github.com/devinify/devinify/internal/scrape"
)

// printer puts each page where the flags say.
type printer struct {
	readOptions
	streams  *console.Streams
	progress *console.Progress
	several  bool
	printed  bool
}

func (p *printer) note(text string) {
	p.progress.Clear()
	p.streams.Notef("%s", text)
}

func (p *printer) print(page *scrape.Page) (err error) {
	if p.streams.OutTerminal {
		p.progress.Clear()
	}
	var file string
	if page.Err != nil {
		p.note(fmt.Sprintf("web_scraper: %s: %v", page.URL, page.Err))
	} else if p.outputDir != "" {
		if file, err = page.Save(p.outputDir); err != nil {
			return err
		}
	}
	if _, err := p.streams.Out.Write(p.shape(page, file)); err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	p.printed = true
	return nil
}

// shape returns what goes on stdout for a page that was saved in file, or not saved.
func (p *printer) shape(page *scrape.Page, file string) []byte {
	switch {
	case p.json:
		if len(p.fields) > 0 && !slices.Contains(p.fields, "notes") {
			for _, note := range page.Notes {
				p.note(page.URL + ": " + note)
			}
		}
		return jsonLine(fieldsOf(page, file), p.fields)
	case file != "":
		return []byte(file + "\n")
	case p.outputDir != "", page.Err != nil && !p.several:
		return nil
	case p.several && p.printed:
		return []byte("\n" + page.Banner() + page.Text())
	case p.several:
		return []byte(page.Banner() + page.Text())
	case page.Raw == nil || p.streams.OutTerminal:
		return []byte(page.Text())
	case !page.IsData && drivesTerminal(page.Raw) && !isFile(os.Stdout):
		// Text in a pipe often ends on a terminal.
		p.note("Control characters were left out. For the exact bytes, redirect to a file or use --output-dir")
		return []byte(page.Text())
	}
	return page.Raw
}

// drivesTerminal reports whether text could start an escape sequence, ring, rub out or switch character sets.
func drivesTerminal(text []byte) bool {
	return bytes.ContainsFunc(text, func(r rune) bool {
		return r == '\x1b' || r == '\a' || r == '\b' || r == '\x0e' || r == 0x90 || r == 0x9b || r == 0x9d
	})
}

func isFile(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}
