package scrape

import (
	"context"
	"errors"
	"net/url"
	"path"

	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/web/fetch"
)

// result is what a crawl keeps of one URL until its turn comes. It holds no HTML.
type result struct {
	page     *Page
	url      *url.URL // where it was found, if it was
	reach    fetch.Reach
	links    []extract.Link
	list     *list    // if it is a sitemap or a feed
	moved    *url.URL // if it redirects to another page
	sitemaps []string // for a start
	guides   []string // likewise, in a search
	shows    fingerprint
}

// errMoved stops a redirect, so that the crawl can judge where it leads like any other link.
var errMoved = errors.New("moved")

// load loads one target. It runs beside others, and touches none of the crawl's state.
func (c *crawl) load(ctx context.Context, t target) *result {
	u, _ := url.Parse(t.url)
	found := &result{}
	v := *t.start
	v.url, v.reach = u, t.reach
	if t.role == roleSitemap || t.role == roleList {
		// Many sites answer for a missing sitemap with a 403 or their application's shell.
		v.Render, v.WaitFor = RenderNever, ""
	}
	if t.role == roleLink && !t.wanted {
		// Only its links are needed, which saves making Markdown.
		v.Options = Options{Reach: v.Reach, Timeout: v.Timeout, Render: v.Render, WaitFor: v.WaitFor, Links: true}
	}
	v.redirect = func(to *url.URL, reach fetch.Reach) error {
		// The user's own URL may lead to another site, and a page to another spelling of itself.
		if t.role != roleLink || keyOf(to) == keyOf(u) {
			next := v
			next.url, next.reach = to, reach
			return c.robots.permit(ctx, next)
		}
		found.moved, found.reach = to, reach
		return errMoved
	}
	doc, err := c.robots.load(ctx, v)
	if found.moved != nil {
		return found
	}
	if err == nil {
		found.url, found.reach = doc.url, doc.reach
		found.shows = fingerprintOf(doc, v.Options)
		err = found.collect(ctx, doc, t.role, v.Options)
	}
	if err == nil && t.role == roleStart && found.list == nil {
		v.url, v.reach = doc.url, doc.reach
		if t.start.Query != "" {
			found.guides = []string{guideName, "/" + guideName}
		}
		found.sitemaps = c.robots.serverOf(ctx, v).robots.sitemaps
		if len(found.sitemaps) == 0 {
			found.sitemaps = []string{"/sitemap.xml"}
		}
	}
	found.page = view(ctx, t.url, doc, err, v.Options)
	return found
}

// collect finds the URLs that a document leads to.
func (f *result) collect(ctx context.Context, doc *document, as role, options Options) error {
	switch {
	case as == roleSitemap && path.Base(doc.url.Path) == guideName && doc.html == nil:
		f.list = parseGuide(doc, options.Query)
	case doc.content.isList():
		found, err := parseList(string(doc.content.decoded()))
		f.list = &found
		return err
	case as != roleLink && textSitemap().MatchString(doc.content.opening()):
		f.list = parseTextSitemap(string(doc.content.decoded()))
	case doc.html == nil:
		f.links = doc.asPage(Options{Links: doc.isMarkdown()}).Links
	case options.Selector == "":
		f.links = doc.html.Links
	default:
		// The selector chooses what to print, not where to go.
		whole, err := extractHTML(ctx, doc.content.decoded(), extract.Options{Base: doc.url, Links: true, NoMarkdown: true})
		if err != nil {
			return err
		}
		f.links = whole.Links
	}
	return nil
}
