package scrape

import (
	"context"
	"errors"
	"net/url"

	"github.com/devinify/devinify/internal/extract"
	"github.com/devinify/devinify/internal/fetch"
)

// finding is what a crawl keeps of one address until its turn comes. It holds no HTML.
type finding struct {
	page     *Page
	url      *url.URL // where it was found, if it was
	reach    fetch.Reach
	links    []extract.Link
	list     *list    // if it is a sitemap or a feed
	moved    *url.URL // if it redirects to another page
	sitemaps []string // for a start
}

// errMoved stops a redirect, so that the crawl can judge where it leads like any other link.
var errMoved = errors.New("moved")

// examine loads one target. It runs beside others, and touches none of the crawl's state.
func (c *crawl) examine(ctx context.Context, t target) *finding {
	address, _ := url.Parse(t.address)
	found := &finding{}
	v := *t.start
	v.url, v.reach = address, t.reach
	if t.role == roleSitemap || t.role == roleList {
		// Many sites answer for a missing sitemap with a 403 or their application's shell.
		v.Render, v.WaitFor = RenderNever, ""
	}
	if t.role == roleLink && !t.wanted {
		// Only its links are needed, which saves making Markdown.
		v.Options = Options{Reach: v.Reach, Timeout: v.Timeout, Render: v.Render, WaitFor: v.WaitFor, Links: true}
	}
	v.redirect = func(to *url.URL, reach fetch.Reach) error {
		// The user's own address may lead to another site, and a page to another spelling of itself.
		if t.role != roleLink || keyOf(to) == keyOf(address) {
			next := v
			next.url, next.reach = to, reach
			return c.manners.permit(ctx, next)
		}
		found.moved, found.reach = to, reach
		return errMoved
	}
	doc, err := c.manners.load(ctx, v)
	if found.moved != nil {
		return found
	}
	if err == nil {
		found.url, found.reach = doc.url, doc.reach
		err = found.collect(ctx, doc, v.Options)
	}
	if err == nil && t.role == roleStart && found.list == nil {
		v.url, v.reach = doc.url, doc.reach
		if found.sitemaps = c.manners.serverOf(ctx, v).robots.sitemaps; len(found.sitemaps) == 0 {
			found.sitemaps = []string{"/sitemap.xml"}
		}
	}
	found.page = view(t.address, doc, err, v.Options)
	return found
}

// collect finds the addresses that a document leads to.
func (f *finding) collect(ctx context.Context, doc *document, options Options) error {
	switch {
	case doc.content.isList():
		found, err := parseList(string(doc.content.decoded()))
		f.list = &found
		return err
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
