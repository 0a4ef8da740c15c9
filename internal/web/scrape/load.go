package scrape

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/fetch"
)

// Render says when a page goes to the browser. It is a flag's value as it is.
type Render string

// The values of Render. The zero value is RenderAuto too.
const (
	RenderAuto   Render = "auto"
	RenderAlways Render = "always"
	RenderNever  Render = "never"
)

// Set reads a name.
func (r *Render) Set(name string) error {
	if !slices.Contains([]Render{RenderAuto, RenderAlways, RenderNever}, Render(name)) {
		return errors.New("it must be auto, always or never")
	}
	*r = Render(name)
	return nil
}

func (r Render) String() string { return string(r) }

// Type names the value in a command's help.
func (Render) Type() string { return "string" }

// wantsBrowser reports whether the caller asked for the browser, whatever the page.
func (o Options) wantsBrowser() bool {
	return o.Render == RenderAlways || o.Render != RenderNever && o.WaitFor != ""
}

// load loads a URL: over HTTP, and then in the browser if that may do better.
func (v visit) load(ctx context.Context) (*document, error) {
	// A crawl judges each redirect and reads sitemaps, so it always starts over HTTP.
	if v.wantsBrowser() && !v.crawling {
		doc, err := v.inBrowser(ctx, nil)
		if !errors.Is(err, browser.ErrDownload) && (doc == nil || doc.html != nil) {
			return v.unlessWalled(doc, err)
		}
		// PDFs and data are read as they were sent.
		return v.signedIn(ctx)
	}
	if doc, err := v.byShortcut(ctx); err == nil {
		return doc, nil
	}
	doc, err := v.signedIn(ctx)
	if err == nil {
		doc.findAPI(ctx)
	}
	staysOffBrowser := v.Render == RenderNever || v.Raw && !v.wantsBrowser()
	if doc == nil || doc.api != nil || staysOffBrowser {
		return v.asSent(ctx, doc, err)
	}
	switch {
	case doc.status == http.StatusForbidden || doc.wall() == extract.Challenge:
		_, refusal := v.unlessWalled(doc, err)
		shown, err := v.inBrowser(ctx, nil)
		if shown == nil && ctx.Err() == nil {
			return doc, fmt.Errorf("%w\nTrying the browser failed: %w", refusal, err)
		}
		return v.unlessWalled(shown, err)
	case err == nil && v.shouldRender(doc):
		return v.render(ctx, doc, nil)
	}
	return v.unlessWalled(doc, err)
}

// loadLocal finishes loading a file or standard input, which doc holds as it was read.
func (v visit) loadLocal(ctx context.Context, doc *document) (*document, error) {
	doc.findAPI(ctx)
	if doc.api != nil || v.Render == RenderNever || !v.shouldRender(doc) {
		return v.asSent(ctx, doc, nil)
	}
	v.url = doc.url
	return v.render(ctx, doc, doc.content.decoded())
}

// render shows a page in the browser. One that had something to read stands, with a note, if the browser fails.
func (v visit) render(ctx context.Context, sent *document, html []byte) (*document, error) {
	shown, err := v.inBrowser(ctx, html)
	isOptional := !sent.html.NeedsBrowser && !v.wantsBrowser()
	if isOptional && ctx.Err() == nil && (err != nil || shown.wall() != extract.NoWall) {
		reason, _, _ := strings.Cut(fmt.Sprint(cmp.Or(err, errors.New("the site turned it away"))), "\n")
		sent.notes = append(sent.notes, "Scripts add to this page, so a part may be missing. The browser failed: "+
			reason+option.Hint(ctx, ". %s always tries again", optRender))
		return sent, nil
	}
	return v.unlessWalled(shown, v.whyRendered(err))
}

func (v visit) shouldRender(doc *document) bool {
	if doc.html == nil || doc.wall() == extract.Captcha {
		return false
	}
	return v.wantsBrowser() || doc.html.NeedsBrowser || doc.html.Incomplete && v.mayWaitForScripts()
}

// mayWaitForScripts leaves out saved pages, whose scripts have lost their server,
// and search results, whose static text is worth more than seconds in the browser.
func (v visit) mayWaitForScripts() bool {
	return v.Reach == fetch.Anywhere && v.url != nil && fetch.IsWeb(v.url)
}

// whyRendered tells someone who did not ask for the browser why an error speaks of it.
func (v visit) whyRendered(err error) error {
	if err == nil || v.wantsBrowser() || fault.Code(err) != fault.CodeFailed {
		return err
	}
	return fmt.Errorf("scripts fill this page in, so it needs the browser: %w", err)
}

// asSent finishes a document that the browser will not see.
func (v visit) asSent(ctx context.Context, doc *document, err error) (*document, error) {
	doc, err = v.unlessWalled(doc, err)
	if err != nil || doc.html == nil || doc.api != nil || doc.html.Markdown == "" {
		return doc, err
	}
	if doc.html.NeedsBrowser || doc.html.Incomplete {
		doc.notes = append(doc.notes, "Scripts fill this page in, and they were not run"+
			option.Hint(ctx, ". %s always gets the rest", optRender))
	}
	return doc, nil
}

// signedIn is overHTTP with the login that the user saved for the site, if there is one.
func (v visit) signedIn(ctx context.Context) (*document, error) {
	login, err := browser.LoginFor(v.url)
	if err != nil {
		return nil, err
	}
	if login != nil {
		header := http.Header{"User-Agent": {login.UserAgent}}
		maps.Copy(header, v.scoped.For(v.url))
		v.jar, v.scoped = login.Jar(), fetch.Scoped{Origin: v.url, Header: header}
	}
	return v.overHTTP(ctx)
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
