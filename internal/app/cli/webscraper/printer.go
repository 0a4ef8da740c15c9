package webscraper

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/scrape"
)

// printer puts each page where the flags say.
type printer struct {
	readOptions
	streams   *console.Streams
	progress  *console.Progress
	several   bool
	printed   bool
	notedSize bool
	replaced  []string // saved pages that had other content
}

func (p *printer) note(text string) {
	p.progress.Clear()
	p.streams.Notef("%s", text)
}

func (p *printer) finish() {
	p.progress.Clear()
	if len(p.replaced) > 0 {
		p.note(fmt.Sprintf("Replaced %s. What was there before is in %s",
			plain.Some(p.replaced, 3), filepath.Join(p.outputDir, scrape.ReplacedFolder)))
	}
}

func (p *printer) print(page *scrape.Page) (err error) {
	if p.streams.OutTerminal {
		p.progress.Clear()
	}
	var file string
	if page.Err != nil {
		p.note(fmt.Sprintf("web_scraper: %s: %v", page.URL, page.Err))
	} else if p.outputDir != "" {
		var replaced bool
		file, replaced, err = page.Save(p.outputDir)
		if err != nil {
			return err
		}
		if replaced {
			p.replaced = append(p.replaced, filepath.Base(file))
		}
	}
	output := p.shape(page, file)
	if len(output) > scrape.LongText {
		p.noteSize(page)
	}
	if _, err := p.streams.Out.Write(output); err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	p.printed = true
	return nil
}

// checkPrintable refuses bytes that would have to be shown as text.
func (p *printer) checkPrintable(page *scrape.Page) error {
	if page.IsBinary && p.outputDir == "" && (p.json || p.several || p.streams.OutTerminal) {
		return errors.New("it is a binary file; redirect it alone to a file, or use --output-dir")
	}
	return nil
}

// noteSize comes before a long page, since an agent's host may show only the start of the output. It is said once.
func (p *printer) noteSize(page *scrape.Page) {
	size := utf8.RuneCountInString(page.Markdown)
	if p.notedSize || size <= scrape.LongText || p.MaxChars > 0 || p.Raw {
		return
	}
	p.notedSize = true
	advice := "--outline, --query WORDS, a #fragment or --max-chars N"
	if p.Outline || p.Links || p.Classes || p.Query != "" {
		advice = "a #fragment or --max-chars N"
	} else if !p.NoLinks && strings.Count(page.Markdown, "](") > size/1000 {
		advice = "--no-links, " + advice
	}
	p.note(fmt.Sprintf("%s has %d characters. For less, use %s", page.URL, size, advice))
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
		return page.JSON(p.fields, file)
	case file != "":
		return []byte(file + "\n")
	case p.outputDir != "", page.Err != nil && !p.several:
		return nil
	case p.several && p.printed:
		return []byte("\n" + page.Banner() + page.Text())
	case p.several:
		return []byte(page.Banner() + page.Text())
	case page.Bytes == nil || p.streams.OutTerminal:
		return []byte(page.Text())
	case !page.IsData && drivesTerminal(page.Bytes) && !isFile(os.Stdout):
		// Text in a pipe often ends on a terminal.
		p.note("Control characters were left out. For the exact bytes, redirect to a file or use --output-dir")
		return []byte(page.Text())
	}
	for _, note := range page.Notes {
		p.note(note)
	}
	return page.Bytes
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
