package scrape

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
	"github.com/devinify/devinify/internal/web/fetch"
)

const (
	// crawlMaxWait is the longest Retry-After that a crawl waits for.
	crawlMaxWait = 5 * time.Minute
	// maxUnmatchedPages ends a crawl that is lost among pages which --include does not match.
	maxUnmatchedPages = 2000
)

// CrawlOptions bound a crawl. The zero value takes every page of the site.
type CrawlOptions struct {
	Limit   int      // the most pages to yield, dead links aside; 0 is no limit
	Depth   *int     // the most links to follow from a start; nil is no limit
	Include []string // yield only pages that match one of these; the others are still followed

	Progress func(visited, yielded int) // if set, called after each page
}

// startURL returns nil for a start that is no web page.
func startURL(start string) *url.URL {
	found, err := fetch.Locate(start, func(string) bool { return false })
	if err != nil || !fetch.IsWeb(found) {
		return nil
	}
	return found
}

// Crawl yields the pages of the sites that starts name, following links,
// sitemaps and feeds. They must have passed Job.Check. It stops early when ctx ends, so look at ctx.Err afterwards.
//
// The order is that of a crawl of one page at a time. Others are only loaded
// ahead of their turn, so neither timing nor MaxConcurrent changes the result.
func (s *Scraper) Crawl(ctx context.Context, starts []string, options Options, bounds CrawlOptions) iter.Seq[*Page] {
	return func(yield func(*Page) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		c := &crawl{
			CrawlOptions: bounds, ctx: ctx, scraper: s, sites: map[string]*visit{}, loader: newLoader[string, *result](options),
			frontier: frontier{known: map[string]*target{}}, seen: map[sighting]int{},
		}
		defer close(c.loader.jobs)
		c.includes, _ = compileIncludes(ctx, bounds.Include)
		for _, start := range starts {
			v := s.newVisit(ctx, startURL(start), options)
			if v.url.Fragment != "" && !dom.IsRoute(v.url.Fragment) {
				s.notef("A crawl reads whole pages, so the fragment #%s is not used", plain.OneLine(v.url.Fragment))
			}
			c.hasCredentials = c.hasCredentials || v.hasCredentials()
			v.crawling, v.maxWait = true, crawlMaxWait
			c.queue(v.url, rankGuided, target{start: &v, reach: v.reach, role: roleStart})
		}
		for page := range c.pages {
			if !page.isDeadLink {
				c.counted++
			}
			if !yield(page) {
				return
			}
		}
		if ctx.Err() != nil {
			return
		}
		if err := c.conclude(); err != nil {
			yield(&Page{URL: withoutPassword(starts[0]), Err: err})
		}
	}
}

// crawl is the state of one Crawl. Only its own goroutine changes it.
type crawl struct {
	CrawlOptions
	ctx      context.Context
	scraper  *Scraper
	includes includes
	servers  sync.Map          // origin -> *server
	sites    map[string]*visit // each with the start that named it
	frontier frontier
	loader   loader[string, *result]
	seen     map[sighting]int

	hasCredentials bool
	actions        []string // the links that were not followed because they act
	endless        string   // the first page at which a series was left

	visited            int
	counted            int // towards the limit. A dead link is reported, but is no page
	unmatched          int // pages visited since the last that was yielded
	forbidden, repeats int

	lost     []*Page // failures of pages that were only to be followed
	listings []*Page // further pages of an index, which get what is left of the limit
}

func (c *crawl) full() bool { return c.Limit > 0 && c.counted >= c.Limit }

func (c *crawl) pages(yield func(*Page) bool) {
	for !c.full() && c.unmatched < maxUnmatchedPages {
		t, found := c.next()
		if found == nil {
			break
		}
		c.visited++
		c.unmatched++
		if c.handle(t, found) {
			c.unmatched = 0
			if !yield(found.Page) {
				return
			}
		}
		if c.Progress != nil {
			c.Progress(c.visited, c.counted)
		}
	}
	for len(c.listings) > 0 && !c.full() && c.ctx.Err() == nil && yield(c.listings[0]) {
		c.listings = c.listings[1:]
	}
}

// handle queues what a target leads to, and reports whether its page is to be yielded.
func (c *crawl) handle(t target, found *result) bool {
	page, isStart := found.Page, t.role == roleStart
	if page == nil {
		return false
	}
	if isStart && found.url == nil {
		return true
	}
	if isStart {
		c.sites[siteOf(found.url)] = t.start
		c.hasCredentials = c.hasCredentials || hasLogin(found.url)
		t.wanted = t.wanted || c.includes.matches(found.url)
	}
	isListing := false
	if found.url != nil {
		if key := keyOf(found.url); key != t.key && !c.frontier.visit(key) {
			return false
		}
		isPage := found.list == nil && t.role != roleSitemap && page.Err == nil
		if isPage && c.isRepeat(found, t.wanted) && !isStart {
			c.repeats++
			return false
		}
		isListing = c.follow(t, found)
		// A guide links to page.md, and the site to page or page.html.
		isTwin := isPage && t.wanted && t.start.Query != "" && c.see(sighting{what: "page", place: PageKey(found.url)}) > 1
		if isTwin || found.list != nil {
			return false
		}
	}
	isGone := page.Status == http.StatusNotFound || page.Status == http.StatusGone
	switch {
	case errors.Is(page.Err, errForbidden):
		c.forbidden++
	case errors.Is(page.Err, errBinary):
	case t.wanted && isListing && t.page > 0 && c.Limit > 0 && page.Err == nil:
		c.listings = append(c.listings, page)
	case t.wanted:
		page.Published, page.isDeadLink = cmp.Or(page.Published, t.published), isGone
		return true
	case found.url != nil:
	case t.role == roleList, t.role == roleLink && !isGone:
		c.lost = append(c.lost, page)
	case t.role == roleSitemap && (page.Status == 0 || page.Status >= http.StatusInternalServerError):
		c.scraper.notef("Went on without the sitemap %s: %v", page.URL, page.Err)
	}
	return false
}

// conclude notes what the crawl passed over, and returns an error if it fell short of what was asked.
func (c *crawl) conclude() error {
	if c.forbidden > 0 {
		c.scraper.notef("Skipped %s that robots.txt forbids", plain.Count(c.forbidden, "page"))
	}
	if len(c.actions) > 0 {
		c.scraper.notef("Skipped %s marked nofollow or likely to change something, such as %s",
			plain.Count(len(c.actions), "link"), c.actions[0])
	}
	if c.repeats > 0 {
		c.scraper.notef("Left out %s with the same text as an earlier one", plain.Count(c.repeats, "page"))
	}
	if c.endless != "" {
		c.scraper.notef("Stopped following a calendar or a loop of links at %s", c.endless)
	}
	include, left := option.Spell(c.ctx, optInclude), len(c.listings)
	for t := range c.frontier.waiting {
		if t.wanted {
			left++
		}
	}
	switch {
	case c.full() && left > 0:
		c.scraper.notef("Stopped at %s %d, with at least %s to go",
			option.Spell(c.ctx, optLimit), c.Limit, plain.Count(left, "page"))
	case c.full():
	case c.unmatched >= maxUnmatchedPages:
		return fmt.Errorf("gave up after %d pages in a row that %s does not match; start nearer to the pages that you want",
			c.unmatched, include)
	case len(c.frontier.known) >= maxKnownURLs:
		return fmt.Errorf("the site has more than the %d URLs that a crawl keeps, so pages are missing", maxKnownURLs)
	case len(c.lost) > 0:
		return fmt.Errorf("pages may be missing, because %s on the way to them failed. The first was %s: %w",
			plain.Count(len(c.lost), "page"), c.lost[0].URL, c.lost[0].Err)
	case c.counted == 0 && len(c.Include) > 0:
		return fmt.Errorf("visited %s, and none matches %s. A pattern covers the whole path, as in '/docs/*'",
			plain.Count(c.visited, "page"), include)
	case c.counted == 0:
		return errors.New("it leads to no page that can be read on the same site")
	}
	return nil
}
