package scrape

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/extract"
	"github.com/devinify/devinify/internal/fetch"
)

// lead is a link that is part of the crawl.
type lead struct {
	extract.Link
	address *url.URL
	page    int // as in target
}

// follow queues the addresses that were found at from, and reports whether it is a listing of wanted pages.
func (c *crawl) follow(from target, found *finding) (isListing bool) {
	onward := target{start: from.start, reach: found.reach, depth: from.depth + 1}
	if found.list != nil {
		c.followList(from, found, onward)
		return false
	}
	var leads []lead
	for _, link := range found.links {
		if address := c.resolve(found.url, link.URL, onward); address != nil {
			leads = append(leads, lead{Link: link, address: address})
		}
	}
	switch {
	case c.Depth != nil:
		// Only plain breadth-first order finds each page at its least depth.
		for _, l := range leads {
			c.queue(l.address, rankListed, onward)
		}
	case len(c.Include) == 0:
		folder, _ := path.Split(from.start.url.Path)
		for _, l := range leads {
			if strings.HasPrefix(l.address.Path, folder) {
				c.queue(l.address, rankListed, onward)
			} else {
				c.queue(l.address, rankOther, onward)
			}
		}
	case from.role == roleStart || !from.wanted || from.page > 0:
		isListing = c.followIndex(from, leads, onward)
	default:
		for _, l := range leads {
			c.queue(l.address, c.rankOf(l, rankRelated), onward)
		}
	}
	onward.role = roleSitemap
	for _, sitemap := range found.sitemaps {
		c.queue(c.resolve(found.url, sitemap, onward), rankSitemap, onward)
	}
	return isListing
}

// followIndex queues the wanted pages that an index lists, then its next page.
// Its sidebar and its other page numbers wait, or they would jump the queue.
func (c *crawl) followIndex(from target, leads []lead, onward target) (isListing bool) {
	slices.SortStableFunc(leads, func(a, b lead) int { return a.Place - b.Place })
	next, listed := 0, 0
	for i := range leads {
		l := &leads[i]
		l.page = turnsTo(l.address, l.Text, from.page, c.includes.matches(l.address))
		if l.page > from.page && (next == 0 || l.page < next) {
			// Page 1 may be this very page, or the second of a listing that counts from 0.
			next = max(l.page, 2)
		}
		if l.page == 0 && l.Place > 0 && c.rankOf(*l, rankListed) == rankListed {
			listed++
			c.queue(l.address, rankListed, onward)
		}
	}
	for _, l := range leads {
		rank := c.rankOf(l, rankRelated)
		isNext := listed > 0 && l.page > from.page && l.page <= next
		if isNext || next == 0 && from.role == roleStart && rank == rankOther && c.includes.isMainIndex(l.address) {
			rank = rankListed
		}
		onward.page = l.page
		c.queue(l.address, rank, onward)
	}
	return listed > 1
}

// rankOf returns best for a page that is wanted for itself, and a later rank for any other.
func (c *crawl) rankOf(l lead, best rank) rank {
	switch {
	case !c.includes.matches(l.address):
		return rankOther
	case len(c.Include) > 0 && isArchive(l.address, l.Text):
		return rankArchive
	}
	return best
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
		if address := c.resolve(found.url, listed.address, onward); address != nil {
			c.queue(address, c.rankOf(lead{address: address}, rankListed), onward)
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
	if t.page == 0 && len(c.Include) > 0 {
		t.page = pageNumber(address)
	}
	c.frontier.add(keyOf(address), &t)
}
