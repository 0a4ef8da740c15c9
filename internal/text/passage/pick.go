package passage

import (
	"slices"
)

// A passage that holds every word of the query clearly answers it. Only such passages are then shown, and at most this many.
const clearAnswerPassages = 4

// Picked is what was chosen from one of many documents.
type Picked struct {
	Index int // which of them
	Text  string
}

// Pick spends a budget on many small documents, such as the entries of an API. It returns those that
// it chose from, best first, and how much of the query the best holds: 0 if nothing matches, and at most 1.
func Pick(docs []Document, query string, budget int) (picked []Picked, coverage float64) {
	c := newChoice(docs, query, budget)
	if len(c.ranked) == 0 {
		return nil, 0
	}
	c.takeBest()
	isPartial := func(found candidate) bool { return c.scorer.coverage(found.own.present|found.own.titled) < 1 }
	if !isPartial(c.ranked[0]) {
		c.ranked = slices.DeleteFunc(c.ranked, isPartial)
		c.ranked = c.ranked[:min(len(c.ranked), clearAnswerPassages)]
	}
	c.takeDownTo(fairShare)
	picked = make([]Picked, c.begun)
	for i, p := range c.pages {
		if p.order > 0 {
			picked[p.order-1] = Picked{i, p.text()}
		}
	}
	return picked, c.coverage()
}
