package scrape

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/fetch"
)

// nowhere is where HTML is shown that has no URL which the browser may use.
const nowhere = "http://page.invalid/"

// inBrowser makes a document of what the browser shows at v's URL, or of html if that is given.
// It is Rendered if a page was shown.
func (v visit) inBrowser(html []byte) *document {
	project, err := v.scraper.project()
	if err := cmp.Or(err, protect.CheckURL(v.url)); err != nil {
		return failed(err)
	}
	client := browser.Client{
		Project: project, AllowFiles: v.scraper.AnyFile, Note: v.scraper.Note,
		// The caller's Reach tells the user's own request from a search result, which is no reason to download.
		MayInstall: v.Reach == fetch.Anywhere,
	}
	target := browser.Visit{URL: nowhere, HTML: html, WaitFor: v.WaitFor, Timeout: v.Timeout, Reach: v.reach}
	if fetch.IsWeb(v.url) || v.url.Scheme == "file" && client.AllowFiles {
		target.URL, target.Header = v.url.String(), v.scoped.For(v.url)
	}
	shown, err := client.Render(v.ctx, target)
	if err != nil {
		return failed(err)
	}
	if final, err := url.Parse(shown.URL); err == nil && shown.URL != nowhere {
		v.url = final
	}
	if err := fetch.CheckSecret(v.url, shown.Reach); err != nil {
		return failed(err)
	}
	page := Page{Rendered: true}
	if html == nil {
		page.Status, page.Err = shown.Status, (&fetch.Response{Status: cmp.Or(shown.Status, http.StatusOK)}).Err()
	}
	v.reach = shown.Reach
	contentType := cmp.Or(shown.ContentType, "text/html") + "; charset=utf-8"
	doc := v.parse(page, content{body: []byte(shown.HTML), contentType: contentType})
	advice := v.hint(". %s waits longer", optWaitFor)
	if shown.Empty && !v.Links && !v.needsHTML() {
		doc.Err = cmp.Or(doc.Err, errors.New("the page stayed empty after its scripts ran. "+
			"`web_scraper screenshot` shows it with its console errors"+advice))
	} else if shown.Note != "" {
		doc.notef("%s%s", shown.Note, advice)
	}
	return doc
}
