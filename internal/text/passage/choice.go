package passage

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// page is a document with what has been chosen from it.
type page struct {
	pieces   []piece
	weight   float64
	overhead int // what it costs to show anything of it

	chosen, linked []bool // for each piece: it is shown; with its links
	spent          int
	order          int // 1 for the first page from which something was chosen, and so on; 0 for none
	matched, cut   bool
}

// choice spends a budget on ranked passages.
type choice struct {
	pages  []*page
	ranked []candidate
	scorer Scorer
	left   int
	begun  int // pages from which something is chosen
}

func newChoice(docs []Document, query string, budget int) *choice {
	c := &choice{left: budget, pages: make([]*page, len(docs))}
	q := newQuestion(query)
	for i, doc := range docs {
		pieces := split(doc.Markdown, q)
		c.pages[i] = &page{
			pieces: pieces, weight: cmp.Or(doc.Weight, 1), overhead: doc.Overhead,
			chosen: make([]bool, len(pieces)), linked: make([]bool, len(pieces)),
		}
	}
	c.ranked, c.scorer = rankPassages(q, c.pages)
	return c
}

// downTo returns the passages that score at least share of the best.
func (c *choice) downTo(share float64) []candidate {
	end := slices.IndexFunc(c.ranked, func(found candidate) bool { return found.score < share*c.ranked[0].score })
	if end < 0 {
		return c.ranked
	}
	return c.ranked[:end]
}

// takeMost takes a passage or, if it does not fit, those of its blocks that match and do.
func (c *choice) takeMost(found candidate) {
	if c.take(found.page, found.passage) {
		return
	}
	for i := found.passage.first; i < found.passage.end; i++ {
		if p := found.page.pieces[i]; len(p.hits) > 0 && !p.isLabel() && p.kind != signature {
			c.take(found.page, span{i, i + 1})
		}
	}
}

const leadChars = 400

// takeLead takes the first paragraph of a passage's entry, which says what the entry is, if it is short.
func (c *choice) takeLead(found candidate) {
	pieces := found.page.pieces
	lead := pieces[found.passage.first].label
	if lead < 0 || !found.page.chosen[lead] {
		return
	}
	for lead < found.passage.first && (pieces[lead].isLabel() || pieces[lead].kind == signature) {
		lead++
	}
	if pieces[lead].size <= leadChars {
		c.take(found.page, span{lead, lead + 1})
	}
}

// A gap's mark, with the blank lines around it.
var gapChars = utf8.RuneCountInString(Gap) + 4

// take chooses a run of pieces and what they stand under, if the budget allows all of it.
func (c *choice) take(p *page, run span) bool {
	var added []int
	cost := 0
	if p.order == 0 {
		cost = p.overhead + gapChars // a page starts as one gap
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
	p.spent += cost
	if p.order == 0 {
		c.begun++
		p.order = c.begun
	}
	return true
}

// within runs spend with at most limit of the budget.
func (c *choice) within(limit int, spend func()) {
	held := max(c.left-max(limit, 0), 0)
	c.left -= held
	spend()
	c.left += held
}

// restoreLinks gives the chosen pieces of a run their links' targets back, as far as the budget allows.
func (c *choice) restoreLinks(p *page, run span) {
	for i := run.first; i < run.end; i++ {
		if !p.chosen[i] || p.linked[i] {
			continue
		}
		if cost := utf8.RuneCountInString(p.pieces[i].text) - p.pieces[i].size; cost <= c.left {
			c.left -= cost
			p.linked[i] = true
		}
	}
}

// leftOut is 1 for a piece that exists and is not chosen.
func (p *page) leftOut(i int) int {
	if i >= 0 && i < len(p.chosen) && !p.chosen[i] {
		return 1
	}
	return 0
}

func (found candidate) isShown() bool {
	return !slices.Contains(found.page.chosen[found.passage.first:found.passage.end], false)
}

// text returns the chosen pieces in page order, with the gaps marked.
func (p *page) text() string {
	if p.order == 0 {
		return ""
	}
	var text strings.Builder
	for i, piece := range p.pieces {
		switch {
		case p.linked[i]:
			text.WriteString(piece.text)
		case p.chosen[i]:
			text.WriteString(piece.bare)
		case i == 0:
			text.WriteString(Gap + "\n\n")
		case p.chosen[i-1]:
			before := p.pieces[i-1].bare
			ends := len(before) - len(strings.TrimRight(before, "\n"))
			text.WriteString("\n\n"[min(ends, 2):] + Gap + "\n\n")
		}
	}
	return strings.TrimRight(text.String(), "\r\n")
}
