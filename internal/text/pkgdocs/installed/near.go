package installed

import (
	"cmp"
	"slices"
	"strings"
)

// nearNames returns the few installed names that hold one that is not installed, or are a part of it.
func nearNames(name string, all []listing) []string {
	const most = 5
	name = fold(name)
	var near []string
	for _, l := range all {
		if slices.ContainsFunc(l.names(), func(known string) bool {
			return len(known) > 2 && (strings.Contains(name, fold(known)) || strings.Contains(fold(known), name))
		}) {
			near = append(near, l.name)
		}
	}
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	near = slices.Compact(near)
	return near[:min(len(near), most)]
}
