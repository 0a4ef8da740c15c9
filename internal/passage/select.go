package passage

import (
	"math"
	"strings"
	"unicode/utf8"
)

// Excerpt is what was chosen from one document.
type Excerpt struct {
	Text    string // Markdown in page order, with Gap where text was left out
	Matched bool   // false if the document has none of the query's words
	Cut     bool   // the budget kept out something that matched
}

// Gap stands on a line of its own where an excerpt leaves text out.
const Gap = "[…]"

const (
	// Select takes at most maxSections, each scoring at least sectionShare of the best.
	maxSections  = 6
	sectionShare = 0.65
	// Fill leaves the budget unspent rather than take more passages below fillShare of the best.
	fillShare     = 0.25
	goodPageShare = 0.7
)

// Select returns the few sections of Markdown, or parts of plain text, that best
// answer the query, within budget characters; 0 is no limit.
func Select(markdown, query string, budget int) Excerpt {
	c := newChoice([]string{markdown}, query, budget, true)
	taken := 0
	for _, found := range c.ranked {
		if taken == maxSections || found.score < sectionShare*c.ranked[0].score {
			break
		}
		before := c.left
		if !c.take(found.page, found.context) {
			found.page.cut = true
			c.takeMost(found)
		}
		if c.left != before {
			taken++
		}
	}
	return c.pages[0].excerpt()
}

// Fill shares one budget among several documents, given best first, and spends
// it on the passages that best answer the query. Links give way to their text.
// If none of them matches, as when they are in another language, each gives its opening.
func Fill(docs []string, query string, budget int) []Excerpt {
	c := newChoice(docs, query, budget, false)
	// Each good page gives one passage before any gives two, and weak pages get what is left.
	c.takeDownTo(goodPageShare, true)
	c.takeDownTo(fillShare, false)
	c.takeDownTo(0, true)
	if len(c.ranked) == 0 {
		c.takeOpenings()
	}
	excerpts := make([]Excerpt, len(docs))
	for i, p := range c.pages {
		excerpts[i] = p.excerpt()
	}
	return excerpts
}

// page is a document with what has been chosen from it.
type page struct {
	pieces       []piece
	chosen       []bool
	begun        bool // something is chosen
	matched, cut bool
}

// choice spends a budget on ranked passages.
type choice struct {
	pages  []*page
	ranked []candidate
	left   int
}

func newChoice(docs []string, query string, budget int, keepLinks bool) *choice {
	c := &choice{left: budget}
	if budget <= 0 {
		c.left = math.MaxInt / 2
	}
	q := newQuestion(query)
	for _, doc := range docs {
		pieces := split(doc, q, keepLinks)
		c.pages = append(c.pages, &page{pieces: pieces, chosen: make([]bool, len(pieces))})
	}
	c.ranked = rankPassages(q, c.pages)
	return c
}

// takeDownTo takes the passages that score at least share of the best: all of them, or one for each page that has none.
func (c *choice) takeDownTo(share float64, onePerPage bool) {
	for _, found := range c.ranked {
		if found.score < share*c.ranked[0].score {
			return
		}
		if !onePerPage || !found.page.begun {
			c.takeMost(found)
		}
	}
}

func (c *choice) takeOpenings() {
	for i, p := range c.pages {
		forOthers := c.left - c.left/(len(c.pages)-i)
		c.left -= forOthers
		for next := 0; next < len(p.pieces) && c.take(p, span{next, next + 1}); {
			next++
		}
		c.left += forOthers
	}
}

// takeMost takes a passage or, if it does not fit, those of its blocks that match and do.
func (c *choice) takeMost(found candidate) {
	if c.take(found.page, found.passage) {
		return
	}
	found.page.cut = true
	for i := found.passage.first; i < found.passage.end; i++ {
		if p := found.page.pieces[i]; len(p.hits) > 0 && !p.heading {
			c.take(found.page, span{i, i + 1})
		}
	}
}

// A gap's mark, with the blank lines around it.
var gapChars = utf8.RuneCountInString(Gap) + 4

// take chooses a run of pieces and their headings, if the budget allows all of it.
func (c *choice) take(p *page, run span) bool {
	var added []int
	cost := 0
	if !p.begun {
		cost = gapChars // a page starts as one gap
	}
	for i := run.first; i < run.end; i++ {
		for j := i; j >= 0 && !p.chosen[j]; j = p.pieces[j].under {
			p.chosen[j], added = true, append(added, j)
			// Choosing a piece parts a gap in two, shortens it, or closes it.
			cost += p.pieces[j].size + gapChars*(p.leftOut(j-1)+p.leftOut(j+1)-1)
		}
	}
	if cost > c.left {
		for _, j := range added {
			p.chosen[j] = false
		}
		return false
	}
	c.left -= cost
	p.begun = true
	return true
}

// leftOut is 1 for a piece that exists and is not chosen.
func (p *page) leftOut(i int) int {
	if i >= 0 && i < len(p.chosen) && !p.chosen[i] {
		return 1
	}
	return 0
}

func (p *page) excerpt() Excerpt {
	var text strings.Builder
	for i, piece := range p.pieces {
		switch {
		case p.chosen[i]:
			text.WriteString(piece.text)
		case p.begun && i == 0:
			text.WriteString(Gap + "\n\n")
		case p.begun && p.chosen[i-1]:
			before := p.pieces[i-1].text
			ends := len(before) - len(strings.TrimRight(before, "\n"))
			text.WriteString("\n\n"[min(ends, 2):] + Gap + "\n\n")
		}
	}
	return Excerpt{strings.TrimRight(text.String(), "\r\n"), p.matched, p.cut}
}
