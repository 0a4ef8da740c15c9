package search

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// pageQuery is what to look for inside a query's pages. It leaves out what
// only told the backend where to look: operators, and the name of the site that
// most pages are from, such as "python" on docs.python.org. A -word stays: it
// may be an option, and if it excluded pages, those that are left do not hold it.
func pageQuery(query string, links []string) string {
	var words []string
	for word := range strings.FieldsSeq(query) {
		operator, value, _ := strings.Cut(word, ":")
		switch {
		case operator == "site", operator == "filetype", operator == "inurl", word == "OR", word == "AND":
		case operator == "intitle":
			words = append(words, value)
		default:
			words = append(words, word)
		}
	}
	all := strings.Join(words, " ")
	words = slices.DeleteFunc(words, func(word string) bool {
		named := 0
		for _, link := range links {
			if namesSite(strings.ToLower(word), link) {
				named++
			}
		}
		return 2*named > len(links)
	})
	return cmp.Or(strings.Join(words, " "), all, query)
}

// namesSite reports whether a word is a part of a URL's host, or its first
// folder. Two more letters may follow, as in nodejs and postgresql.
func namesSite(word, link string) bool {
	parsed, err := url.Parse(strings.ToLower(link))
	if err != nil || len(word) < 4 {
		return false
	}
	names := strings.Split(parsed.Hostname(), ".")
	if folder, _, ok := strings.Cut(strings.Trim(parsed.Path, "/"), "/"); ok {
		names = append(names, folder)
	}
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, word) && len(name) <= len(word)+2 })
}
