package scrape

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/extract"
	"github.com/devinify/devinify/internal/passage"
	"github.com/devinify/devinify/internal/plain"
)

// view makes a Page of what loading a source gave.
func view(source string, doc *document, err error, options Options) *Page {
	page := &Page{URL: source, Err: err}
	if doc == nil {
		return page
	}
	page.Status, page.Rendered, page.Notes = doc.status, doc.rendered, doc.notes
	if doc.url != nil {
		page.FinalURL = doc.url.Redacted()
	}
	if err == nil {
		page.Err = page.show(doc, options)
	}
	return page
}

func (p *Page) show(doc *document, options Options) error {
	read := doc.html
	switch {
	case doc.noMatch:
		return fmt.Errorf("nothing on the page matches the selector %q; --classes shows what is there", options.Selector)
	case read == nil && (options.Selector != "" || options.Classes):
		return fmt.Errorf("--selector and --classes need HTML, and this is %s", cmp.Or(doc.content.mediaType(), "not"))
	case read == nil:
		read = doc.asPage(options)
	}
	p.Title, p.Published, p.Markdown = plain.OneLine(read.Title), read.Published, read.Markdown
	if p.Markdown == "" && !options.Links {
		return doc.emptyError()
	}
	p.verbatim = doc.format == formatVerbatim
	p.noteFragment(doc, read.FragmentFound)
	switch {
	case options.Links:
		p.listLinks(read.Links)
	case options.Outline:
		p.outline(read)
	case strings.TrimSpace(options.Query) != "":
		p.answer(read, options)
	}
	if err := p.cut(options.Offset, options.MaxChars); err != nil {
		return err
	}
	if p.verbatim && len(p.Notes) == 0 && p.Markdown == read.Markdown {
		p.Raw, p.IsData, p.extension = doc.content.verbatim(), doc.content.isData(), doc.content.savedExtension()
	}
	return nil
}

func (p *Page) noteFragment(doc *document, found bool) {
	switch {
	case found:
		p.notef("Only the section #%s is shown. For the whole page, leave the fragment off the address", doc.fragment)
	case doc.fragment == "", strings.IndexAny(doc.fragment, "/!:") == 0:
		// An application's route, or text to highlight, is not meant as an anchor.
	case doc.isMarkdown():
		p.notef("The page has no section #%s, so all of it is shown. --outline lists its sections", doc.fragment)
	}
}

func (p *Page) listLinks(links []extract.Link) {
	escapeText, escapeAddress := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`), strings.NewReplacer("(", "%28", ")", "%29", " ", "%20")
	lines := make([]string, len(links))
	for i, link := range links {
		lines[i] = "- [" + escapeText.Replace(link.Text) + "](" + escapeAddress.Replace(link.URL) + ")"
	}
	if p.Markdown = strings.Join(lines, "\n"); len(links) == 0 {
		p.notef("The page has no links")
	}
}

func (p *Page) outline(read *extract.Page) {
	var lines []string
	var open []int // the levels of the sections around this one
	for _, section := range read.Sections {
		for len(open) > 0 && open[len(open)-1] >= section.Level {
			open = open[:len(open)-1]
		}
		size := fmt.Sprintf("%d chars", utf8.RuneCountInString(read.Markdown[section.Start:section.End]))
		if section.Anchor != "" {
			size = "#" + section.Anchor + ", " + size
		}
		lines = append(lines, fmt.Sprintf("%s- %s (%s)", strings.Repeat("  ", len(open)), section.Title, size))
		open = append(open, section.Level)
	}
	if p.Markdown = strings.Join(lines, "\n"); len(lines) == 0 {
		p.notef("The page has no sections, and %d characters in all", utf8.RuneCountInString(read.Markdown))
	}
}

func (p *Page) answer(read *extract.Page, options Options) {
	excerpt := passage.Select(read.Markdown, options.Query, options.MaxChars)
	switch p.Markdown = excerpt.Text; {
	case !excerpt.Matched:
		p.notef("Nothing on the page matches %q. Try other words, or --outline", options.Query)
	case excerpt.Cut:
		p.notef("Cut to the best matches for %q that fit in %d characters. Raise --max-chars for more", options.Query, options.MaxChars)
	case strings.TrimSpace(excerpt.Text) != strings.TrimSpace(read.Markdown):
		p.notef("Only the best matches for %q are shown, of %d characters in all", options.Query, utf8.RuneCountInString(read.Markdown))
	}
}

// cut keeps one page of the text.
func (p *Page) cut(offset, limit int) error {
	if offset == 0 && limit == 0 {
		return nil
	}
	window := passage.Page(p.Markdown, offset, limit)
	switch p.Markdown = window.Text; {
	case offset > window.Total:
		return fmt.Errorf("--offset %d is past the end: the text has %d characters", offset, window.Total)
	case window.More():
		p.NextOffset = window.End
		p.notef("Cut: characters %d to %d of %d. For the rest, repeat with --offset %d", window.Start, window.End, window.Total, window.End)
	case offset > 0:
		p.notef("Characters %d to %d of %d: this is the end", window.Start, window.End, window.Total)
	}
	return nil
}

func (p *Page) notef(format string, args ...any) {
	p.Notes = append(p.Notes, plain.OneLine(fmt.Sprintf(format, args...)))
}
