package scrape

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/fetch"
)

// includes are the patterns of --include. With none, every URL matches.
type includes []include

type include struct {
	glob   string
	regexp *regexp.Regexp
}

// compileIncludes reads shell globs in which * also crosses slashes, since an
// URL has no folders to speak of. A final slash stands for all that is below.
func compileIncludes(ctx context.Context, globs []string) (includes, error) {
	var all includes
	for _, glob := range globs {
		source, comma := regexp.QuoteMeta(plain.Unescaped(glob)), ","
		if strings.Contains(glob, "{") {
			comma = "|"
		}
		if strings.HasSuffix(glob, "/") {
			source += ".*"
		} else if strings.HasSuffix(glob, "/*") {
			// The index of /blog/ is not one of /blog/*.
			source += "."
		}
		source = strings.NewReplacer(`/\*\*/`, "/(.*/)?", `\*`, ".*", `\?`, ".", `\[!`, "[^", `\[`, "[", `\]`, "]",
			`\{`, "(", ",", comma, `\}`, ")").Replace(source)
		compiled, err := regexp.Compile("^/?(" + source + ")$")
		if err != nil || glob == "" {
			return nil, usage(ctx, "%s %q is not a glob, such as '/docs/*' or '/{blog,news}/20[0-9][0-9]/*'", optInclude, glob)
		}
		all = append(all, include{glob, compiled})
	}
	return all, nil
}

// matches holds each pattern against the path, with and without its query; or
// against the whole URL, if the pattern begins like one.
func (all includes) matches(u *url.URL) bool {
	return len(all) == 0 || slices.ContainsFunc(all, func(one include) bool {
		text := "/" + strings.TrimPrefix(u.Path, "/")
		if fetch.HasScheme(one.glob) {
			text = u.Scheme + "://" + u.Host + text
		} else if strings.HasPrefix(one.glob, u.Host) {
			text = u.Host + text
		}
		return one.regexp.MatchString(text) || one.regexp.MatchString(strings.TrimSuffix(text, "/")) ||
			u.RawQuery != "" && strings.Contains(one.glob, "=") && one.regexp.MatchString(text+"?"+plain.Unescaped(u.RawQuery))
	})
}
