package scrape

import (
	"cmp"
	"context"
	"errors"
	"net/url"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/fetch"
)

// nowhere is where HTML is shown that has no URL which the browser may use.
const nowhere = "http://page.invalid/"

// inBrowser makes a document of what the browser shows at v's URL, or of html if that is given.
// The document is nil if no page was shown.
func (v visit) inBrowser(ctx context.Context, html []byte) (*document, error) {
	project, err := v.scraper.project()
	if err == nil && v.url != nil {
		err = protect.CheckURL(v.url)
	}
	if err != nil {
		return nil, err
	}
	client := browser.Client{
		Project: project, AllowFiles: v.scraper.AnyFile, Note: func(text string) { v.scraper.notef("%s", text) },
		// The caller's Reach tells the user's own request from a search result, which is no reason to download.
		MayInstall: v.Reach == fetch.Anywhere,
	}
	target := browser.Visit{URL: nowhere, HTML: html, WaitFor: v.WaitFor, Timeout: v.Timeout, Reach: v.reach}
	if v.url != nil && (fetch.IsWeb(v.url) || client.AllowFiles) {
		target.URL, target.Header = v.url.String(), v.scoped.For(v.url)
	}
	page, err := client.Render(ctx, target)
	if err != nil {
		return nil, err
	}
	final, err := url.Parse(page.URL)
	if err != nil || page.URL == nowhere {
		final = v.url
	} else if err := protect.CheckURL(final); err != nil {
		return nil, err
	}
	doc := &document{url: final, reach: page.Reach, rendered: true}
	if html == nil {
		doc.status = page.Status
		err = (&fetch.Response{Status: cmp.Or(page.Status, 200)}).Err()
	}
	// An error page is parsed too, since it may be a wall.
	shown := content{body: []byte(page.HTML), contentType: cmp.Or(page.ContentType, "text/html") + "; charset=utf-8"}
	unparsed := v.parse(ctx, doc, shown)
	if err := cmp.Or(err, unparsed); err != nil {
		return doc, err
	}
	advice := option.Hint(ctx, ". %s waits longer", optWaitFor)
	wantsText := !v.Links && !v.needsHTML()
	if page.Empty && doc.html != nil && wantsText {
		return doc, errors.New("the page stayed empty after its scripts ran. " +
			"`web_scraper screenshot` shows it with its console errors" + advice)
	}
	if page.Note != "" {
		doc.notes = append(doc.notes, page.Note+advice)
	}
	return doc, nil
}
