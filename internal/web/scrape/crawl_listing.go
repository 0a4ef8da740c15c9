package scrape

import (
	"cmp"
	"net/url"
	"path"
	"strconv"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/plain"
)

// What a URL and a link's text say about a page before it is loaded.
// These are guesses, so they only ever change a crawl's order, never what it finds.

var (
	numberedPage = plain.Pattern(`(?i)/page[/_-]?(\d+)(?:/|\.html?|/index\.html?)?$|/index[_-]?(\d+)\.html?$` +
		`|[?&](?:page|paged|start|offset)=(\d+)`)
	nextLabel   = plain.Pattern(`(?i)^\PL*(next|older)(\PL+(page|posts|entries|articles))?\PL*$`)
	archivePage = plain.Pattern(`(?i)/((tags?|category|categories|authors?|labels?|topics|series)(/[^/]+)?` +
		`|archives?|(19|20)\d\d/\d\d?(/\d\d)?)(/page/\d+)?(/|\.html|/index\.html)?$`)
)

// pageNumber is the place that a URL gives itself in a listing, as /blog/page/3/ does, or 0.
func pageNumber(u *url.URL) int {
	match := numberedPage().FindStringSubmatch(u.RequestURI())
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(cmp.Or(match[1:]...))
	return number
}

// turnsTo returns the number of the page that a link turns a listing to, or 0 if it is another kind of link.
func turnsTo(u *url.URL, text string, current int, wanted bool) int {
	if number := pageNumber(u); number > 0 {
		return number
	}
	saysNext := nextLabel().MatchString(text)
	last := path.Base(u.Path)
	if number, err := strconv.Atoi(last); err == nil && !isYear(last) && (saysNext || text == last) {
		return number
	}
	// In a manual, "Next" leads to a chapter that is wanted for itself.
	if saysNext && (!wanted || u.RawQuery != "") || u.Query().Has("updated-max") {
		return current + 1
	}
	return 0
}

// isArchive reports whether a link leads to the posts of one tag, author or month.
func isArchive(u *url.URL, text string) bool {
	// A post's number may look like a year, but its link does not say just that.
	last := path.Base(u.Path)
	return archivePage().MatchString(u.Path) ||
		isYear(last) && strings.HasPrefix(text, last) && !strings.ContainsFunc(text, unicode.IsLetter)
}

func isYear(text string) bool { return len(text) == 4 && text >= "1990" && text <= "2099" }

// isMainIndex reports whether a URL looks like the one that lists all wanted pages.
func (all includes) isMainIndex(u *url.URL) bool {
	return plain.IsOneOf(path.Base(u.Path), "blog posts articles news") || all.matches(u.JoinPath("post"))
}
