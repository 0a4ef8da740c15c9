package passage

import (
	"cmp"
	"slices"
)

// candidate is a passage that matches the query, or stands in an entry that does.
type candidate struct {
	page    *page
	passage span
	context span // what a reader would want around it
	own     Tally
	around  Tally // of the context
	score   float64
}

// A passage is likelier to answer if the text around it matches too, and if it opens an
// entry, where a thing is defined.
const (
	contextWeight = 0.5
	openingWeight = 1.25
)

// The names in a query may be a wrong guess, so the best answer to its other words scores this share of the best of all.
const unnamedShare = 0.8

// rankPassages returns the matching passages of all pages, best first, and marks the pages that match.
func rankPassages(q *Query, pages []*page) ([]candidate, Scorer) {
	corpus := q.NewCorpus()
	corpus.isQuestion = true
	var ranked []candidate
	for _, p := range pages {
		ranked = p.addCandidates(ranked, q, corpus)
	}
	scorer := corpus.Scorer()
	unnamed := scorer.withoutNames()
	var best, bestUnnamed float64
	for _, c := range ranked {
		best, bestUnnamed = max(best, c.match(scorer)), max(bestUnnamed, c.match(unnamed))
	}
	lift := unnamedShare * best / cmp.Or(bestUnnamed, 1)
	for i, c := range ranked {
		ranked[i].score = max(c.match(scorer), lift*c.match(unnamed))
	}
	slices.SortStableFunc(ranked, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	// However many passages hold the names, that answer comes second.
	if i := slices.IndexFunc(ranked, func(c candidate) bool { return c.match(unnamed) == bestUnnamed }); i > 1 {
		ranked[i].score = ranked[1].score
		ranked = slices.Insert(ranked, 1, ranked[i])
		ranked = slices.Delete(ranked, i+1, i+2)
	}
	return ranked, scorer
}

func (c candidate) match(scorer Scorer) float64 {
	score := c.page.weight * (scorer.Score(c.own) + contextWeight*scorer.Score(c.around))
	if c.page.pieces[c.passage.first].isLabel() {
		return score * openingWeight
	}
	return score
}

// addCandidates adds all the page's passages to corpus, and those that match to found. Synonyms alone make no page match.
func (p *page) addCandidates(found []candidate, q *Query, corpus *Corpus) []candidate {
	p.matched = slices.ContainsFunc(p.pieces, func(piece piece) bool {
		return slices.ContainsFunc(piece.hits, func(hit Hit) bool { return !q.terms[hit.term].synonym })
	})
	spans := passages(p.pieces)
	var around Tally
	var tallied span
	for i, context := range contexts(p.pieces, spans) {
		own := q.tally(p.pieces[spans[i].first:spans[i].end])
		corpus.Add(own)
		if context != tallied {
			around, tallied = q.tally(p.pieces[context.first:context.end]), context
		}
		p.creditLabels(&own, p.pieces[spans[i].first])
		if p.matched && own.present|own.titled|around.present != 0 {
			found = append(found, candidate{page: p, passage: spans[i], context: context, own: own, around: around})
		}
	}
	return found
}

// creditLabels credits a passage with the hits in the heading of its section and in its terms.
func (p *page) creditLabels(t *Tally, first piece) {
	if first.section >= 0 {
		t.Title(p.pieces[first.section].hits)
	}
	for i := first.label; i >= 0 && i < len(p.pieces) && p.pieces[i].kind == definedTerm; i++ {
		t.Title(p.pieces[i].hits)
	}
}

// A passage is what gets ranked: pieces of one entry, up to about this many bytes.
const passageBytes = 500

// passages groups pieces. Code stays with the words that lead up to it, and a label with what follows.
func passages(pieces []piece) []span {
	var spans []span
	length := 0
	for i, p := range pieces {
		if i == 0 || p.label == i || !p.joins(pieces[i-1], i-1, length) {
			spans, length = append(spans, span{first: i}), 0
		}
		spans[len(spans)-1].end = i + 1
		length += len(p.bare)
	}
	return spans
}

// joins reports whether a piece continues a passage of length bytes, which ends in the piece at index.
func (p piece) joins(before piece, index, length int) bool {
	isIntroducedCode := p.kind == code && before.kind != code
	return length+len(p.bare) <= passageBytes || isIntroducedCode || p.under == index
}

// More than this is too much to give for one matching passage.
const maxContextChars = 4000

// contexts returns, for each passage, what a reader would want around it: its
// section's own text; in a long section, its term's; failing that, the passages on either side.
func contexts(pieces []piece, passages []span) []span {
	around := make([]span, len(passages))
	widen := func(owner func(piece) int, orNeighbours bool) {
		for first, end := 0, 0; first < len(passages); first = end {
			for end < len(passages) && owner(pieces[passages[end].first]) == owner(pieces[passages[first].first]) {
				end++
			}
			whole := span{passages[first].first, passages[end-1].end}
			isShort := sizeOf(pieces[whole.first:whole.end]) <= maxContextChars
			for i := first; i < end; i++ {
				if isShort {
					around[i] = whole
				} else if orNeighbours {
					around[i] = span{passages[max(i-1, first)].first, passages[min(i+1, end-1)].end}
				}
			}
		}
	}
	widen(func(p piece) int { return p.label }, true)
	widen(func(p piece) int { return p.section }, false)
	return around
}

func sizeOf(pieces []piece) int {
	size := 0
	for _, p := range pieces {
		size += p.size
	}
	return size
}

// tally counts a run of pieces as one text.
func (q *Query) tally(pieces []piece) Tally {
	var hits []Hit
	length := 0
	for _, p := range pieces {
		for _, hit := range p.hits {
			hits = append(hits, Hit{length + hit.Start, length + hit.End, hit.term})
		}
		length += len(p.bare)
	}
	return q.Tally(hits, length)
}
