package content

import (
	"math/bits"

	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// signals are things that may be true of a line. Each role around it is a signal too, as is each cue in it or in its heading.
var signals = []struct {
	name  string
	holds func(*line) bool
}{
	// Its length and form.
	{"any line", func(*line) bool { return true }},
	{"a word or two", func(l *line) bool { return l.own.text < 15 }},
	{"a phrase or more", func(l *line) bool { return l.own.text >= 40 }},
	{"a long sentence or more", func(l *line) bool { return l.own.text >= 100 }},
	{"ends a sentence", func(l *line) bool { return l.ends == '.' || l.ends == '?' || l.ends == '!' }},
	{"ends with a colon", func(l *line) bool { return l.ends == ':' }},
	{"trails off", func(l *line) bool { return l.trailsOff }},
	{"one long word", func(l *line) bool { return l.isOneWord && l.own.text > 40 }},
	{"a link", func(l *line) bool { return l.own.isMostlyLinks() }},
	{"holds a link", func(l *line) bool { return l.own.linked > 0 }},
	{"a paragraph", func(l *line) bool { return l.DataAtom == atom.P }},
	{"a list item", func(l *line) bool { return l.isIn("li") }},
	{"a cell or definition", func(l *line) bool { return l.isIn("td, th, dt, dd") }},
	{"a heading", func(l *line) bool { return dom.IsHeading(l.Node) }},
	{"said before", func(l *line) bool { return l.repeated }},

	// Its words.
	{"on the subject", func(l *line) bool { return l.onSubject >= 1 }},
	{"much on the subject", func(l *line) bool { return l.onSubject >= 3 }},
	{"a price", func(l *line) bool { return l.hasPrice }},

	{"past the end", func(l *line) bool { return l.pastEnd }},

	// Its place on the page.
	{"before the headline", func(l *line) bool { return l.distance < 0 }},
	{"far from the headline", func(l *line) bool { return l.distance > 1500 }},
	{"very far from the headline", func(l *line) bool { return l.distance > 5000 }},
	{"after much prose", func(l *line) bool { return l.proseBefore > 1500 }},
	{"after all the prose", func(l *line) bool { return (l.proseBefore+l.own.prose)*100 >= l.page.prose*97 }},
	{"in the core", func(l *line) bool { return l.inCore() }},
	{"in a strong core", func(l *line) bool { return l.inCore() && l.page.share > 0.5 }},
	{"directly in the core", func(l *line) bool { return l.group == l.page.core }},
	{"outside a very strong core", func(l *line) bool { return !l.inCore() && l.page.share > 0.85 }},
	{"after the core", func(l *line) bool { return l.index >= l.page.core.end }},
	{"outside the main landmark", func(l *line) bool { return l.isOutside(mainPart) }},
	{"outside the named body", func(l *line) bool { return l.isOutside(body) }},
	{"in the named body", func(l *line) bool { return l.under&body != 0 }},
	{"in an article", func(l *line) bool { return l.under&article != 0 }},
	{"on a page of little prose", func(l *line) bool { return l.page.prose < 1500 }},
	{"on a page of much prose", func(l *line) bool { return l.page.prose > 6000 }},

	// Its company.
	{"among links", func(l *line) bool { return l.near.total.isMostlyLinks() }},
	{"among prose", func(l *line) bool { return l.near.total.prose*10 > l.near.total.text*7 }},
	{"near the headline", func(l *line) bool { return l.far.holds(l.page.headline) }},
	{"in a series", func(l *line) bool { return l.inSeries }},
	{"in a teaser", func(l *line) bool { return l.inTeaser }},
	{"an item's name", func(l *line) bool { return l.namesItem() }},
	{"in an item with a picture", func(l *line) bool { return l.item != nil && l.item.images > 0 }},
	{"marked up like the core", func(l *line) bool { return l.hasSameMarkup(l.page.sample) }},
	{"in a teaser after much prose", func(l *line) bool { return l.inTeaser && l.proseBefore > 1500 }},
	{"in the longest run of teasers", func(l *line) bool { return l.page.list != nil && l.page.list.holds(l.box) }},
}

// heldSignals yields the number of each signal that holds for the line, which is its row in weights.csv.
func (ln *line) heldSignals(yield func(int) bool) {
	for i := range signals {
		if signals[i].holds(ln) && !yield(i) {
			return
		}
	}
	set := uint64(ln.within) | uint64(ln.cues|ln.topic<<cueCount)<<roleCount
	for set != 0 && yield(len(signals)+bits.TrailingZeros64(set)) {
		set &= set - 1
	}
}
