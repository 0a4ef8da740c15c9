package scrape

import (
	"cmp"
	"net/url"
	"path"
	"strings"

	"github.com/devinify/devinify/internal/fetch"
)

// follow queues the addresses that were found at from.
func (c *crawl) follow(from target, found *finding) {
	onward := target{start: from.start, reach: found.reach, depth: from.depth + 1}
	if found.list != nil {
		c.followList(from, found, onward)
		return
	}
	folder, _ := path.Split(from.start.url.Path)
	isIndex, listsWanted := from.role == roleStart || !from.wanted, false
	var nextPages []*url.URL
	for _, link := range found.links {
		address := c.resolve(found.url, link.URL, onward)
		if address == nil {
			continue
		}
		switch wanted := c.includes.matches(address); {
		case c.Depth != nil:
			// Only plain breadth-first order finds each page at its least depth.
			c.queue(address, rankListed, onward)
		case len(c.Include) == 0 && strings.HasPrefix(address.Path, folder), len(c.Include) > 0 && wanted && isIndex:
			listsWanted = true
			c.queue(address, rankListed, onward)
		case wanted:
			c.queue(address, rankRelated, onward)
		case isIndex && isNextPage(address, link.Text):
			nextPages = append(nextPages, address)
		default:
			c.queue(address, rankOther, onward)
		}
	}
	for _, address := range nextPages {
		if listsWanted {
			c.queue(address, rankListed, onward)
		} else {
			c.queue(address, rankOther, onward)
		}
	}
	onward.role = roleSitemap
	for _, sitemap := range found.sitemaps {
		c.queue(c.resolve(found.url, sitemap, onward), rankSitemap, onward)
	}
}

func (c *crawl) followList(from target, found *finding, onward target) {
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
		if address := c.resolve(found.url, listed.address, onward); address == nil || c.includes.matches(address) {
			c.queue(address, rankListed, onward)
		} else {
			c.queue(address, rankOther, onward)
		}
	}
	for _, reference := range found.list.lists {
		c.queue(c.resolve(found.url, reference, further), furtherRank, further)
	}
}

// resolve returns the address of a reference, or nil if it is no part of the crawl.
// Only a sitemap may lie on another site.
func (c *crawl) resolve(base *url.URL, reference string, as target) *url.URL {
	address, err := base.Parse(strings.TrimSpace(reference))
	if err != nil || reference == "" || !fetch.IsWeb(address) || c.Depth != nil && as.depth > *c.Depth ||
		as.role == roleLink && !c.mayEnter(address) {
		return nil
	}
	address.User = nil
	return address
}

func (c *crawl) mayEnter(address *url.URL) bool {
	return c.sites[siteOf(address)] != nil && !isAsset(address)
}

// queue adds a target like t for address, unless that is nil.
func (c *crawl) queue(address *url.URL, rank rank, t target) {
	if address == nil {
		return
	}
	t.address, t.rank, t.start = withoutFragment(address), rank, cmp.Or(c.sites[siteOf(address)], t.start)
	t.wanted = t.role == roleLink && c.includes.matches(address)
	c.frontier.add(keyOf(address), &t)
}
