package installed

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// nearNames returns the few installed names that are most like one that is not installed.
func nearNames(name string, all []listing) []string {
	const most = 5
	name = fold(name)
	distances := map[string]int{}
	for _, l := range all {
		for _, known := range append([]string{l.name}, l.short...) {
			known = fold(known)
			distance := editDistance(name, known)
			isPart := min(len(name), len(known)) >= 3 && (strings.Contains(known, name) || strings.Contains(name, known))
			if isPart || distance <= 1+len(name)/5 {
				distances[l.name] = min(distance, cmp.Or(distances[l.name], distance))
			}
		}
	}
	near := slices.SortedFunc(maps.Keys(distances), func(a, b string) int { return cmp.Or(distances[a]-distances[b], strings.Compare(a, b)) })
	return near[:min(len(near), most)]
}

// editDistance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func editDistance(a, b string) int {
	before, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		before, previous, row = previous, row, before
		row[0] = i + 1
		for j := range len(b) {
			change := previous[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i-1:i+1] == string([]byte{b[j], b[j-1]}) {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
