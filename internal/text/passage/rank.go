// Package passage finds the parts of a text that answer a query, and fits text
// into a budget.
//
// Ranking is BM25 over words, with no index: a query scans the text it is given.
// Case and English endings do not count, identifiers match word by word, and
// Chinese, Japanese, Korean and Thai match by pairs of characters.
//
// A reference page is read as entries: a heading or a term, perhaps a signature,
// and a description. Select, Fill and Pick return parts of pages in page order,
// each under its headings and signature, with code blocks whole and every gap
// marked. Page cuts a text so that its pages, joined, are the text again.
// Budgets and offsets count characters, not bytes. The package does no I/O.
package passage

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// Match is a text that has at least one of a query's words.
type Match struct {
	Index int     // which of the texts
	Score float64 // above 0; comparable only within one ranking
}

// Rank returns the texts that match the query, best first.
func Rank(query string, texts []string) []Match {
	q := NewQuery(query)
	corpus := q.NewCorpus()
	tallies := make([]Tally, len(texts))
	for i, text := range texts {
		tallies[i] = q.Tally(q.Find(nil, text), len(text))
		corpus.Add(tallies[i])
	}
	scorer := corpus.Scorer()
	var matches []Match
	for i, tally := range tallies {
		if score := scorer.Score(tally); score > 0 {
			matches = append(matches, Match{i, score})
		}
	}
	sortMatches(matches)
	return matches
}

func sortMatches(matches []Match) {
	slices.SortFunc(matches, func(a, b Match) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Index-b.Index) })
}

// Tally is all that scoring needs to know of one passage.
type Tally struct {
	counts []uint8
	length int
	// Sets of terms, a bit each.
	present, titled, paired uint64
}

// Two words are a pair if at most this many bytes, room for " of the ", lie between them.
const pairGap = 8

// Tally counts the hits in a passage of length bytes.
func (q *Query) Tally(hits []Hit, length int) Tally {
	t := Tally{length: length}
	if len(hits) == 0 {
		return t
	}
	t.counts = make([]uint8, len(q.terms))
	previous := Hit{term: -1}
	for _, hit := range hits {
		t.present |= 1 << hit.term
		if t.counts[hit.term] < math.MaxUint8 {
			t.counts[hit.term]++
		}
		if q.terms[hit.term].compound || q.terms[hit.term].synonym {
			continue
		}
		step := hit.term - previous.term
		isNear := previous.term >= 0 && hit.Start-previous.End <= pairGap
		skipsCompound := step == 2 && previous.term >= 0 && q.terms[hit.term-1].compound
		if isNear && (step == 1 || skipsCompound) {
			t.paired |= 1<<hit.term | 1<<previous.term
		}
		previous = hit
	}
	return t
}

// Title credits the passage with hits in what names it: a heading, a declaration, a path.
func (t *Tally) Title(hits []Hit) {
	for _, hit := range hits {
		t.titled |= 1 << hit.term
	}
}

// Corpus learns how rare each word of a query is among the passages being ranked.
type Corpus struct {
	terms            []term
	holding          []int
	passages, length int
	isQuestion       bool
}

// NewCorpus returns a corpus with no passages.
func (q *Query) NewCorpus() *Corpus {
	return &Corpus{terms: q.terms, holding: make([]int, len(q.terms))}
}

// Add counts one passage.
func (c *Corpus) Add(t Tally) {
	c.AddUnmatched(1, t.length)
	for rest := t.present; rest != 0; rest &= rest - 1 {
		c.holding[bits.TrailingZeros64(rest)]++
	}
}

// AddUnmatched counts passages that have no hit, of length bytes in all.
func (c *Corpus) AddUnmatched(passages, length int) {
	c.passages += passages
	c.length += length
}

// Scorer scores the passages of one corpus.
type Scorer struct {
	terms      []term
	rarity     []float64
	meanLength float64
	titleBonus float64
}

// Scorer returns the scorer for the passages added so far.
func (c *Corpus) Scorer() Scorer {
	titleBonus, rarityPower := 1.1, 1.0
	if c.isQuestion {
		// The rarest word of a question is often the asker's own and not the manual's, so one word is trusted less.
		titleBonus, rarityPower = 0.6, 0.7
	}
	meanLength := float64(max(c.length, 1)) / float64(max(c.passages, 1))
	s := Scorer{c.terms, make([]float64, len(c.holding)), meanLength, titleBonus}
	for i, holding := range c.holding {
		rarity := math.Log(1 + (float64(c.passages-holding)+0.5)/(float64(holding)+0.5))
		s.rarity[i] = math.Pow(rarity, rarityPower)
		if t := c.terms[i]; t.synonym {
			s.rarity[i] = synonymShare * min(s.rarity[i], s.rarity[t.of])
		}
	}
	return s
}

const (
	saturation   = 1.2 // BM25's k1: how soon repeats of a word stop counting
	lengthWeight = 0.5 // BM25's b: how much a long passage is discounted
	synonymShare = 0.75
	pairBonus    = 0.3
)

// Score is 0 for a passage with no hit, and higher the better it matches.
func (s Scorer) Score(t Tally) float64 {
	damping := saturation * (1 - lengthWeight + lengthWeight*float64(t.length)/s.meanLength)
	score := 0.0
	var earned [maxTerms]float32
	for rest := t.present | t.titled; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest)
		weight := s.titleBonus*float64(t.titled>>i&1) + pairBonus*float64(t.paired>>i&1)
		if t.present>>i&1 == 1 {
			count := float64(t.counts[i])
			weight += count * (saturation + 1) / (count + damping)
		}
		// A word and its synonyms earn only what the best of them does.
		worth := float32(weight * s.rarity[i])
		if s.terms[i].synonym {
			i = s.terms[i].of
		}
		if worth > earned[i] {
			score, earned[i] = score+float64(worth-earned[i]), worth
		}
	}
	return score
}

// withoutNames returns a scorer for which only the query's ordinary words count.
func (s Scorer) withoutNames() Scorer {
	s.rarity = slices.Clone(s.rarity)
	for i, term := range s.terms {
		if term.name {
			s.rarity[i] = 0
		}
	}
	return s
}

// coverage is the share of the query's words, weighted by rarity, that are in a set of terms or have a synonym there.
func (s Scorer) coverage(held uint64) float64 {
	covered, all := 0.0, 0.0
	for i, term := range slices.Backward(s.terms) { // synonyms come last
		if term.synonym {
			held |= held >> i & 1 << term.of
		} else {
			all += s.rarity[i]
			covered += s.rarity[i] * float64(held>>i&1)
		}
	}
	return covered / all
}
