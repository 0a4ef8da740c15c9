package scrape

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/web/fetch"
)

// lead is a link that is part of the crawl.
type lead struct {
	extract.Link
	url  *url.URL
	page int // as in target
}

// follow queues the URLs that were found at from, and reports whether it is a listing of wanted pages.
func (c *crawl) follow(from target, found *result) (isListing bool) {
	onward := target{start: from.start, reach: found.reach, depth: from.depth + 1}
	if found.list != nil {
		c.followList(from, found, onward)
		return false
	}
	leads := c.leadsOf(found, onward)
	folder, _ := path.Split(from.start.url.Path)
	if c.Depth == nil && len(c.Include) > 0 && (from.role == roleStart || !from.wanted || from.page > 0) {
		isListing = c.followIndex(from, leads, onward)
		leads = nil
	}
	for _, l := range leads {
		rank := rankOther
		switch {
		case c.Depth != nil: // only plain breadth-first order finds each page at its least depth
			rank = rankListed
		case len(c.Include) > 0:
			rank = c.rankOf(l, rankRelated)
		case strings.HasPrefix(l.url.Path, folder):
			rank = rankListed
		}
		c.queue(l.url, rank, onward)
	}
	if from.role == roleStart {
		c.followSitemaps(found, onward)
	}
	return isListing
}

// followSitemaps queues the lists that a start's site keeps of its pages.
func (c *crawl) followSitemaps(start *result, onward target) {
	onward.role = roleSitemap
	if start.sitemaps == nil {
		start.sitemaps = []string{"/sitemap.xml"}
	}
	for _, sitemap := range start.sitemaps {
		c.queue(c.resolve(start.url, sitemap, onward), rankSitemap, onward)
	}
	if onward.start.Query != "" {
		c.queue(c.resolve(start.url, guideName, onward), rankGuided, onward)
		c.queue(c.resolve(start.url, "/"+guideName, onward), rankGuided, onward)
	}
}

// leadsOf returns the links of a page that the crawl may follow.
func (c *crawl) leadsOf(found *result, onward target) (leads []lead) {
	for _, link := range found.links {
		if u := c.resolve(found.url, link.URL, onward); u != nil && c.isSafe(link, u) {
			leads = append(leads, lead{Link: link, url: u})
		}
	}
	if found.shows.wording == 0 {
		return leads
	}
	series := seriesOf(found.url)
	inSeries := func(l lead) bool { return seriesOf(l.url) == series }
	// A list whose every page leads to new posts is worth following, however alike its pages read.
	leadsOn := slices.ContainsFunc(leads, func(l lead) bool { return !inSeries(l) && !c.frontier.knows(l.url) })
	if leadsOn || !c.isEndless(found) || !slices.ContainsFunc(leads, inSeries) {
		return leads
	}
	c.endless = cmp.Or(c.endless, found.url.Redacted())
	return slices.DeleteFunc(leads, inSeries)
}

// isSafe reports whether a link neither acts nor loops. It keeps those that do for the crawl's notes.
func (c *crawl) isSafe(link extract.Link, u *url.URL) bool {
	switch {
	case c.frontier.knows(u):
	case acts(link, u, c.hasCredentials):
		if c.see(sighting{what: "action", place: keyOf(u)}) == 1 {
			c.actions = append(c.actions, u.Scheme+"://"+u.Host+u.Path) // its query may hold a token
		}
		return false
	case isLoop(u):
		c.endless = cmp.Or(c.endless, u.Redacted())
		return false
	}
	return true
}

// followIndex queues the wanted pages that an index lists, then its next page.
// Its sidebar and its other page numbers wait, or they would jump the queue.
func (c *crawl) followIndex(from target, leads []lead, onward target) (isListing bool) {
	slices.SortStableFunc(leads, func(a, b lead) int { return a.Place - b.Place })
	next, listed := 0, 0
	for i := range leads {
		l := &leads[i]
		l.page = turnsTo(l.url, l.Text, from.page, c.includes.matches(l.url))
		if l.page > from.page && (next == 0 || l.page < next) {
			// Page 1 may be this very page, or the second of a listing that counts from 0.
			next = max(l.page, 2)
		}
		if l.page == 0 && l.Place > 0 && c.rankOf(*l, rankListed) == rankListed {
			listed++
			c.queue(l.url, rankListed, onward)
		}
	}
	for _, l := range leads {
		rank := c.rankOf(l, rankRelated)
		isNext := listed > 0 && l.page > from.page && l.page <= next
		isWayToIndex := next == 0 && from.role == roleStart && rank == rankOther && c.includes.isMainIndex(l.url)
		if isNext || isWayToIndex {
			rank = rankListed
		}
		onward.page = l.page
		c.queue(l.url, rank, onward)
	}
	return listed > 1
}

// rankOf returns best for a page that is wanted for itself, and a later rank for any other.
func (c *crawl) rankOf(l lead, best rank) rank {
	switch {
	case !c.includes.matches(l.url):
		return rankOther
	case len(c.Include) > 0 && isArchive(l.url, l.Text):
		return rankArchive
	}
	return best
}

func (c *crawl) followList(from target, found *result, onward target) {
	further, furtherRank := onward, rankSitemap
	further.depth, further.role = from.depth, roleSitemap
	if from.role == roleStart || from.role == roleList {
		further.role, furtherRank = roleList, rankListed
		// A feed is often served from elsewhere, and says which site it belongs to.
		if home, err := found.url.Parse(found.list.home); err == nil && c.sites[siteOf(home)] == nil {
			c.sites[siteOf(home)] = from.start
		}
	}
	for _, listed := range found.list.pages {
		onward.published = listed.published
		if u := c.resolve(found.url, listed.url, onward); u != nil && c.isSafe(extract.Link{}, u) {
			c.queue(u, c.rankOf(lead{url: u}, listed.rank), onward)
		}
	}
	for _, reference := range found.list.lists {
		c.queue(c.resolve(found.url, reference, further), furtherRank, further)
	}
}

// resolve returns the URL of a reference, or nil if it is no part of the crawl.
// Only a sitemap may lie on another site.
func (c *crawl) resolve(base *url.URL, reference string, as target) *url.URL {
	u, err := base.Parse(strings.TrimSpace(reference))
	isTooDeep := c.Depth != nil && as.depth > *c.Depth
	if err != nil || reference == "" || !fetch.IsWeb(u) || isTooDeep ||
		as.role == roleLink && !c.mayEnter(u) {
		return nil
	}
	u.User = nil
	if routeOf(u) == "" {
		u.Fragment = ""
	}
	return u
}

func (c *crawl) mayEnter(u *url.URL) bool {
	return c.sites[siteOf(u)] != nil && !isAsset(u) && protect.CheckURL(u) == nil
}

// queue adds a target like t for URL, unless that is nil.
func (c *crawl) queue(u *url.URL, rank rank, t target) {
	if u == nil {
		return
	}
	t.url, t.key, t.rank, t.start = u, keyOf(u), rank, cmp.Or(c.sites[siteOf(u)], t.start)
	t.wanted = (t.role == roleLink || t.role == roleStart) && c.includes.matches(u)
	if t.page == 0 && len(c.Include) > 0 && t.role != roleStart {
		t.page = pageNumber(u)
	}
	c.frontier.add(&t)
}
