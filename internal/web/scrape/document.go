package scrape

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"

	"golang.org/x/sync/semaphore"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/text/convert"
	"github.com/devinify/devinify/internal/text/convert/pdf"
	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/text/structured"
	"github.com/devinify/devinify/internal/web/fetch"
)

// document is a source once it has been loaded.
type document struct {
	visit    visit    // that loaded it
	url      *url.URL // where it was found; nil for standard input
	status   int
	reach    fetch.Reach // how far its links may lead
	rendered bool
	notes    []string // for the Page

	original content // as it came
	content  content // unpacked
	format   format
	fragment string // the part that was asked for, and has yet to be found

	html    *extract.Page   // nil unless it is HTML
	noMatch bool            // Options.Selector matched nothing in html
	api     *structured.API // if the page only displays this description
	title   string          // of a converted document
	text    string          // of anything but HTML
}

// parse fills in doc from its content.
func (v visit) parse(ctx context.Context, doc *document, c content) (err error) {
	doc.visit, doc.original = v, c
	if doc.url != nil && !v.crawling {
		doc.fragment = doc.url.Fragment
	}
	if v.Raw && !v.crawling && !doc.rendered {
		return nil
	}
	c, err = c.unpacked()
	if err != nil {
		return err
	}
	doc.content, doc.format = c, c.format()
	if doc.format == formatVerbatim && v.needsHTML() && c.contentType == "" && c.extension() == "" {
		doc.format = formatHTML
	}
	switch doc.format {
	case formatBinary:
		return c.binaryError(ctx)
	case formatDocument:
		return v.convert(ctx, doc)
	case formatHTML:
		return v.extract(ctx, doc)
	}
	doc.text = string(c.decoded())
	return nil
}

func (v visit) extract(ctx context.Context, doc *document) (err error) {
	doc.html, err = extractHTML(ctx, doc.content.decoded(), extract.Options{
		Base: doc.url, Fragment: doc.fragment, Selector: v.Selector, Full: v.Full, Classes: v.Classes,
		Links: v.Links || v.crawling, NoMarkdown: v.Raw || v.Links && doc.fragment == "",
	})
	// Scripts or a refresh may yet bring what the selector names.
	doc.noMatch = errors.Is(err, extract.ErrNoMatch)
	if err != nil && !doc.noMatch {
		return err
	}
	if v.crawling && isSearchForm(doc) {
		doc.html.NeedsBrowser, doc.html.Incomplete = false, false
	}
	return nil
}

func (v visit) convert(ctx context.Context, doc *document) error {
	c := doc.content
	format := convert.Detect(c.name, c.body)
	options := convert.Options{Timeout: cmp.Or(v.Timeout, fetch.DefaultTimeout)}
	isPages := false
	if format == convert.PDF {
		options.Pages, isPages = pdf.ParsePages(doc.fragment)
	}
	converted, err := convert.ToMarkdown(ctx, format, c.body, options)
	switch {
	case errors.Is(err, pdf.ErrTimeout):
		return fmt.Errorf("%w; ask for some pages with #page=1-50%s", err, option.Hint(ctx, ", or raise %s", optTimeout))
	case errors.Is(err, convert.ErrNoText) && format == convert.PDF:
		return fmt.Errorf("%w. %s", err, pictureAdvice(max(options.Pages.First, 1)))
	case err != nil && format == convert.Notebook:
		return fmt.Errorf("%w%s", err, option.Hint(ctx, ". %s gives its bytes", optRaw))
	case err != nil:
		return err
	}
	doc.title, doc.text = converted.Title, converted.Markdown
	if isPages {
		doc.notes = append(doc.notes, fmt.Sprintf("Only the section #%s is shown. The PDF has %d pages", doc.fragment, converted.Total))
		doc.fragment = ""
	}
	if blank := converted.Blank; len(blank) > 0 && doc.fragment == "" && v.Query == "" && !v.Outline {
		doc.notes = append(doc.notes, fmt.Sprintf("No text was found on %d of the pages. %s", len(blank), pictureAdvice(blank[0])))
	}
	return nil
}

func pictureAdvice(page int) string {
	return fmt.Sprintf("`web_scraper screenshot 'FILE.pdf#page=%d'` shows a page", page)
}

// isSearchForm reports whether doc is a site's search page, whose scripts have no words to search for.
func isSearchForm(doc *document) bool {
	return doc.url.RawQuery == "" && isOneOf(path.Base(doc.url.Path), "search search.html") &&
		bytes.Contains(doc.content.body, []byte("<form"))
}

// A tree takes up to a kilobyte for each tag. So tags are limited, and large pages take turns.
const (
	maxTags       = 2_000_000
	maxHTMLAtOnce = 3 << 20
)

var htmlInWork = semaphore.NewWeighted(maxHTMLAtOnce)

func extractHTML(ctx context.Context, html []byte, options extract.Options) (*extract.Page, error) {
	if len(html) > maxTags && bytes.Count(html, []byte("<")) > maxTags {
		return nil, fmt.Errorf("the page has more than the limit of %d tags", maxTags)
	}
	weight := int64(min(len(html), maxHTMLAtOnce))
	if err := htmlInWork.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	defer htmlInWork.Release(weight)
	return extract.HTML(html, options)
}

// emptyError says why a document that loaded well has nothing to show.
func (d *document) emptyError(ctx context.Context) error {
	switch {
	case d.html == nil || len(d.content.body) == 0:
		return errors.New("it is empty")
	case d.html.Refresh != "":
		return fmt.Errorf("the page only sends its reader on to %s", d.html.Refresh)
	case d.html.NeedsBrowser && !d.rendered:
		return errors.New("the page is empty until its scripts run" + option.Hint(ctx, "; try %s always", optRender))
	}
	return errors.New("the page has no text; `web_scraper screenshot` shows it")
}
