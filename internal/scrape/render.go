package scrape

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"

	"github.com/devinify/devinify/internal/browser"
	"github.com/devinify/devinify/internal/extract"
	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/fetch"
)

// Render says when a page goes to the browser.
type Render int

// The values of --render.
const (
	RenderAuto Render = iota
	RenderAlways
	RenderNever
)

// wantsBrowser reports whether the caller asked for the browser, whatever the page.
func (o Options) wantsBrowser() bool {
	return o.Render == RenderAlways || o.Render == RenderAuto && o.WaitFor != ""
}

// load loads a web address: over HTTP, and then in the browser if that may do better.
func (s *Scraper) load(ctx context.Context, v visit) (*document, error) {
	// A crawl judges each redirect and reads sitemaps, so it always starts over HTTP.
	if v.wantsBrowser() && !v.crawling {
		doc, err := s.inBrowser(ctx, v, nil)
		if !errors.Is(err, browser.ErrDownload) && (doc == nil || doc.html != nil) {
			return v.unlessWalled(doc, err)
		}
		// PDFs and data are read as they were sent.
		return s.signedIn(ctx, v)
	}
	doc, err := s.signedIn(ctx, v)
	if doc == nil || v.Render == RenderNever {
		return v.asSent(doc, err)
	}
	switch {
	case doc.status == http.StatusForbidden || doc.wall() == extract.Challenge:
		_, refusal := v.unlessWalled(doc, err)
		shown, err := s.inBrowser(ctx, v, nil)
		if shown == nil && ctx.Err() == nil {
			return doc, fmt.Errorf("%w\nTrying the browser failed: %w", refusal, err)
		}
		return v.unlessWalled(shown, err)
	case err == nil && v.shouldRender(doc):
		shown, err := s.inBrowser(ctx, v, nil)
		return v.unlessWalled(shown, v.whyRendered(err))
	}
	return v.unlessWalled(doc, err)
}

// loadLocal finishes loading a file or standard input, which doc holds as it was read.
func (s *Scraper) loadLocal(ctx context.Context, v visit, doc *document) (*document, error) {
	if v.Render == RenderNever || !v.shouldRender(doc) {
		return v.asSent(doc, nil)
	}
	v.url = doc.url
	shown, err := s.inBrowser(ctx, v, doc.content.decoded())
	return v.unlessWalled(shown, v.whyRendered(err))
}

func (v visit) shouldRender(doc *document) bool {
	return doc.html != nil && doc.wall() != extract.Captcha && (v.wantsBrowser() || doc.html.NeedsBrowser)
}

// whyRendered tells someone who did not ask for the browser why an error speaks of it.
func (v visit) whyRendered(err error) error {
	if err == nil || v.wantsBrowser() || fault.Code(err) != fault.CodeFailed {
		return err
	}
	return fmt.Errorf("scripts fill this page in, so it needs the browser: %w", err)
}

// asSent finishes a document that the browser will not see.
func (v visit) asSent(doc *document, err error) (*document, error) {
	if doc, err = v.unlessWalled(doc, err); err == nil && doc.html != nil && doc.html.NeedsBrowser && doc.html.Markdown != "" {
		doc.notes = append(doc.notes, "Scripts fill this page in, and they were not run. Leave out --render never to get the rest")
	}
	return doc, err
}

// signedIn is overHTTP with the login that the user saved for the site, if there is one.
func (s *Scraper) signedIn(ctx context.Context, v visit) (*document, error) {
	login, err := browser.LoginFor(v.url)
	if err != nil {
		return nil, err
	}
	if login != nil {
		header := http.Header{"User-Agent": {login.UserAgent}}
		maps.Copy(header, v.scoped.For(v.url))
		v.jar, v.scoped = login.Jar(), fetch.Scoped{Origin: v.url, Header: header}
	}
	return s.overHTTP(ctx, v)
}

func (d *document) wall() extract.Wall {
	if d == nil || d.html == nil {
		return extract.NoWall
	}
	return d.html.Wall
}

// unlessWalled turns a wall into a refusal, and tells how to get past either.
func (v visit) unlessWalled(doc *document, err error) (*document, error) {
	switch wall := doc.wall(); {
	case wall != extract.NoWall && doc.status != http.StatusNotFound:
		err = fault.Refused("the site shows %s in place of the page", wall)
	case doc == nil || doc.status != http.StatusUnauthorized && doc.status != http.StatusForbidden:
		return doc, err
	}
	return doc, browser.WithLoginAdvice(err, v.url)
}
