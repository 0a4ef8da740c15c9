package scrape

import (
	"net/url"
	"strings"

	"github.com/devinify/devinify/internal/text/passage"
)

// guideName is the file in which a site lists its pages for models, a line for each (llmstxt.org).
const guideName = "llms.txt"

// maxGuidedPages is how many of a guide's best lines a search reads before all else.
const maxGuidedPages = 20

// parseGuide lists a guide's pages, those whose lines best match the query first.
func parseGuide(doc *document, query string) *list {
	var lines []string
	var all, best []listedPage
	for line := range strings.Lines(doc.text) {
		for _, link := range linksOf(line, doc.url) {
			lines, all = append(lines, line), append(all, listedPage{url: link.URL, rank: rankSitemap})
		}
	}
	matches := passage.Rank(query, lines)
	for _, match := range matches[:min(len(matches), maxGuidedPages)] {
		best = append(best, listedPage{url: all[match.Index].url, rank: rankGuided})
	}
	return &list{pages: append(best, all...)}
}

// isTwin reports whether a search has read this page already. A guide links to page.md, and the site to page or page.html.
func (c *crawl) isTwin(target *url.URL) bool {
	bare := *target
	for _, ending := range []string{".md", ".html", "/index", "/"} {
		bare.Path = strings.TrimSuffix(bare.Path, ending)
	}
	key := keyOf(&bare)
	seen := c.twins[key]
	c.twins[key] = true
	return seen
}
