package scrape

import (
	"errors"
	"fmt"
	"net/url"
	"path"

	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/web/fetch"
)

// result is what a crawl keeps of one URL until its turn comes. It holds no HTML.
type result struct {
	*Page          // nil if a redirect led to no new page
	url   *url.URL // where it was found; nil if it failed
	reach fetch.Reach
	links []extract.Link
	list  *list    // if it is a sitemap, a feed or a guide
	moved *url.URL // if it redirects to another page
	shows fingerprint

	sitemaps []string // for a start
}

// next takes the first target from the frontier and waits for what is there,
// past any redirects. It finds nil when the frontier is empty or the crawl is stopped.
func (c *crawl) next() (target, *result) {
	for first := range c.frontier.waiting {
		t := *first
		c.frontier.visit(t.key)
		for range fetch.MaxRedirects {
			c.startFrom(t)
			found, ok := c.loader.take(c.ctx, t.key)
			if !ok {
				return t, nil
			}
			if found.moved == nil {
				found.URL = first.url.String()
				return t, found
			}
			t.url, t.key, t.reach = found.moved, keyOf(found.moved), found.reach
			t.wanted = t.wanted || c.includes.matches(t.url)
			if t.key == first.key {
				break
			}
			if !c.mayEnter(t.url) || !c.isSafe(extract.Link{}, t.url) || !c.frontier.visit(t.key) {
				return t, &result{}
			}
		}
		err := fmt.Errorf("its redirects never end; the last was to %s", t.url.Redacted())
		return t, &result{Page: &Page{URL: first.url.String(), Err: err}}
	}
	return target{}, nil
}

// startFrom starts loading current and the targets that will follow it, but no more than the limit can use.
func (c *crawl) startFrom(current target) {
	expected, room := c.counted, c.loader.window
	start := func(t target) {
		c.loader.start(t.key, func() *result { return c.load(t) })
		room--
		if t.wanted {
			expected++
		}
	}
	start(current)
	for t := range c.frontier.waiting {
		// What current leads to may outrank the rest, and leave nothing of the limit for them.
		if room == 0 || c.Limit > 0 && (expected >= c.Limit || t.rank > current.rank) {
			return
		}
		start(*t)
	}
}

// load loads one target. It runs beside others, and changes none of the crawl's state.
func (c *crawl) load(t target) *result {
	found := &result{}
	v := *t.start
	v.url, v.reach = t.url, t.reach
	switch {
	case t.role == roleSitemap || t.role == roleList:
		// Many sites answer for a missing sitemap with a 403 or their application's shell.
		v.Render, v.WaitFor = RenderNever, ""
	case t.role == roleLink && !t.wanted:
		// Only its links are needed, which saves making Markdown.
		v.Options = Options{Reach: v.Reach, Timeout: v.Timeout, Render: v.Render, WaitFor: v.WaitFor, Links: true}
	}
	v.redirect = func(to *url.URL, reach fetch.Reach) error {
		// The user's own URL may lead to another site, and a page to another spelling of itself.
		if t.role != roleLink || PageKey(to) == PageKey(t.url) {
			next := v
			next.url, next.reach = to, reach
			return c.serverOf(next).permit(to)
		}
		found.moved, found.reach = to, reach
		return errors.New("the crawl judges where it leads, like any other link")
	}
	d := c.serverOf(v).load(v)
	if d.Err == nil {
		d.Err = found.collect(d, t.role)
	}
	if d.Err == nil {
		found.url, found.reach, found.shows = d.url, d.reach, d.fingerprint()
	}
	if d.Err == nil && t.role == roleStart {
		found.sitemaps = c.serverOf(d.visit).robots.sitemaps
	}
	found.Page = d.view("")
	return found
}

// collect finds the URLs that a document leads to.
func (f *result) collect(d *document, as role) (err error) {
	switch {
	case as == roleSitemap && path.Base(d.url.Path) == guideName && d.format != formatHTML:
		f.list = parseGuide(d)
	case d.content.isList():
		f.list, err = parseList(d.content.decoded())
	case as != roleLink && textSitemap().MatchString(d.content.opening()):
		f.list = parseTextSitemap(d.content.decoded())
	case d.format == formatHTML && d.Selector == "":
		f.links = d.read.Links
	case d.format == formatHTML:
		// The selector chooses what to print, not where to go.
		whole, err := d.extract(extract.Options{Links: true, NoMarkdown: true})
		f.links = whole.Links
		return err
	case d.isMarkdown():
		f.links = linksOf(d.read.Markdown, d.url)
	}
	return err
}
