package scrape

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/text/extract/dom"
	"github.com/devinify/devinify/internal/text/extract/markdown"
	"github.com/devinify/devinify/internal/text/passage"
	"github.com/devinify/devinify/internal/text/structured"
)

// LongText is the size, in characters, past which a reader is told how to ask for less.
const LongText = 30_000

// view returns the Page with the part of the document that the options ask for. It keeps none of the rest.
func (d *document) view(source string) *Page {
	d.URL, d.FinalURL = source, d.url.Redacted()
	if d.Err == nil {
		d.Err = d.show()
	}
	return new(d.Page)
}

func (d *document) show() (err error) {
	switch {
	case d.Raw:
		d.showRaw()
		return nil
	case d.noMatch:
		return fmt.Errorf("nothing on the page matches the selector %q%s",
			d.Selector, d.hint("; %s shows what is there", optClasses))
	case d.format != formatHTML && (d.Selector != "" || d.Classes):
		return fmt.Errorf("choosing by CSS needs HTML, and this is %s", cmp.Or(d.content.mediaType(), "not"))
	case d.api != nil:
		d.showAPI()
	case d.format == formatVerbatim:
		err = d.showFile()
	default:
		err = d.showPage()
	}
	if err != nil {
		return err
	}
	if d.format != formatHTML || d.api != nil {
		d.Markdown = plain.Printable(d.Markdown)
	}
	if d.NoLinks && d.isMarkdown() {
		d.Markdown, d.Bytes = passage.WithoutLinks(d.Markdown), nil
	}
	return d.cut()
}

func (d *document) showRaw() {
	c := d.original
	d.Bytes, d.extension = append([]byte{}, c.body...), c.savedExtension()
	d.IsData, d.verbatim, d.IsBinary = true, true, c.isBinary()
	if !d.IsBinary {
		d.Markdown = plain.Printable(string(c.decoded()))
	}
	if d.fragment != "" {
		d.notef("The fragment #%s is not used, since %s gives the whole source", d.fragment, option.Spell(d.ctx, optRaw))
	}
}

// showPage shows HTML, Markdown or text.
func (d *document) showPage() error {
	if d.format != formatHTML {
		d.readText()
	}
	d.Title, d.Published, d.Markdown = plain.OneLine(d.read.Title), d.read.Published, d.read.Markdown
	if d.Markdown == "" && !d.Links {
		return d.emptyError()
	}
	if d.read.IsWhole {
		d.notef("Little was found as the page's content, so all of its text is shown")
	}
	d.noteFragment()
	switch {
	case d.Links:
		d.listLinks()
	case d.Outline:
		d.outline(d.sectionLines())
	case d.Query != "":
		d.answer()
	}
	return nil
}

// emptyError says why a document that loaded well has nothing to show.
func (d *document) emptyError() error {
	switch {
	case d.format != formatHTML || len(d.content.body) == 0:
		return errors.New("it is empty")
	case d.read.Refresh != "":
		return fmt.Errorf("the page only sends its reader on to %s", d.read.Refresh)
	case d.read.NeedsBrowser && !d.Rendered:
		return errors.New("the page is empty until its scripts run" + d.hint("; try %s always", optRender))
	}
	return errors.New("the page has no text; `web_scraper screenshot` shows it")
}

func (d *document) noteFragment() {
	isRoute := dom.IsRoute(d.fragment) && d.format == formatHTML
	switch {
	case d.read.FragmentFound:
		d.notef("Only the section #%s is shown. For the whole page, leave the fragment off the URL", d.fragment)
	case d.fragment == "", isRoute && d.Rendered:
	case isRoute:
		d.notef("#%s looks like a route of an app, whose scripts were not run%s",
			d.fragment, d.hint(". %s always runs them", optRender))
	case d.isMarkdown():
		d.notef("The page has no section #%s, so all of it is shown%s", d.fragment, d.hint(". %s lists its sections", optOutline))
	default:
		d.notef("The fragment #%s names no part of this file, so all of it is shown. "+
			"#L20-L30 gives lines, and #/key a part of JSON or YAML", d.fragment)
	}
}

func (d *document) listLinks() {
	escapeText := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
	var lines []string
	for _, link := range d.read.Links {
		lines = append(lines, fmt.Sprintf("- [%s](%s)", escapeText.Replace(link.Text), markdown.Destination(link.URL)))
	}
	d.Markdown = strings.Join(lines, "\n")
	if lines == nil {
		d.notef("The page has no links")
	}
}

func (d *document) sectionLines() (lines []string) {
	var open []int // the levels of the sections around this one
	for _, section := range d.read.Sections {
		open = slices.DeleteFunc(open, func(level int) bool { return level >= section.Level })
		size := fmt.Sprintf("%d chars", utf8.RuneCountInString(d.Markdown[section.Start:section.End]))
		if section.Anchor != "" {
			size = "#" + section.Anchor + ", " + size
		}
		lines = append(lines, fmt.Sprintf("%s- %s (%s)", strings.Repeat("  ", len(open)), section.Title, size))
		open = append(open, section.Level)
	}
	return lines
}

// outline shows the lines of a nested list. Of a huge one it shows the top levels.
func (d *document) outline(all []string) {
	if all == nil {
		d.notef("There is nothing to outline, in %d characters", utf8.RuneCountInString(d.read.Markdown))
	}
	d.Markdown = strings.Join(all, "\n")
	if utf8.RuneCountInString(d.Markdown) <= max(LongText, d.MaxChars) {
		return
	}
	var shown []string
	for tooDeep := " "; len(shown) < len(all); tooDeep += "  " {
		lines := slices.DeleteFunc(slices.Clone(all), func(line string) bool { return strings.HasPrefix(line, tooDeep) })
		text := strings.Join(lines, "\n")
		// One title above all else is no outline.
		if len(shown) > 1 && utf8.RuneCountInString(text) > LongText/2 {
			d.notef("Only the top levels are shown: %d of %d entries. For those below one, add its #fragment to the URL",
				len(shown), len(all))
			return
		}
		shown, d.Markdown = lines, text
	}
}

func (d *document) answer() {
	whole := d.Markdown
	excerpt := passage.Select(whole, d.Query, d.MaxChars)
	var next []string
	for _, offset := range excerpt.Next {
		if anchor := anchorAt(d.read.Sections, offset); anchor != "" && !slices.Contains(next, anchor) {
			next = append(next, anchor)
		}
	}
	if excerpt.Matched && strings.TrimSpace(excerpt.Text) == strings.TrimSpace(whole) {
		d.excerpt = whole
		return
	}
	d.showAnswer(structured.Answer{Markdown: excerpt.Text, Next: next})
	if excerpt.Cut {
		d.notef("Cut to the best matches that fit in %d characters%s", d.MaxChars, d.hint(". Raise %s for more", optMaxChars))
	}
	if excerpt.Matched && excerpt.Weak {
		d.notef("The match is weak. %s", passage.GuessAdvice)
	}
}

// anchorAt is the anchor of the innermost section that holds an offset, or "".
func anchorAt(sections []extract.Section, offset int) string {
	for _, section := range slices.Backward(sections) {
		if section.Start <= offset && offset < section.End && section.Anchor != "" {
			return section.Anchor
		}
	}
	return ""
}

func (d *document) showAnswer(answer structured.Answer) {
	d.Markdown, d.excerpt = answer.Markdown, answer.Markdown
	if answer.Markdown == "" {
		d.notef("Nothing on the page matches %q. Try other words%s. %s",
			d.Query, d.hint(", or %s", optOutline), passage.GuessAdvice)
		return
	}
	d.notef("Only the best matches for %q are shown", d.Query)
	if len(answer.Next) > 0 {
		d.notef("Next best: #%s", strings.Join(answer.Next, ", #"))
	}
}

// cut keeps one page of the text.
func (d *document) cut() error {
	if d.Offset == 0 && d.MaxChars == 0 {
		return nil
	}
	window := passage.Page(d.Markdown, d.Offset, d.MaxChars)
	if d.Offset > window.Total {
		return fmt.Errorf("%s %d is past the end: the text has %d characters",
			option.Spell(d.ctx, optOffset), d.Offset, window.Total)
	}
	if window.Text != d.Markdown {
		d.Markdown, d.Bytes = window.Text, nil
	}
	switch {
	case window.More() && d.Query != "":
		d.notef("Cut at character %d of %d%s", window.End, window.Total, d.hint(". Raise %s for the rest", optMaxChars))
	case window.More():
		d.NextOffset = window.End
		d.notef("Cut: characters %d to %d of %d%s", window.Start, window.End, window.Total,
			d.hint(". For the rest, repeat with %s %d", optOffset, window.End))
	case d.Offset > 0:
		d.notef("Characters %d to %d of %d: this is the end", window.Start, window.End, window.Total)
	}
	return nil
}
