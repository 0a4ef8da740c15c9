package passage

import (
	"math"
	"slices"
)

// Document is one of several texts that are ranked together.
type Document struct {
	URL, Title string // only RankDocuments looks at these
	Markdown   string
	Weight     float64 // multiplies its scores; 0 counts as 1
	Overhead   int     // the characters that the caller adds if any of it is shown
}

// Excerpt is what was chosen from one document.
type Excerpt struct {
	Text    string // Markdown in page order, with Gap where text was left out
	Matched bool   // false if the document has none of the query's words
	Cut     bool   // the budget kept out a passage that matches nearly as well as the best
	Weak    bool   // even the best passage lacks much of the query
	// Next has the byte offsets of the best passages that are not shown, best first, at most one for each section.
	Next []int
}

// Gap stands on a line of its own where an excerpt leaves text out.
const Gap = "[…]"

// GuessAdvice is what to tell a caller after a weak match.
const GuessAdvice = "Add the names that the answer probably uses, such as a function, option or error; a wrong guess costs little"

// Shares of the best passage's score.
const (
	goodShare  = 0.65
	fairShare  = 0.4 // below it, a passage of a page is shown only to fill a budget that was asked for
	leastShare = 0.1 // below it, the budget is rather left unspent
)

// Shares of the budget.
const (
	contextRoom = 0.15 // for the best passage's context, before any other passage
	passageRoom = 0.2  // for one passage but the best, which a long example would otherwise fill
	linksRoom   = 0.1  // for the targets of its links
	pagesRoom   = 0.4  // for the first passages of all the pages of a search
)

const maxNext = 5

// Select returns the parts of Markdown, or of plain text, that best answer the
// query, within budget characters. With a budget of 0 it returns the best
// section whole, and other good matches up to DefaultBudget.
//
// The best passage keeps its links. The others keep theirs if the budget has room left.
func Select(markdown, query string, budget int) Excerpt {
	c := newChoice([]Document{{Markdown: markdown}}, query, budget)
	if len(c.ranked) == 0 {
		return Excerpt{}
	}
	p, best, least := c.pages[0], c.ranked[0], leastShare
	if budget <= 0 {
		c.left, least = math.MaxInt, fairShare
		c.take(p, best.context)
		c.left = DefaultBudget - p.spent
	}
	c.takeBest()
	c.within(int(linksRoom*float64(c.left+p.spent)), func() { c.restoreLinks(p, best.context) })
	c.takeDownTo(least)
	c.restoreLinks(p, span{0, len(p.pieces)})
	excerpt := c.excerpts()[0]
	excerpt.Cut = excerpt.Cut && budget > 0
	excerpt.Next = c.next()
	return excerpt
}

// Fill shares one budget among the pages of a search, given best first, and spends
// it on the passages that best answer the query. Links give way to their text.
// Each page that matches gets a share, and the first the largest. If none
// matches, as when they are in another language, each gives its opening.
func Fill(pages []string, query string, budget int) []Excerpt {
	docs := make([]Document, len(pages))
	for i, markdown := range pages {
		docs[i].Markdown = markdown
	}
	c := newChoice(docs, query, budget)
	if len(c.ranked) == 0 {
		c.takeOpenings()
		return c.excerpts()
	}
	c.takeMost(c.ranked[0])
	c.takeShares()
	c.takeDownTo(leastShare)
	return c.excerpts()
}

// takeBest takes the best passage, and its context unless that would crowd out the others.
func (c *choice) takeBest() {
	best, limit := c.ranked[0], int(contextRoom*float64(c.left))
	c.takeMost(best)
	c.within(limit, func() { c.take(best.page, best.context) })
}

// takeDownTo takes the passages that score at least share of the best, and then their contexts.
// Breadth comes first, since the answer is more often in a further entry than deeper in one.
func (c *choice) takeDownTo(share float64) {
	worthy := c.downTo(share)
	limit := max(int(passageRoom*float64(c.left)), 2*passageBytes)
	for _, found := range worthy {
		c.within(limit, func() { c.takeMost(found) })
		c.takeLead(found)
	}
	for _, found := range worthy {
		c.take(found.page, found.context)
	}
}

// takeShares gives each page its best passage that fits an equal share of the budget, and the first page a share more.
func (c *choice) takeShares() {
	share := int(pagesRoom*float64(c.left)) / len(c.pages)
	for _, found := range c.ranked {
		if found.page.order == 0 {
			c.within(share, func() { c.takeMost(found) })
		}
	}
	c.within(share, func() {
		best := 0.0
		for _, found := range c.ranked {
			if found.page == c.pages[0] && found.score >= goodShare*best {
				best = max(best, found.score)
				c.take(found.page, found.passage)
			}
		}
	})
}

func (c *choice) takeOpenings() {
	for i, p := range c.pages {
		c.within(c.left/(len(c.pages)-i), func() {
			for next := range p.pieces {
				fits := c.take(p, span{next, next + 1})
				if !fits {
					break
				}
			}
		})
	}
}

// A match is weak if its coverage of the query is below the first of these, and strong from the second on.
const (
	WeakCoverage   = 0.4
	StrongCoverage = 0.8
)

// coverage is how much of the query the best passage and its context hold, from 0 to 1.
func (c *choice) coverage() float64 {
	if len(c.ranked) == 0 {
		return 0
	}
	best := c.ranked[0]
	return c.scorer.coverage(best.own.present | best.own.titled | best.around.present)
}

func (c *choice) excerpts() []Excerpt {
	for _, found := range c.downTo(goodShare) {
		found.page.cut = found.page.cut || !found.isShown()
	}
	excerpts, coverage := make([]Excerpt, len(c.pages)), c.coverage()
	for i, p := range c.pages {
		excerpts[i] = Excerpt{Text: p.text(), Matched: p.matched, Cut: p.cut, Weak: p.matched && coverage < WeakCoverage}
	}
	return excerpts
}

// next returns where the best passages that are not shown start.
func (c *choice) next() []int {
	var offsets, sections []int
	for _, found := range c.downTo(leastShare) {
		first := found.page.pieces[found.passage.first]
		if found.isShown() || slices.Contains(sections, first.section) {
			continue
		}
		offsets, sections = append(offsets, first.start), append(sections, first.section)
		if len(offsets) == maxNext {
			break
		}
	}
	return offsets
}
