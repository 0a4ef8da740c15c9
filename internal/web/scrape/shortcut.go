package scrape

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// shortcut is a way in that a site offers to programs.
type shortcut struct {
	pattern *regexp.Regexp // of the host, without www, and the path
	load    func(s *Scraper, ctx context.Context, v visit, match []string) (*document, error)
}

var shortcuts = sync.OnceValue(func() []shortcut {
	return []shortcut{
		// The download_url and diff_url of GitHub's REST API.
		{regexp.MustCompile(`^github\.com/([^/]+/[^/]+)/blob/(.+)$`), rewritten("https://raw.githubusercontent.com/$1/$2")},
		{regexp.MustCompile(`^github\.com/([^/]+/[^/]+)/(pull/\d+)/(?:files|changes)/?$`), rewritten("https://github.com/$1/$2.diff")},
		// Stack Exchange's pages challenge plain clients.
		{regexp.MustCompile(`^((?:[a-z.]+\.)?(?:stackexchange|stackoverflow|superuser|serverfault|askubuntu|stackapps)\.com|mathoverflow\.net)` +
			`/(questions|q|a)/(\d+)(?:/|$)`), (*Scraper).loadQuestion},
	}
})

// byShortcut loads a URL by its site's shortcut. It returns nil if there is none, or if that fails.
func (s *Scraper) byShortcut(ctx context.Context, v visit) *document {
	host := strings.TrimPrefix(strings.ToLower(v.url.Host), "www.")
	isPublicName := strings.HasSuffix(host, ".com") || strings.HasSuffix(host, ".net")
	if !isPublicName || v.crawling || v.needsHTML() || v.wantsBrowser() {
		return nil
	}
	for _, way := range shortcuts() {
		if match := way.pattern.FindStringSubmatch(host + v.url.EscapedPath()); match != nil {
			doc, err := way.load(s, ctx, v, match)
			if err != nil {
				return nil
			}
			return doc
		}
	}
	return nil
}

func rewritten(template string) func(*Scraper, context.Context, visit, []string) (*document, error) {
	return func(s *Scraper, ctx context.Context, v visit, match []string) (*document, error) {
		target, err := url.Parse(strings.NewReplacer("$1", match[1], "$2", match[2]).Replace(template))
		if err != nil {
			return nil, err
		}
		target.Fragment, v.url = v.url.Fragment, target
		doc, err := s.overHTTP(ctx, v)
		if err == nil && doc.original.mediaType() == "text/html" {
			err = errors.New("a page came in place of the file")
		}
		return doc, err
	}
}
