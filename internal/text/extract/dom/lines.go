package dom

import (
	"cmp"
	"strconv"
	"strings"
)

// ParseLines reads a fragment that names lines, as code hosts write it: L20, L20-L30, L20-30 or L20C4-L30C9.
func ParseLines(fragment string) (first, last int, ok bool) {
	if !strings.HasPrefix(fragment, "L") {
		return 0, 0, false
	}
	number := func(text string) int {
		digits, _, _ := strings.Cut(strings.TrimPrefix(text, "L"), "C")
		value, _ := strconv.Atoi(digits)
		return value
	}
	from, to, _ := strings.Cut(fragment, "-")
	first, last = number(from), number(cmp.Or(to, from))
	return min(first, last), max(first, last), first > 0 && last > 0
}

// IsRoute reports whether a fragment names a page of a single-page app, and not a place on one page.
func IsRoute(fragment string) bool { return HasAnyPrefix(fragment, "/", "!") }
