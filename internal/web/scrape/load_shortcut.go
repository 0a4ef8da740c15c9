package scrape

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// Each pattern matches a host, without www, and a path.
var (
	githubPage = lazyRegexp(`^github\.com/([^/]+/[^/]+)/(?:blob/(.+)|(pull/\d+)/(?:files|changes)/?)$`)
	// Stack Exchange's pages challenge plain clients.
	stackQuestion = lazyRegexp(`^((?:[a-z.]+\.)?(?:stackexchange|stackoverflow|superuser|serverfault|askubuntu|stackapps)\.com` +
		`|mathoverflow\.net)/(questions|q|a)/(\d+)(?:/|$)`)
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var errNoShortcut = errors.New("the page must be read as a page")

// byShortcut loads a URL by the way that its site offers to programs.
func (v visit) byShortcut(ctx context.Context) (*document, error) {
	host := strings.TrimPrefix(strings.ToLower(v.url.Host), "www.")
	isPublicName := strings.HasSuffix(host, ".com") || strings.HasSuffix(host, ".net")
	if !isPublicName || v.crawling || v.needsHTML() || v.wantsBrowser() {
		return nil, errNoShortcut
	}
	if match := stackQuestion().FindStringSubmatch(host + v.url.EscapedPath()); match != nil && !v.Raw {
		return v.loadQuestion(ctx, match)
	}
	match := githubPage().FindStringSubmatch(host + v.url.EscapedPath())
	if match == nil {
		return nil, errNoShortcut
	}
	// These are the download_url and the diff_url of GitHub's REST API.
	address := "https://raw.githubusercontent.com/" + match[1] + "/" + match[2]
	if match[3] != "" {
		address = "https://github.com/" + match[1] + "/" + match[3] + ".diff"
	}
	file, _ := url.Parse(address) // its path was escaped
	file.Fragment, v.url = v.url.Fragment, file
	doc, err := v.overHTTP(ctx)
	if err == nil && doc.original.mediaType() == "text/html" {
		return nil, errNoShortcut
	}
	return doc, err
}
