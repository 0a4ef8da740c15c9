package search

import (
	"encoding/hex"
	"net/url"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/web/fetch"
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
		link := escapeStray(plain.OneLine(result.URL))
		target, err := url.Parse(link)
		if err != nil || !fetch.IsWeb(target) || len(link) > maxURLBytes || c.seen[identity(target)] {
			continue
		}
		c.seen[identity(target)] = true
		c.results = append(c.results, Result{URL: link, Title: field(result.Title), Snippet: field(result.Snippet)})
	}
	return len(c.results) > before
}

// escapeStray escapes spaces, and each % that starts no escape. Browsers open such URLs, but url.Parse refuses them.
func escapeStray(link string) string {
	parts := strings.Split(strings.ReplaceAll(link, " ", "%20"), "%")
	for i, part := range parts[1:] {
		if _, err := hex.DecodeString(part[:min(2, len(part))]); err != nil || part == "" {
			parts[i+1] = "25" + part
		}
	}
	return strings.Join(parts, "%")
}

// identity is the same for URLs that lead to the same page.
func identity(target *url.URL) string {
	parameters := slices.DeleteFunc(strings.Split(target.RawQuery, "&"), func(p string) bool { return strings.HasPrefix(p, "utm_") })
	key := strings.TrimPrefix(strings.ToLower(target.Host), "www.") + strings.TrimSuffix(target.Path, "/") + "?" + strings.Join(parameters, "&")
	if extract.IsRoute(target.Fragment) {
		key += "#" + target.Fragment
	}
	return key
}

func field(text string) string { return plain.Shorten(plain.OneLine(text), maxFieldChars) }
