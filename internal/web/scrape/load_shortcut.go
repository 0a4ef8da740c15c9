package scrape

import (
	"errors"
	"net/url"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

// Each pattern matches a host, without www, and a path.
var (
	githubPage = plain.Pattern(`^github\.com/([^/]+/[^/]+)/(?:blob/(.+)|(pull/\d+)/(?:files|changes)/?)$`)
	// Stack Exchange's pages challenge plain clients.
	stackQuestion = plain.Pattern(`^((?:[a-z.]+\.)?(?:stackexchange|stackoverflow|superuser|serverfault|askubuntu|stackapps)\.com` +
		`|mathoverflow\.net)/(questions|q|a)/(\d+)(?:/|$)`)
)

var errNoShortcut = errors.New("the page must be read as a page")

// byShortcut loads a URL by the way that its site offers to programs.
func (v visit) byShortcut() *document {
	name := strings.TrimPrefix(strings.ToLower(v.url.Host), "www.") + v.url.EscapedPath()
	// The first test saves most pages the compiling of the patterns.
	if !plain.ContainsAny(name, ".com/", ".net/") || v.crawling || v.needsHTML() || v.wantsBrowser() {
		return failed(errNoShortcut)
	}
	if match := stackQuestion().FindStringSubmatch(name); match != nil && !v.Raw {
		return v.loadQuestion(match[1], match[2] == "a", match[3])
	}
	match := githubPage().FindStringSubmatch(name)
	if match == nil {
		return failed(errNoShortcut)
	}
	// These are the download_url and the diff_url of GitHub's REST API.
	address := "https://raw.githubusercontent.com/" + match[1] + "/" + match[2]
	if match[3] != "" {
		address = "https://github.com/" + match[1] + "/" + match[3] + ".diff"
	}
	v.url, _ = url.Parse(address + "#" + v.url.EscapedFragment()) // its path was escaped
	doc := v.overHTTP()
	if doc.original.mediaType() == "text/html" {
		return failed(errNoShortcut)
	}
	return doc
}
