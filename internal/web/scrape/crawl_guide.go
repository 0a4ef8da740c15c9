package scrape

import (
	"strings"

	"github.com/devinify/devinify/internal/text/passage"
)

// guideName is the file in which a site lists its pages for models, a line for each (llmstxt.org).
const guideName = "llms.txt"

// maxGuidedPages is how many of a guide's best lines a search reads before all else.
const maxGuidedPages = 20

// parseGuide lists a guide's pages, and again at a better rank those whose lines best match the query.
func parseGuide(d *document) *list {
	var lines []string
	found := &list{}
	for line := range strings.Lines(d.read.Markdown) {
		for _, link := range linksOf(line, d.url) {
			lines = append(lines, line)
			found.pages = append(found.pages, listedPage{url: link.URL, rank: rankSitemap})
		}
	}
	matches := passage.Rank(d.Query, lines)
	for _, match := range matches[:min(len(matches), maxGuidedPages)] {
		found.pages = append(found.pages, listedPage{url: found.pages[match.Index].url, rank: rankGuided})
	}
	return found
}
