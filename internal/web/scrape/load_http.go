package scrape

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/fetch"
)

const (
	retries      = 2
	maxRefreshes = 5

	acceptHTML     = "text/html, application/xhtml+xml, */*;q=0.8"
	acceptMarkdown = "text/markdown, text/html;q=0.9, application/xhtml+xml;q=0.9, */*;q=0.8"
)

// overHTTP loads a document without the browser, with the login that the user saved for the site, if there is one.
// It follows meta refreshes.
func (v visit) overHTTP() *document {
	login, err := browser.LoginFor(v.url)
	if err != nil {
		return failed(err)
	}
	v.jar, _ = cookiejar.New(nil) // it fails on no options
	if login != nil {
		header := http.Header{"User-Agent": {login.UserAgent}}
		maps.Copy(header, v.scoped.For(v.url))
		v.jar, v.scoped = login.Jar(), fetch.Scoped{Origin: v.url, Header: header}
	}
	for refreshes := range maxRefreshes + 1 {
		response, err := v.get()
		if err != nil {
			return failed(err)
		}
		v.url, v.reach = response.URL, response.Reach
		doc := v.parse(Page{Status: response.Status, Err: failureOf(response)}, contentOf(response))
		// A page that reloads itself may only want its cookie back.
		wantsCookie := doc.read.Reloads && refreshes == 0 && response.Header.Get("Set-Cookie") != ""
		next, err := v.url.Parse(doc.read.Refresh)
		if err != nil || !fetch.IsWeb(next) {
			return failed(fmt.Errorf("not following a refresh to %q: only http and https are followed", doc.read.Refresh))
		}
		if response.Err() != nil || withoutFragment(next) == withoutFragment(v.url) && !wantsCookie {
			return doc
		}
		if v.redirect != nil {
			if err := v.redirect(next, v.reach); err != nil {
				return failed(err)
			}
		}
		next.Fragment = cmp.Or(next.Fragment, v.url.Fragment)
		v.url = next
	}
	return failed(fmt.Errorf("gave up after %d meta refreshes, the last to %s", maxRefreshes, v.url.Redacted()))
}

func (v visit) get() (*fetch.Response, error) {
	accept := acceptMarkdown
	// Markdown has neither a page's menus nor, as a rule, its anchors.
	if v.needsHTML() || v.Raw || v.Links || v.crawling || v.url.Fragment != "" {
		accept = acceptHTML
	}
	response, err := v.scraper.HTTP.Do(v.ctx, fetch.Request{
		URL: v.url, Reach: v.reach, Header: http.Header{"Accept": {accept}}, Scoped: v.scoped, Jar: v.jar,
		Redirect: v.redirect, Timeout: v.Timeout, Retries: retries, MaxWait: v.maxWait,
		Waiting: func(length time.Duration) {
			v.scraper.notef("Waiting %s, as %s asks", length.Round(time.Second), v.url.Host)
		},
	})
	if errors.Is(err, context.DeadlineExceeded) && v.ctx.Err() == nil {
		err = fmt.Errorf("%w%s", err, v.hint("; %s allows longer", optTimeout))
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
	whole, _, _ := strings.Cut(u.String(), "#")
	return whole
}
