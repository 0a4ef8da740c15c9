package passage

import (
	"slices"
	"strings"
)

const (
	// An API has families of entries that share a word, such as write_u8 to write_u128, and one must not fill the budget.
	entryRepeatWeight = 0.9
	// What an entry gains if the query has every word of its name.
	namedBonus = 0.15
)

// Pick spends a budget on many small documents, such as the entries of an API. It returns
// the indexes of those that it chose from, best first, and an excerpt for every document.
func Pick(docs []Document, query string, budget int) (order []int, excerpts []Excerpt) {
	c := newChoice(docs, query, budget)
	c.wordRepeatWeight = entryRepeatWeight
	for i, found := range c.ranked {
		c.ranked[i].score *= 1 + namedBonus*namedShare(found.page.pieces[0])
	}
	sortBestFirst(c.ranked)
	if len(c.ranked) > 0 {
		c.takeBest()
		c.takeDownTo(leastShare)
	}
	order = make([]int, c.begun)
	for i, p := range c.pages {
		if p.order > 0 {
			order[p.order-1] = i
		}
	}
	return order, c.excerpts()
}

// namedShare is how much of the name in a label the query has: for "pad", all of str.pad() and half of padEnd().
func namedShare(label piece) float64 {
	if len(label.hits) == 0 {
		return 0
	}
	name := strings.TrimRightFunc(nameIn(label.bare), func(r rune) bool { return !classify(r).inWord() })
	start := strings.LastIndexAny(name, ".:") + 1
	letters, covered := 0, 0
	for i, r := range name[start:] {
		if !classify(r).inWord() {
			continue
		}
		letters++
		if slices.ContainsFunc(label.hits, func(hit Hit) bool { return hit.Start <= start+i && start+i < hit.End }) {
			covered++
		}
	}
	return float64(covered) / float64(max(letters, 1))
}
