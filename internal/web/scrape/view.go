package scrape

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/text/passage"
	"github.com/devinify/devinify/internal/text/structured"
)

// LongText is the size, in characters, past which a reader is told how to ask for less.
const LongText = 30_000

// viewer fills in a Page with the part of a document that its options ask for.
type viewer struct {
	*Page
	ctx     context.Context // says how options are spelled
	doc     *document
	options Options
}

// view makes a Page of what loading a source gave.
func view(ctx context.Context, source string, doc *document, err error, options Options) *Page {
	page := &Page{URL: source, Err: err}
	if doc == nil {
		return page
	}
	page.Status, page.Rendered, page.Notes = doc.status, doc.rendered, doc.notes
	if doc.url != nil {
		page.FinalURL = doc.url.Redacted()
	}
	if err == nil {
		page.Err = viewer{page, ctx, doc, options}.show()
	}
	return page
}

func (v viewer) show() error {
	var err error
	switch doc := v.doc; {
	case v.options.Raw:
		v.showRaw()
		return nil
	case doc.noMatch:
		return fmt.Errorf("nothing on the page matches the selector %q%s",
			v.options.Selector, v.hint("; %s shows what is there", optClasses))
	case doc.html == nil && (v.options.Selector != "" || v.options.Classes):
		needing := optSelector
		if v.options.Selector == "" {
			needing = optClasses
		}
		return fmt.Errorf("%s needs HTML, and this is %s", option.Spell(v.ctx, needing), cmp.Or(doc.content.mediaType(), "not"))
	case doc.api != nil:
		v.showAPI(doc.api)
	case doc.html != nil:
		err = v.showPage(doc.html)
	case doc.format == formatVerbatim:
		err = v.showFile()
	default:
		err = v.showPage(doc.asPage(v.options))
	}
	if err != nil {
		return err
	}
	if v.doc.html == nil || v.doc.api != nil {
		v.Markdown = plain.Printable(v.Markdown)
	}
	if v.options.NoLinks && v.doc.isMarkdown() {
		v.Markdown = passage.WithoutLinks(v.Markdown)
	}
	return v.cut()
}

func (v viewer) showRaw() {
	c := v.doc.original
	v.Raw, v.IsData, v.verbatim, v.extension = append([]byte{}, c.body...), true, true, c.savedExtension()
	v.IsBinary = c.isBinary()
	if !v.IsBinary {
		v.Markdown = plain.Printable(string(c.decoded()))
	}
	if v.doc.fragment != "" {
		v.notef("The fragment #%s is not used, since %s gives the whole source", v.doc.fragment, option.Spell(v.ctx, optRaw))
	}
}

// showPage shows HTML, Markdown or text whose fragment has been looked for.
func (v viewer) showPage(read *extract.Page) error {
	v.Title, v.Published, v.Markdown = plain.OneLine(read.Title), read.Published, read.Markdown
	if v.Markdown == "" && !v.options.Links {
		return v.doc.emptyError(v.ctx)
	}
	if read.IsWhole {
		v.notef("Little was found as the page's content, so all of its text is shown")
	}
	v.noteFragment(read.FragmentFound)
	switch {
	case v.options.Links:
		v.listLinks(read.Links)
	case v.options.Outline:
		v.outline(outlineOf(read))
		if v.Markdown == "" {
			v.notef("The page has no sections, and %d characters in all", utf8.RuneCountInString(read.Markdown))
		}
	case v.options.Query != "":
		v.answer(read)
	}
	return nil
}

func (v viewer) noteFragment(found bool) {
	fragment := v.doc.fragment
	switch {
	case fragment == "":
	case found:
		v.notef("Only the section #%s is shown. For the whole page, leave the fragment off the URL", fragment)
	case extract.IsRoute(fragment) && v.Rendered:
	case extract.IsRoute(fragment) && v.doc.html != nil:
		v.notef("#%s looks like a route of an app, whose scripts were not run%s", fragment, v.hint(". %s always runs them", optRender))
	case v.doc.isMarkdown():
		v.notef("The page has no section #%s, so all of it is shown%s", fragment, v.hint(". %s lists its sections", optOutline))
	default:
		v.notef("The fragment #%s names no part of this file, so all of it is shown. "+
			"#L20-L30 gives lines, and #/key a part of JSON or YAML", fragment)
	}
}

func (v viewer) listLinks(links []extract.Link) {
	escapeText := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
	lines := make([]string, len(links))
	for i, link := range links {
		lines[i] = "- [" + escapeText.Replace(link.Text) + "](" + extract.Destination(link.URL) + ")"
	}
	v.Markdown = strings.Join(lines, "\n")
	if len(links) == 0 {
		v.notef("The page has no links")
	}
}

func outlineOf(read *extract.Page) (entries []structured.OutlineEntry) {
	var open []int // the levels of the sections around this one
	for _, section := range read.Sections {
		for len(open) > 0 && open[len(open)-1] >= section.Level {
			open = open[:len(open)-1]
		}
		size := fmt.Sprintf("%d chars", utf8.RuneCountInString(read.Markdown[section.Start:section.End]))
		if section.Anchor != "" {
			size = "#" + section.Anchor + ", " + size
		}
		entries = append(entries, structured.OutlineEntry{Depth: len(open), Text: section.Title + " (" + size + ")"})
		open = append(open, section.Level)
	}
	return entries
}

// outline lists entries. Of a huge outline it lists the top levels.
func (v viewer) outline(entries []structured.OutlineEntry) {
	var sizes, counts []int // of each level
	total := 0
	for _, entry := range entries {
		if entry.Depth == len(sizes) {
			sizes, counts = append(sizes, 0), append(counts, 0)
		}
		size := 2*entry.Depth + len("- \n") + utf8.RuneCountInString(entry.Text)
		sizes[entry.Depth] += size
		counts[entry.Depth]++
		total += size
	}
	levels := len(sizes)
	if total > max(LongText, v.options.MaxChars) {
		// One title above all else is no outline.
		size, count := 0, 0
		for levels = 0; levels < len(sizes) && (count < 2 || size+sizes[levels] <= LongText/2); levels++ {
			size, count = size+sizes[levels], count+counts[levels]
		}
	}
	var lines []string
	for _, entry := range entries {
		if entry.Depth < levels {
			lines = append(lines, strings.Repeat("  ", entry.Depth)+"- "+entry.Text)
		}
	}
	v.Markdown = strings.Join(lines, "\n")
	if len(lines) < len(entries) {
		v.notef("Only the top levels are shown: %d of %d entries. For those below one, add its #fragment to the URL",
			len(lines), len(entries))
	}
}

func (v viewer) answer(read *extract.Page) {
	query := v.options.Query
	excerpt := passage.Select(read.Markdown, query, v.options.MaxChars)
	v.Markdown, v.excerpt = excerpt.Text, excerpt.Text
	switch {
	case !excerpt.Matched:
		v.noteNoMatch()
		return
	case excerpt.Cut:
		v.notef("Cut to the best matches for %q that fit in %d characters%s",
			query, v.options.MaxChars, v.hint(". Raise %s for more", optMaxChars))
	case strings.TrimSpace(excerpt.Text) != strings.TrimSpace(read.Markdown):
		v.notef("Only the best matches for %q are shown, of %d characters in all", query, utf8.RuneCountInString(read.Markdown))
	default:
		return
	}
	var next []string
	for _, offset := range excerpt.Next {
		if anchor := anchorAt(read.Sections, offset); anchor != "" && !slices.Contains(next, anchor) {
			next = append(next, anchor)
		}
	}
	v.noteNext(next)
	if excerpt.Weak {
		v.notef("The match is weak. %s", passage.GuessAdvice)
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

func (v viewer) noteNext(fragments []string) {
	if len(fragments) > 0 {
		v.notef("Next best: #%s", strings.Join(fragments, ", #"))
	}
}

func (v viewer) noteNoMatch() {
	v.notef("Nothing on the page matches %q. Try other words%s. %s",
		v.options.Query, v.hint(", or %s", optOutline), passage.GuessAdvice)
}

// cut keeps one page of the text.
func (v viewer) cut() error {
	offset := v.options.Offset
	if offset == 0 && v.options.MaxChars == 0 {
		return nil
	}
	window := passage.Page(v.Markdown, offset, v.options.MaxChars)
	if offset > window.Total {
		return fmt.Errorf("%s %d is past the end: the text has %d characters", option.Spell(v.ctx, optOffset), offset, window.Total)
	}
	if window.Text != v.Markdown {
		v.Markdown, v.Raw = window.Text, nil
	}
	switch {
	case window.More() && v.options.Query != "":
		v.notef("Cut at character %d of %d%s", window.End, window.Total, v.hint(". Raise %s for the rest", optMaxChars))
	case window.More():
		v.NextOffset = window.End
		v.notef("Cut: characters %d to %d of %d%s", window.Start, window.End, window.Total,
			v.hint(". For the rest, repeat with %s %d", optOffset, window.End))
	case offset > 0:
		v.notef("Characters %d to %d of %d: this is the end", window.Start, window.End, window.Total)
	}
	return nil
}

func (v viewer) hint(format string, args ...any) string { return option.Hint(v.ctx, format, args...) }

func (v viewer) notef(format string, args ...any) {
	v.Notes = append(v.Notes, plain.OneLine(fmt.Sprintf(format, args...)))
}
