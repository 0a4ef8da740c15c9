package content

import (
	"hash/maphash"
	"strings"

	"github.com/devinify/devinify/internal/text/extract/dom"
	"github.com/devinify/devinify/internal/text/extract/meta"
)

// boilerplate is what surrounds content on most sites.
const boilerplate = navigation | menu | footer | aside | sidebar | overlay | comments | related | signup | hidden

// line is a block's own text, with what is known about it and where it stands.
type line struct {
	*box
	setting
	wording
	page *features

	topic       cue  // of the heading that it stands under
	pastEnd     bool // a heading such as "Related posts" has followed the main text
	repeated    bool
	hash        uint64 // of its text
	proseBefore int
	distance    int // how much text lies between the headline and it; negative before the headline

	group, near, far *box // the boxes around it that hold more than it, a paragraph's worth, and a screen's worth
	chance           float64
}

// setting is what the boxes around a line say of it.
type setting struct {
	under    role // the roles of them all
	within   role // the same, without those that wrap most of the page and so say little
	inSeries bool
	inTeaser bool
	inAnswer bool
	item     *box // of the innermost series
}

// counts reports whether the line may be taken as evidence of where the content is.
func (ln *line) counts() bool { return ln.within&boilerplate == 0 && !ln.repeated }

// lineReader walks a page and fills in its lines.
type lineReader struct {
	page  *features
	words wordReader
	idle  role // those that mean nothing on this page

	seed     maphash.Seed
	seen     map[uint64]bool
	text     []byte
	distance int
	pastEnd  bool
	topic    struct { // the last heading with a cue, while its section lasts
		cue   cue
		level int
		scope *box
	}
}

func newLineReader(page *features, h *meta.Head) *lineReader {
	subject := h.Title()
	if page.headline != nil {
		subject = dom.TextOf(page.headline.Node)
	}
	r := &lineReader{page: page, seed: maphash.MakeSeed(), seen: map[uint64]bool{}}
	if page.isThread(h) {
		r.idle = comments
	}
	r.words = newWordReader(subject)
	if page.headline != nil {
		r.distance = -1
	}
	return r
}

func (r *lineReader) visit(b *box, at setting) {
	page := r.page
	b.role &^= r.idle
	if b.has(hidden) && isFolded(b) {
		b.role &^= hidden | screenReader
	}
	if at.under&article != 0 && at.inSeries {
		b.role &^= siteHeader
	}
	at.under |= b.role
	at.inAnswer = at.inAnswer || b.isAnswer
	if !r.wrapsPage(b, at) {
		at.within |= b.role
	}
	if b.has(mainPart) && b.total.text > 200 {
		page.declared |= mainPart
	}
	if b.has(body) && b.total.prose*4 > page.root.total.prose {
		page.declared |= body
	}
	series, teasers := b.isSeries()
	if series {
		at.inSeries, at.inTeaser = true, teasers
		if teasers && at.within&(boilerplate|filters|reviews) == 0 && (page.list == nil || b.total.text > page.list.total.text) {
			page.list = b
		}
	}
	if b == page.headline {
		r.distance = 0
	}
	if b.own.text > 0 {
		r.read(b, at)
	}
	for c := b.first; c != nil; c = c.next {
		if c.total.text > 0 {
			if series {
				at.item = c
			}
			r.visit(c, at)
		}
	}
}

// wrapsPage reports whether b holds so much that a name such as "with-sidebar" cannot describe it.
func (r *lineReader) wrapsPage(b *box, at setting) bool {
	all := r.page.root.total
	switch {
	case b.inner&mainPart != 0 && !b.has(hidden) && b.total.text > 200:
		return true
	case b.holds(r.page.headline):
		return b.total.prose*4 > all.prose || b.total.text*2 > all.text
	case b.has(comments) && r.page.prose > 500:
		return false
	case (at.under|b.inner)&article != 0:
		return b.total.prose*2 > all.prose
	case b.has(overlay|footer|navigation) && r.page.headline != nil && b.total.text*10 < all.text*7:
		return false
	}
	return b.total.prose*10 > all.prose*6 && b.total.text*4 > all.text
}

func (r *lineReader) read(b *box, at setting) {
	page := r.page
	r.text = b.appendOwnText(r.text[:0])
	hash := maphash.Bytes(r.seed, r.text)
	ln := line{
		box: b, setting: at, page: page, wording: r.words.read(r.text),
		repeated: r.seen[hash], hash: hash, proseBefore: page.prose, distance: r.distance,
		group: b.around(b.total.text + 1), near: b.around(400), far: b.around(2000),
	}
	if dom.IsHeading(b.Node) && b != page.headline {
		r.readHeading(&ln)
	}
	ln.pastEnd = r.pastEnd
	if r.topic.scope != nil && r.topic.scope.holds(b) {
		ln.topic = r.topic.cue
	}
	if ln.counts() {
		r.seen[hash] = true
		page.prose += b.own.prose
		if r.distance >= 0 {
			r.distance += b.own.text
		}
	}
	page.lines = append(page.lines, ln)
}

func (r *lineReader) readHeading(ln *line) {
	level := dom.HeadingLevel(ln.Node)
	if level <= r.topic.level && !ln.own.isMostlyLinks() {
		r.topic.scope = nil
	}
	if cues := ln.cues & (leadsElsewhere | invites | appraises | describes | questions); cues != 0 && ln.own.text < 40 {
		r.topic.cue, r.topic.level, r.topic.scope = cues, level, ln.around(ln.total.text+40)
		r.pastEnd = r.pastEnd || cues&(leadsElsewhere|invites) != 0 && r.page.prose > 1500 && ln.within&boilerplate == 0
	}
}

// around is the smallest box around b, or b itself, that holds this much text.
func (b *box) around(text int) *box {
	for b.parent != nil && b.total.text < text {
		b = b.parent
	}
	return b
}

// appendOwnText appends the text that is in b and in no line further in.
func (b *box) appendOwnText(text []byte) []byte {
	child := b.first
	for n := b.FirstChild; n != nil; n = n.NextSibling {
		if child == nil || n != child.Node {
			text = append(append(text, strings.TrimSpace(n.Data)...), ' ')
			continue
		}
		if child.own.text == 0 && !dom.IsBlock(n) {
			text = child.appendOwnText(text)
		}
		child = child.next
	}
	return text
}

// isIn reports whether the line is one of these elements, or a paragraph directly inside one.
func (ln *line) isIn(css string) bool { return ln.is(css) || ln.parent.is(css) }

func (ln *line) inCore() bool { return ln.page.core.holds(ln.box) }

// isOutside reports whether the page marks its text with a role, and the line is not in it.
func (ln *line) isOutside(r role) bool { return ln.page.declared&r != 0 && ln.under&r == 0 }

// namesItem reports whether the line is the heading or the link of an item in a series.
func (ln *line) namesItem() bool {
	return ln.item != nil && (dom.IsHeading(ln.Node) || ln.own.isMostlyLinks() && ln.item.headings == 0 && ln.own.text > 12 && ln.cues&readOn == 0)
}

// hasSameMarkup reports whether two lines have the same markup, as the paragraphs of one text do.
func (ln *line) hasSameMarkup(other *box) bool {
	if other == nil || ln.parent == nil || other.parent == nil || ln.Data != other.Data {
		return false
	}
	own, around := ln.firstClass(), ln.parent.firstClass()
	return own+around != "" && own == other.firstClass() && around == other.parent.firstClass()
}
