package passage

import (
	"cmp"
	"slices"
)

// candidate is a passage of a page that matches the query.
type candidate struct {
	page             *page
	passage, context span
	own, around      Tally
	score            float64
}

// A passage is likelier to answer if the text around it matches too, if its page's
// best passages do, and if it opens a section, where a thing is defined.
const (
	openingWeight = 1.15
	contextWeight = 0.5
	pageWeight    = 0.2
	pageSample    = 3
)

// rankPassages returns the matching passages of all pages, best first, and marks the pages that match.
func rankPassages(q *Query, pages []*page) []candidate {
	corpus := q.NewCorpus()
	var ranked []candidate
	for _, p := range pages {
		ranked = append(ranked, p.candidates(q, corpus)...)
	}
	scorer := corpus.Scorer()
	for i, c := range ranked {
		ranked[i].score = scorer.Score(c.own) + contextWeight*scorer.Score(c.around)
		if c.page.pieces[c.passage.first].heading {
			ranked[i].score *= openingWeight
		}
	}
	bestFirst := func(a, b candidate) int { return cmp.Compare(b.score, a.score) }
	slices.SortStableFunc(ranked, bestFirst)
	if len(pages) == 1 {
		return ranked
	}
	sampled, bonus := map[*page]int{}, map[*page]float64{}
	for _, c := range ranked {
		if sampled[c.page]++; sampled[c.page] <= pageSample {
			bonus[c.page] += pageWeight * c.score / pageSample
		}
	}
	for i, c := range ranked {
		ranked[i].score += bonus[c.page]
	}
	slices.SortStableFunc(ranked, bestFirst)
	return ranked
}

// candidates adds all the page's passages to corpus, and returns those that match. Synonyms alone make no page match.
func (p *page) candidates(q *Query, corpus *Corpus) []candidate {
	p.matched = slices.ContainsFunc(p.pieces, func(piece piece) bool {
		return slices.ContainsFunc(piece.hits, func(hit Hit) bool { return !q.terms[hit.term].synonym })
	})
	var found []candidate
	spans := passages(p.pieces)
	for i, context := range contexts(p.pieces, spans) {
		c := candidate{page: p, passage: spans[i], context: context, own: q.tally(p.pieces[spans[i].first:spans[i].end])}
		first := p.pieces[c.passage.first]
		for _, title := range [...]int{first.section, first.label} {
			if title >= 0 {
				c.own.Title(p.pieces[title].hits)
			}
		}
		corpus.Add(c.own)
		if p.matched && c.own.present|c.own.titled != 0 {
			c.around = q.tally(p.pieces[context.first:context.end])
			found = append(found, c)
		}
	}
	return found
}

// A section longer than this is too much to give for one matching passage.
const maxSectionChars = 4000

// contexts returns, for each passage, what a reader would want around it: its
// section's own text, or in a long section the passages on either side.
func contexts(pieces []piece, passages []span) []span {
	around := make([]span, len(passages))
	for first, end := 0, 0; first < len(passages); first = end {
		for end < len(passages) && pieces[passages[end].first].section == pieces[passages[first].first].section {
			end++
		}
		whole, size := span{passages[first].first, passages[end-1].end}, 0
		for _, p := range pieces[whole.first:whole.end] {
			size += p.size
		}
		for i := first; i < end; i++ {
			around[i] = whole
			if size > maxSectionChars {
				around[i] = span{passages[max(i-1, first)].first, passages[min(i+1, end-1)].end}
			}
		}
	}
	return around
}
