package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

// pageQuery is what to look for inside a query's pages. It leaves out the operators, which only told the backend
// where to look. A -word stays: it may be an option, and if it excluded pages, those that are left do not hold it.
func pageQuery(query string) string {
	words := slices.DeleteFunc(strings.Fields(strings.ReplaceAll(query, "intitle:", "")), func(word string) bool {
		operator, _, _ := strings.Cut(word, ":")
		return plain.IsOneOf(operator, "site filetype inurl OR AND")
	})
	return cmp.Or(strings.Join(words, " "), query)
}
