package content

import (
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// weights say how much a signal adds to the log-odds that a line is content,
// on a page of each kind: mixed, story, listing and product.
// TestFit sets them from labelled pages.
type weights [kinds]float64

// signals are the things that may be true of a line.
var signals = []struct {
	name    string
	weights weights
	holds   func(*line) bool
}{
	// Its length and form.
	{"any line", weights{-0.2, -0.3, -0.7, -0.8}, func(*line) bool { return true }},
	{"a word or two", weights{-0.5, -0.6, -0.5, -0.5}, func(l *line) bool { return l.own.text < 15 }},
	{"a phrase or more", weights{+0.2, +0.1, +0.3, +0.5}, func(l *line) bool { return l.own.text >= 40 }},
	{"a long sentence or more", weights{+0.1, +0.1, -0.2, -0.2}, func(l *line) bool { return l.own.text >= 100 }},
	{"ends a sentence", weights{+0.7, +0.9, +0.3, +0.1}, func(l *line) bool { return l.ends == '.' || l.ends == '?' || l.ends == '!' }},
	{"ends with a colon", weights{+0.4, +0.7, +0.5, +0.3}, func(l *line) bool { return l.ends == ':' }},
	{"trails off", weights{-0.5, -0.7, -0.8, -0.6}, func(l *line) bool { return l.trailsOff }},
	{"one long word", weights{-0.9, -0.9, -0.8, -1.3}, func(l *line) bool { return l.isOneWord && l.own.text > 40 }},
	{"a link", weights{-0.4, -0.4, -0.3, -0.1}, func(l *line) bool { return l.own.isMostlyLinks() }},
	{"holds a link", weights{+0.2, -0.2, +0.3, -0.1}, func(l *line) bool { return l.own.linked > 0 }},
	{"a paragraph", weights{+0.6, +0.6, +0.7, +0.4}, func(l *line) bool { return l.DataAtom == atom.P }},
	{"a list item", weights{+1.0, +1.4, +0.5, +0.6}, func(l *line) bool { return l.isIn(atom.Li) }},
	{"a cell or definition", weights{+0.5, +0.0, -0.4, -0.2}, func(l *line) bool { return l.isIn(atom.Td, atom.Th, atom.Dt, atom.Dd) }},
	{"a heading", weights{+0.5, +0.6, +0.7, +0.1}, func(l *line) bool { return dom.IsHeading(l.Node) }},
	{"in italics", weights{-0.1, -0.4, -0.1, -0.2}, func(l *line) bool { return l.isEmphasised() }},
	{"under a picture", weights{+0.0, -0.3, -0.1, -0.2}, func(l *line) bool { return l.own.text < 200 && l.followsImage() }},
	{"said before", weights{-0.6, -0.2, -0.4, -0.8}, func(l *line) bool { return l.repeated }},

	// Its words.
	{"on the subject", weights{+0.2, +0.6, +0.3, +0.5}, func(l *line) bool { return l.onSubject >= 1 }},
	{"much on the subject", weights{+0.5, +0.5, +0.3, +0.3}, func(l *line) bool { return l.onSubject >= 3 }},
	{"the page's summary", weights{+0.4, +0.1, +0.2, +0.1}, func(l *line) bool { return l.summarises }},
	{"a price", weights{-0.2, +0.0, -0.3, -0.4}, func(l *line) bool { return l.hasPrice }},
	{"small print", weights{-0.6, -0.8, -1.0, -0.8}, func(l *line) bool { return l.cues&smallPrint != 0 }},
	{"an invitation", weights{-0.5, -0.7, -0.5, -0.5}, func(l *line) bool { return l.cues&invites != 0 }},
	{"read on", weights{-0.7, -0.8, -0.5, -0.6}, func(l *line) bool { return l.cues&(readOn|buys) != 0 }},
	{"of shipping", weights{-0.1, -0.1, -0.4, -0.3}, func(l *line) bool { return l.cues&ships != 0 }},
	{"of reviews", weights{-0.5, -0.6, -0.3, -0.3}, func(l *line) bool { return l.cues&appraises != 0 }},
	{"a credit", weights{-0.4, -0.6, -0.2, -0.3}, func(l *line) bool { return l.cues&credits != 0 }},
	{"in the first person", weights{+0.1, -0.7, -0.1, -0.4}, func(l *line) bool { return l.cues&speaksOfSelf != 0 }},

	// Its heading.
	{"under other reading", weights{-0.7, -0.3, -0.2, -0.6}, func(l *line) bool { return l.topic&leadsElsewhere != 0 }},
	{"under an invitation", weights{-1.3, -1.0, -1.1, -1.0}, func(l *line) bool { return l.topic&invites != 0 }},
	{"under reviews", weights{+0.0, +0.0, -0.4, -0.2}, func(l *line) bool { return l.topic&appraises != 0 }},
	{"under a description", weights{+0.8, +0.6, +0.6, +0.9}, func(l *line) bool { return l.topic&describes != 0 }},
	{"under questions", weights{+0.1, +0.0, -0.6, +0.3}, func(l *line) bool { return l.topic&questions != 0 }},
	{"past the end", weights{-0.7, -0.4, -0.5, -0.4}, func(l *line) bool { return l.pastEnd }},

	// Its place on the page.
	{"before the headline", weights{-1.5, -1.5, -1.2, -1.5}, func(l *line) bool { return l.distance < 0 }},
	{"far from the headline", weights{+0.0, +0.2, -0.1, -0.3}, func(l *line) bool { return l.distance > 1500 }},
	{"very far from the headline", weights{+0.1, -0.7, +0.2, -0.2}, func(l *line) bool { return l.distance > 5000 }},
	{"after much prose", weights{-0.1, -0.1, -0.3, -0.5}, func(l *line) bool { return l.proseBefore > 1500 }},
	{"after all the prose", weights{+0.0, -0.6, -0.2, -0.5}, func(l *line) bool { return (l.proseBefore+l.own.prose)*100 >= l.page.prose*97 }},
	{"in the core", weights{-0.3, +0.4, +0.3, +0.1}, func(l *line) bool { return l.inCore() }},
	{"in a strong core", weights{+0.7, +1.1, +0.8, +0.7}, func(l *line) bool { return l.inCore() && l.page.share > 0.5 }},
	{"directly in the core", weights{+0.0, +0.4, -0.1, -0.2}, func(l *line) bool { return l.group == l.page.core }},
	{"outside a very strong core", weights{-0.4, +0.0, +0.0, +0.6}, func(l *line) bool { return !l.inCore() && l.page.share > 0.85 }},
	{"after the core", weights{-0.8, -1.0, +0.1, -0.6}, func(l *line) bool { return l.index >= l.page.core.end }},
	{"outside the main landmark", weights{-1.6, -1.3, -1.2, -1.6}, func(l *line) bool { return l.isOutside(mainPart) }},
	{"outside the named body", weights{-0.7, -0.9, -0.7, -1.1}, func(l *line) bool { return l.isOutside(body) }},
	{"in the named body", weights{+0.8, -0.2, -0.4, +0.4}, func(l *line) bool { return l.under&body != 0 }},
	{"in an article", weights{+0.5, +0.0, +0.1, -0.2}, func(l *line) bool { return l.under&article != 0 }},
	{"on a page of little prose", weights{+0.1, +0.1, +0.3, +0.0}, func(l *line) bool { return l.page.prose < 1500 }},
	{"on a page of much prose", weights{-0.4, -0.3, +0.1, -0.9}, func(l *line) bool { return l.page.prose > 6000 }},

	// Its company.
	{"among links", weights{+0.2, -0.1, +0.0, +0.2}, func(l *line) bool { return l.near.total.isMostlyLinks() }},
	{"among prose", weights{-0.1, +0.3, -0.1, -0.1}, func(l *line) bool { return l.near.total.prose*10 > l.near.total.text*7 }},
	{"near the headline", weights{+0.2, -0.3, -0.2, +0.1}, func(l *line) bool { return l.far.holds(l.page.headline) }},
	{"in a series", weights{+0.4, -0.1, +0.5, +0.8}, func(l *line) bool { return l.inSeries }},
	{"in a teaser", weights{-0.6, -0.1, -0.1, -0.7}, func(l *line) bool { return l.inTeaser }},
	{"an item's name", weights{+0.3, +0.6, +0.1, +0.5}, func(l *line) bool { return l.namesItem() }},
	{"in an item with a picture", weights{-0.4, -0.7, -0.2, -0.2}, func(l *line) bool { return l.item != nil && l.item.images > 0 }},
	{"dressed like the core", weights{+0.2, +0.2, +0.8, +0.4}, func(l *line) bool { return l.hasSameMarkup(l.page.sample) }},
	{"in a teaser after much prose", weights{-0.3, -0.1, -0.3, -0.4}, func(l *line) bool { return l.inTeaser && l.proseBefore > 1500 }},
	{"in the longest run of teasers", weights{+0.6, +0.2, +0.2, +0.4}, func(l *line) bool { return l.page.list != nil && l.page.list.holds(l.box) }},
}

// surroundings are the signals that a line lies within an element of some role.
var surroundings = []struct {
	name    string
	weights weights
	role    role
}{
	{"within navigation", weights{-1.0, -0.7, -1.7, -1.0}, navigation},
	{"within menu", weights{-0.6, -1.0, -0.2, -0.6}, menu},
	{"within masthead", weights{-0.3, -0.4, -0.3, -0.3}, siteHeader},
	{"within footer", weights{-2.0, -1.8, -2.3, -1.9}, footer},
	{"within aside", weights{-0.6, -0.7, -0.9, -0.3}, aside},
	{"within sidebar", weights{+0.5, +0.5, +0.1, +0.5}, sidebar},
	{"within widget", weights{-0.1, +0.2, -0.7, -0.2}, widget},
	{"within overlay", weights{-2.2, -2.5, -2.2, -2.1}, overlay},
	{"within comments", weights{-0.5, -0.9, -0.9, -0.8}, comments},
	{"within related", weights{-1.0, -1.2, -0.5, -0.9}, related},
	{"within sharing", weights{+0.0, -0.3, -0.7, -0.2}, sharing},
	{"within promotion", weights{-0.7, -0.5, -0.3, -0.3}, promotion},
	{"within signup", weights{-0.7, -0.9, -0.9, -0.7}, signup},
	{"within byline", weights{-0.5, -0.7, -0.5, -0.4}, byline},
	{"within trail", weights{-0.4, -0.4, -0.4, -0.3}, breadcrumbs},
	{"within filters", weights{-0.8, -0.7, -1.0, -0.8}, filters},
	{"within reviews", weights{-0.2, +0.0, -0.5, -0.8}, reviews},
	{"within caption", weights{-0.4, -1.3, -0.8, -0.7}, caption},
	{"within control", weights{-1.0, -1.2, -1.7, -1.0}, control},
	{"within form", weights{-0.7, -0.8, -1.1, -0.4}, form},
	{"within hidden", weights{-1.0, -1.2, -0.4, -0.7}, hidden},
	{"within unspoken", weights{-0.8, -0.1, -0.3, -0.4}, screenReader},
	{"within veiled", weights{-0.2, +0.3, -0.5, -0.2}, maybeHidden},
	{"within carousel", weights{-0.2, -0.1, -0.3, -0.2}, carousel},
	{"within card", weights{+1.0, +0.3, +0.2, +0.9}, card},
	{"within faq", weights{+0.5, +0.3, +0.4, +0.6}, faq},
	{"within hero", weights{-0.1, +0.0, +0.1, +0.0}, hero},
	{"within article", weights{-0.4, -0.1, -0.4, -0.3}, article},
	{"within content", weights{-0.5, -0.8, +0.0, -0.2}, content},
}

// neighbourWeights turn a line's own log-odds, and the chances of the lines around it, into its final log-odds.
var neighbourWeights = neighbourhood{-0.73, 0.88, 0.44, 0.06, 0.32, 0.32, 0.33}
