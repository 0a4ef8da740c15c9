package scrape

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract"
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

func (o CrawlOptions) check(ctx context.Context, starts []string) error {
	if o.Limit < 0 {
		return usage(ctx, "%s must be at least 1", optLimit)
	}
	if o.Depth != nil && *o.Depth < 0 {
		return usage(ctx, "%s cannot be negative", optDepth)
	}
	for _, start := range starts {
		if startURL(start) == nil {
			return fault.Usage("a crawl needs an http or https URL, and %s is not one", withoutPassword(start))
		}
	}
	_, err := compileIncludes(ctx, o.Include)
	return err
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
			CrawlOptions: bounds, scraper: s, sites: map[string]*visit{},
			traps: newTraps(), actions: map[string]bool{}, twins: map[string]bool{},
			frontier: frontier{known: map[string]*target{}},
			loader:   newLoader(cmp.Or(options.MaxConcurrent, DefaultMaxConcurrent)),
		}
		c.includes, _ = compileIncludes(ctx, bounds.Include)
		for _, start := range starts {
			v := s.newVisit(startURL(start), options)
			if v.url.Fragment != "" && !extract.IsRoute(v.url.Fragment) {
				s.notef("A crawl reads whole pages, so the fragment #%s is not used", plain.OneLine(v.url.Fragment))
			}
			c.hasCredentials = c.hasCredentials || v.hasCredentials()
			v.crawling, v.maxWait = true, crawlMaxWait
			c.frontier.add(keyOf(v.url), &target{
				url: v.url.String(), start: &v, reach: v.reach, role: roleStart, rank: rankGuided, wanted: c.includes.matches(v.url),
			})
		}
		if c.run(ctx, yield) {
			if err := c.conclude(ctx); err != nil {
				yield(&Page{URL: withoutPassword(starts[0]), Err: err})
			}
		}
	}
}

// crawl is the state of one Crawl. Only its own goroutine changes it.
type crawl struct {
	CrawlOptions
	scraper  *Scraper
	includes includes
	robots   robotsPolicy
	sites    map[string]*visit // each with the start that named it
	frontier frontier
	loader   loader
	traps    traps

	hasCredentials bool
	actions        map[string]bool // the links that were not followed because they act, by key
	firstAction    string
	repeats        int
	twins          map[string]bool // by key, the pages that a search has read in one of their forms
	endless        string          // the first page at which a series was left

	visited, yielded int
	dead             int // of those yielded
	unmatched        int // pages visited since the last that was yielded
	forbidden        int

	lost     []*Page // failures of pages that were only to be followed
	listings []*Page // further pages of an index, which get what is left of the limit
}

// counted is how much of the limit is spent. A dead link is reported, but is no page.
func (c *crawl) counted() int { return c.yielded - c.dead }

func (c *crawl) full() bool { return c.Limit > 0 && c.counted() >= c.Limit }

func (p *Page) isGone() bool { return p.Status == http.StatusNotFound || p.Status == http.StatusGone }

// run reports whether the crawl came to its end without being stopped.
func (c *crawl) run(ctx context.Context, yield func(*Page) bool) bool {
	for !c.full() && c.unmatched < maxUnmatchedPages {
		t, found := c.next(ctx)
		if found == nil {
			break
		}
		c.visited++
		c.unmatched++
		if page := c.handle(t, found); page != nil {
			c.yielded, c.unmatched = c.yielded+1, 0
			page.isDeadLink = page.isGone() && t.role != roleStart
			if page.isDeadLink {
				c.dead++
			}
			if !yield(page) {
				return false
			}
		}
		if c.Progress != nil {
			c.Progress(c.visited, c.counted())
		}
	}
	for ; len(c.listings) > 0 && !c.full() && ctx.Err() == nil; c.listings = c.listings[1:] {
		c.yielded++
		if !yield(c.listings[0]) {
			return false
		}
	}
	return ctx.Err() == nil
}

// handle queues what a target leads to, and returns its page if that is to be yielded.
func (c *crawl) handle(t target, found *result) *Page {
	isListing := false
	if found.url != nil {
		if t.role == roleStart {
			c.sites[siteOf(found.url)] = t.start
		}
		if asked, _ := url.Parse(t.url); keyOf(asked) != keyOf(found.url) && !c.frontier.visit(keyOf(found.url)) {
			return nil
		}
		t.wanted = t.wanted || t.role == roleStart && c.includes.matches(found.url)
		if t.role == roleStart && !c.hasCredentials {
			c.hasCredentials = hasLogin(found.url)
		}
		isPage := found.list == nil && t.role != roleSitemap && found.page.Err == nil
		if isPage && c.traps.isRepeat(found, t.wanted) && t.role != roleStart {
			c.repeats++
			return nil
		}
		if isPage && t.wanted && t.start.Query != "" && c.isTwin(found.url) {
			c.follow(t, found)
			return nil
		}
		isListing = c.follow(t, found)
	}
	page := found.page
	switch {
	case page == nil, page.Err == nil && (found.list != nil || t.role == roleSitemap):
		return nil
	case t.role == roleStart && found.url == nil, t.role == roleStart && found.list != nil:
		return page
	case errors.Is(page.Err, errForbidden):
		c.forbidden++
		return nil
	case errors.As(page.Err, new(*binaryError)):
		return nil
	case t.wanted:
		page.URL, page.Published = cmp.Or(t.linkedAs, page.URL), cmp.Or(page.Published, t.published)
		if !isListing || t.page == 0 || c.Limit == 0 || page.Err != nil {
			return page
		}
		c.listings = append(c.listings, page)
	case t.role == roleSitemap && (page.Status == 0 || page.Status >= http.StatusInternalServerError):
		c.scraper.notef("Went on without the sitemap %s: %v", page.URL, page.Err)
	case t.role == roleList, t.role == roleLink && found.url == nil && !page.isGone():
		if page.Err != nil {
			c.lost = append(c.lost, page)
		}
	}
	return nil
}

// conclude notes what the crawl passed over, and returns an error if it fell short of what was asked.
func (c *crawl) conclude(ctx context.Context) error {
	if c.forbidden > 0 {
		c.scraper.notef("Skipped %s that robots.txt forbids", plain.Count(c.forbidden, "page"))
	}
	if len(c.actions) > 0 {
		c.scraper.notef("Skipped %s marked nofollow or likely to change something, such as %s",
			plain.Count(len(c.actions), "link"), c.firstAction)
	}
	if c.repeats > 0 {
		c.scraper.notef("Left out %s with the same text as an earlier one", plain.Count(c.repeats, "page"))
	}
	if c.endless != "" {
		c.scraper.notef("Stopped following a calendar or a loop of links at %s", c.endless)
	}
	include, left := option.Spell(ctx, optInclude), len(c.listings)
	for t := range c.frontier.waiting() {
		if t.wanted {
			left++
		}
	}
	switch {
	case c.full():
		if left > 0 {
			c.scraper.notef("Stopped at %s %d, with at least %s to go",
				option.Spell(ctx, optLimit), c.Limit, plain.Count(left, "page"))
		}
	case c.unmatched >= maxUnmatchedPages:
		return fmt.Errorf("gave up after %s in a row that %s does not match; start nearer to the pages that you want",
			plain.Count(c.unmatched, "page"), include)
	case c.frontier.overflow:
		return fmt.Errorf("the site has more than the %d URLs that a crawl keeps, so pages are missing", maxKnownURLs)
	case len(c.lost) > 0:
		return fmt.Errorf("pages may be missing, because %s on the way to them failed. The first was %s: %w",
			plain.Count(len(c.lost), "page"), c.lost[0].URL, c.lost[0].Err)
	case c.yielded == 0 && len(c.Include) > 0:
		return fmt.Errorf("visited %s, and none matches %s. A pattern covers the whole path, as in '/docs/*'",
			plain.Count(c.visited, "page"), include)
	case c.yielded == 0:
		return errors.New("it leads to no page that can be read on the same site")
	}
	return nil
}
