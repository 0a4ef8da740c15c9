package scrape

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/fetch"
)

const (
	retries      = 2
	maxRefreshes = 5

	acceptHTML     = "text/html, application/xhtml+xml, */*;q=0.8"
	acceptMarkdown = "text/markdown, text/html;q=0.9, application/xhtml+xml;q=0.9, */*;q=0.8"
)

// visit is one URL to load, and the rights that come with it.
type visit struct {
	Options
	scraper *Scraper
	url     *url.URL // nil for standard input
	reach   fetch.Reach
	scoped  fetch.Scoped
	jar     http.CookieJar

	crawling bool
	maxWait  time.Duration                          // see fetch.Request
	redirect func(to *url.URL, _ fetch.Reach) error // likewise; also asked before a meta refresh
}

func (s *Scraper) newVisit(u *url.URL, options Options) visit {
	u, scoped := fetch.Scope(u, options.Header)
	return visit{Options: options, scraper: s, url: u, reach: options.Reach, scoped: scoped}
}

// overHTTP loads a document without the browser, following meta refreshes.
// An answer such as a 404 comes back as a document beside its error.
func (v visit) overHTTP(ctx context.Context) (*document, error) {
	if v.jar == nil {
		v.jar, _ = cookiejar.New(nil) // it fails on no options
	}
	reloaded := false
	for range maxRefreshes + 1 {
		response, err := v.get(ctx)
		if err != nil {
			return nil, err
		}
		doc := &document{url: response.URL, status: response.Status, reach: response.Reach}
		err = v.parse(ctx, doc, contentOf(response))
		if failure := failureOf(response); failure != nil {
			return doc, failure
		}
		if err != nil || doc.html == nil {
			return doc, err
		}
		if doc.html.Reloads && !reloaded && response.Header.Get("Set-Cookie") != "" {
			v.url, v.reach, reloaded = doc.url, doc.reach, true
			continue
		}
		if doc.html.Refresh == "" {
			return doc, nil
		}
		next, err := doc.url.Parse(doc.html.Refresh)
		if err != nil || !fetch.IsWeb(next) {
			return doc, fmt.Errorf("not following a refresh to %q: only http and https are followed", doc.html.Refresh)
		}
		next.Fragment = cmp.Or(next.Fragment, doc.url.Fragment)
		if withoutFragment(next) == withoutFragment(doc.url) {
			return doc, nil
		}
		if v.redirect != nil {
			if err := v.redirect(next, doc.reach); err != nil {
				return nil, err
			}
		}
		v.url, v.reach = next, doc.reach
	}
	return nil, fmt.Errorf("gave up after %d meta refreshes, the last to %s", maxRefreshes, v.url.Redacted())
}

func (v visit) get(ctx context.Context) (*fetch.Response, error) {
	accept := acceptMarkdown
	// Markdown has neither a page's menus nor, as a rule, its anchors.
	wantsMarkup := v.needsHTML() || v.Raw || v.Links || v.crawling || v.url.Fragment != ""
	if wantsMarkup {
		accept = acceptHTML
	}
	response, err := v.scraper.HTTP.Do(ctx, fetch.Request{
		URL: v.url, Reach: v.reach, Header: http.Header{"Accept": {accept}}, Scoped: v.scoped, Jar: v.jar,
		Redirect: v.redirect, Timeout: v.Timeout, Retries: retries, MaxWait: v.maxWait,
		Waiting: func(length time.Duration) {
			v.scraper.notef("Waiting %s, as %s asks", length.Round(time.Second), v.url.Host)
		},
	})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("%w%s", err, option.Hint(ctx, "; %s allows longer", optTimeout))
	}
	return response, err
}

func contentOf(response *fetch.Response) content {
	_, download, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	name := cmp.Or(download["filename"], response.URL.Path)
	return content{body: response.Body, contentType: response.Header.Get("Content-Type"), name: name}
}

// failureOf is a response's error, with the reason that an API gives for it.
func failureOf(response *fetch.Response) error {
	err := response.Err()
	if err != nil && strings.HasSuffix(contentOf(response).mediaType(), "json") && len(response.Body) > 0 {
		return fmt.Errorf("%w: %.300s", err, plain.OneLine(string(response.Body)))
	}
	return err
}

func withoutFragment(u *url.URL) string {
	whole := *u
	whole.Fragment, whole.RawFragment = "", ""
	return whole.String()
}
