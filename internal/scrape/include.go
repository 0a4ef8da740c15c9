package scrape

import (
	"net/url"
	"strings"

	"github.com/devinify/devinify/internal/fetch"
)

// includes reports whether an address matches any of the --include patterns, or there are none.
//
// In a pattern, * and ** stand for anything, slashes included, since an address
// has no folders to speak of. A pattern is held against the path, with and
// without the query; or against the whole address, if it begins like one.
func includes(patterns []string, address *url.URL) bool {
	path := "/" + strings.TrimPrefix(address.Path, "/")
	endings := []string{path, strings.TrimSuffix(path, "/")}
	if address.RawQuery != "" {
		endings = append(endings, path+"?"+unescaped(address.RawQuery))
	}
	for _, pattern := range patterns {
		pattern = unescaped(pattern)
		// As in a shell, /**/ may stand for no folder at all.
		for _, spelling := range []string{pattern, strings.ReplaceAll(pattern, "/**/", "/")} {
			for _, ending := range endings {
				if matchesWildcards(spelling, ending) || matchesWildcards("/"+spelling, ending) ||
					matchesWildcards(spelling, address.Scheme+"://"+address.Host+ending) && fetch.HasScheme(pattern) ||
					matchesWildcards(spelling, address.Host+ending) && strings.HasPrefix(pattern, address.Host) {
					return true
				}
			}
		}
	}
	return len(patterns) == 0
}
