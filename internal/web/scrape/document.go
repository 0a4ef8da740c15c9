package scrape

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/convert"
	"github.com/devinify/devinify/internal/text/convert/pdf"
	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/text/structured"
	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/fetch"
)

// document is a source once it has been loaded. Its Page has what is known so far, and any failure.
type document struct {
	visit // with the URL where it was found, and the reach of its links
	Page

	original content // as it came
	content  content // unpacked
	format   format
	fragment string // the part that was asked for, and has yet to be found

	read    extract.Page    // of anything but HTML, only the title and the text until readText is called
	noMatch bool            // Options.Selector matched nothing
	api     *structured.API // if the page only displays this description
}

// failed is the document of a source that gave nothing.
func failed(err error) *document {
	return &document{visit: visit{url: &url.URL{}}, Page: Page{Err: err}}
}

// parse makes a document of content. An error page is parsed too, since it may be a wall.
func (v visit) parse(page Page, c content) *document {
	d := &document{visit: v, Page: page, original: c}
	if !v.crawling {
		d.fragment = v.url.Fragment
	}
	if !v.Raw || v.crawling || page.Rendered {
		d.Err = cmp.Or(page.Err, d.interpret())
	}
	isWalled := d.read.Wall != extract.NoWall && d.Status != http.StatusNotFound
	if isWalled {
		d.Err = fault.Refused("the site shows %s in place of the page", d.read.Wall)
	}
	if isWalled || d.Status == http.StatusUnauthorized || d.Status == http.StatusForbidden {
		d.Err = browser.WithLoginAdvice(d.Err, v.url)
	}
	return d
}

func (d *document) interpret() (err error) {
	d.content, err = d.original.unpacked()
	if err != nil {
		return err
	}
	d.format = d.content.format()
	if d.format == formatVerbatim && d.needsHTML() && d.content.contentType+d.content.extension() == "" {
		d.format = formatHTML
	}
	switch d.format {
	case formatBinary:
		return d.binaryError()
	case formatDocument:
		return d.convert()
	case formatHTML:
		d.read, err = d.extract(extract.Options{
			Fragment: d.fragment, Selector: d.Selector, Full: d.Full, Classes: d.Classes,
			Links: d.Links || d.crawling, NoMarkdown: d.Raw || d.Links && d.fragment == "",
		})
	default:
		d.read.Markdown = string(d.content.decoded())
	}
	if d.crawling && d.isSearchForm() {
		d.read.NeedsBrowser, d.read.Incomplete = false, false
	}
	// Scripts or a refresh may yet bring what the selector names.
	d.noMatch = errors.Is(err, extract.ErrNoMatch)
	if d.noMatch {
		return nil
	}
	return err
}

var errBinary = errors.New("it is a binary file")

func (d *document) binaryError() error {
	mediaType := http.DetectContentType(d.content.body)
	if mediaType == "application/octet-stream" || strings.HasPrefix(mediaType, "text/") {
		mediaType = cmp.Or(d.content.mediaType(), mediaType)
	}
	advice := d.hint(". %s gives its bytes", optRaw)
	if strings.HasPrefix(mediaType, "image/") {
		advice += ". To ask about an image, pass it to llm_api --image"
	}
	return fmt.Errorf("%w (%s, %d bytes), not a page or text%s", errBinary, mediaType, len(d.content.body), advice)
}

func (d *document) convert() error {
	format := convert.Detect(d.content.name, d.content.body)
	pages, isPages := pdf.ParsePages(d.fragment)
	options := convert.Options{Pages: pages, Timeout: cmp.Or(d.Timeout, fetch.DefaultTimeout)}
	converted, err := convert.ToMarkdown(d.ctx, format, d.content.body, options)
	switch {
	case errors.Is(err, pdf.ErrTimeout):
		return fmt.Errorf("%w; ask for some pages with #page=1-50%s", err, d.hint(", or raise %s", optTimeout))
	case errors.Is(err, convert.ErrNoText) && format == convert.PDF:
		return fmt.Errorf("%w. %s", err, pictureAdvice(max(pages.First, 1)))
	case err != nil:
		return fmt.Errorf("%w%s", err, d.hint(". %s gives its bytes", optRaw))
	}
	d.read.Title, d.read.Markdown = converted.Title, converted.Markdown
	if isPages && format == convert.PDF {
		d.notef("Only the section #%s is shown. The PDF has %d pages", d.fragment, converted.Total)
		d.fragment = ""
	}
	if blank := converted.Blank; len(blank) > 0 && d.fragment == "" && d.Query == "" && !d.Outline {
		d.notef("No text was found on %d of the pages. %s", len(blank), pictureAdvice(blank[0]))
	}
	return nil
}

func pictureAdvice(page int) string {
	return fmt.Sprintf("`web_scraper screenshot 'FILE.pdf#page=%d'` shows a page", page)
}

// isSearchForm reports whether this is a site's search page, whose scripts have no words to search for.
func (d *document) isSearchForm() bool {
	return d.url.RawQuery == "" && plain.IsOneOf(path.Base(d.url.Path), "search search.html") &&
		bytes.Contains(d.content.body, []byte("<form"))
}

// A tree takes up to a kilobyte for each tag. So tags are limited, and large pages take turns.
const (
	maxTags       = 2_000_000
	maxHTMLAtOnce = 3 << 20
)

var htmlInWork = semaphore.NewWeighted(maxHTMLAtOnce)

func (d *document) extract(options extract.Options) (extract.Page, error) {
	html := d.content.decoded()
	if len(html) > maxTags && bytes.Count(html, []byte("<")) > maxTags {
		return extract.Page{}, fmt.Errorf("the page has more than the limit of %d tags", maxTags)
	}
	weight := int64(min(len(html), maxHTMLAtOnce))
	if err := htmlInWork.Acquire(d.ctx, weight); err != nil {
		return extract.Page{}, err
	}
	defer htmlInWork.Release(weight)
	if d.url.IsAbs() {
		options.Base = d.url
	}
	page, err := extract.HTML(html, options)
	return *cmp.Or(page, &extract.Page{}), err
}
