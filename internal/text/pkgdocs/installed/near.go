package installed

import (
	"cmp"
	"slices"
	"strings"
)

// nearNames returns the few installed names that are most like one that is not installed.
func nearNames(name string, all []listing) []string {
	const most = 5
	name = fold(name)
	var near []string
	for _, l := range all {
		if slices.ContainsFunc(l.names(), func(known string) bool { return isNear(name, fold(known)) }) {
			near = append(near, l.name)
		}
	}
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	near = slices.Compact(near)
	return near[:min(len(near), most)]
}

// isNear reports whether one name holds the other, or the two differ only by a slip of a letter or two in one place.
func isNear(a, b string) bool {
	length := min(len(a), len(b))
	if length >= 3 && (strings.Contains(a, b) || strings.Contains(b, a)) {
		return true
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) <= min(2, length-1)
}
