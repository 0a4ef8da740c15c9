package search

import (
	"net/url"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/fetch"
	"github.com/devinify/devinify/internal/web/scrape"
)

// Result is one page that a backend found.
type Result struct {
	URL     string `json:"url"`
	Title   string `json:"title"`
	Snippet string `json:"snippet"`
	// Markdown holds the page's best passages. It is nil unless the page was to be read.
	Markdown *string `json:"markdown,omitempty"`
	// Error says why the page could not be read.
	Error string `json:"error,omitempty"`

	page   string // all of its Markdown, until passages are chosen
	remark string // why a page that was read shows no passage that matches
}

// Longer fields are cut; a longer URL is no real result.
const (
	maxFieldChars = 600
	maxURLBytes   = 4096
)

// collector gathers clean, different results over the pages of an answer.
type collector struct {
	wanted  int
	results []Result
	seen    map[string]bool
}

func (c *collector) full() bool { return len(c.results) >= c.wanted }

// add takes a page of results and reports whether any was new.
func (c *collector) add(page []Result) bool {
	if c.seen == nil {
		c.seen = map[string]bool{}
	}
	before := len(c.results)
	for _, result := range page {
		link := fetch.EscapeStray(plain.OneLine(result.URL))
		target, err := url.Parse(link)
		if err != nil || !fetch.IsWeb(target) || len(link) > maxURLBytes || c.seen[scrape.PageKey(target)] {
			continue
		}
		c.seen[scrape.PageKey(target)] = true
		c.results = append(c.results, Result{URL: link, Title: field(result.Title), Snippet: field(result.Snippet)})
	}
	return len(c.results) > before
}

func field(text string) string { return plain.Shorten(plain.OneLine(text), maxFieldChars) }
