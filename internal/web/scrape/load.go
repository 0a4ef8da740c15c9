package scrape

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/fetch"
)

// visit is one source to load, and the rights that come with it.
type visit struct {
	Options
	ctx     context.Context // also says how options are spelled
	scraper *Scraper
	url     *url.URL    // empty for standard input
	reach   fetch.Reach // what is left of Options.Reach
	scoped  fetch.Scoped
	jar     http.CookieJar

	crawling bool
	maxWait  time.Duration                          // see fetch.Request
	redirect func(to *url.URL, _ fetch.Reach) error // likewise; also asked before a meta refresh
}

func (s *Scraper) newVisit(ctx context.Context, u *url.URL, options Options) visit {
	u, scoped := fetch.Scope(u, options.Header)
	return visit{Options: options, ctx: ctx, scraper: s, url: u, reach: options.Reach, scoped: scoped}
}

func (v visit) hint(format string, args ...any) string { return option.Hint(v.ctx, format, args...) }

// load loads a URL: over HTTP, and then in the browser if that may do better.
func (v visit) load() *document {
	// A crawl judges each redirect and reads sitemaps, so it always starts over HTTP.
	if v.wantsBrowser() && !v.crawling {
		// PDFs and data are read as they were sent.
		shown := v.inBrowser(nil)
		if shown.format == formatHTML || !shown.Rendered && !errors.Is(shown.Err, browser.ErrDownload) {
			return shown
		}
	}
	if doc := v.byShortcut(); doc.Err == nil {
		return doc
	}
	return v.overHTTP().completed()
}

// completed returns what the browser shows of a document, if that may be more than was sent.
func (d *document) completed() *document {
	d.findAPI()
	isScripted := d.read.NeedsBrowser || d.read.Incomplete
	// Saved pages have lost their scripts' server, and a search result's static text is worth more than the wait.
	mayWait := d.Reach == fetch.Anywhere && fetch.IsWeb(d.url)
	isNeeded := d.wantsBrowser() || d.read.NeedsBrowser
	switch {
	case d.api != nil:
	case d.Render == RenderNever || d.Raw && !d.wantsBrowser():
		if isScripted && d.read.Markdown != "" {
			d.notef("Scripts fill this page in, and they were not run%s", d.hint(". %s always gets the rest", optRender))
		}
	case d.Status == http.StatusForbidden || d.Status != 0 && d.read.Wall == extract.Challenge:
		shown := d.inBrowser(nil)
		if shown.Rendered {
			return shown
		}
		d.Err = fmt.Errorf("%w\nTrying the browser failed: %w", d.Err, shown.Err)
	case d.format != formatHTML || d.Status >= http.StatusMultipleChoices || d.read.Wall == extract.Captcha:
	case isNeeded:
		shown := d.rendered()
		if shown.Err != nil && !d.wantsBrowser() && fault.Code(shown.Err) == fault.CodeFailed {
			shown.Err = fmt.Errorf("scripts fill this page in, so it needs the browser: %w", shown.Err)
		}
		return shown
	case isScripted && mayWait:
		shown := d.rendered()
		if shown.Err == nil || d.Err != nil {
			return shown
		}
		d.notef("Scripts add to this page, so a part may be missing. The browser failed: %s%s",
			plain.FirstLine(shown.Err.Error()), d.hint(". %s always tries again", optRender))
	}
	return d
}

// rendered shows a document in the browser, which loads a web page again and is handed any other.
func (d *document) rendered() *document {
	if d.Status != 0 {
		return d.inBrowser(nil)
	}
	return d.inBrowser(d.content.decoded())
}
