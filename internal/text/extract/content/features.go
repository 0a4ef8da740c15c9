package content

import (
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
	"github.com/devinify/devinify/internal/text/extract/meta"
)

// kind is the sort of page, which decides how much each signal counts.
type kind int

const (
	mixed   kind = iota // sections of several sorts, as on a home page or a thread
	story               // one long text
	listing             // a run of teasers or links
	product             // one thing for sale
	kinds
)

// features is what is known about a page as a whole, against which each line is judged.
type features struct {
	*measuredPage
	kind   kind
	simple bool
	lines  []line

	headline *box
	core     *box    // the box whose paragraphs hold the most prose
	sample   *box    // the core's longest paragraph
	list     *box    // the longest run of teasers
	prose    int     // outside boilerplate, not counting repeats
	share    float64 // the core's part of that prose
	declared role    // which of mainPart and body the page uses for much of its text
}

func newFeatures(m *measuredPage, h *meta.Head) *features {
	page := &features{measuredPage: m, simple: m.isSimple(), headline: m.headline(h.Title())}
	page.lines = make([]line, 0, m.lineCount)
	newLineReader(page, h).visit(m.root, setting{})
	page.findCore()

	var inCore, teased int
	for i := range page.lines {
		if ln := &page.lines[i]; ln.counts() && page.core.holds(ln.box) {
			inCore += ln.own.prose
			if ln.code == 0 && (page.sample == nil || ln.own.prose > page.sample.own.prose) {
				page.sample = ln.box
			}
		} else if ln.counts() && ln.inTeaser {
			teased += ln.own.text
		}
	}
	page.share = float64(inCore) / float64(page.prose+1)
	hasGallery := page.list != nil && page.list.images > 8 && page.list.end <= page.core.index
	switch {
	case h.IsProduct():
		page.kind = product
	case teased > inCore || page.prose < 800 || hasGallery && teased*4 > inCore:
		page.kind = listing
	case page.share > 0.6 && inCore > 1500:
		page.kind = story
	}
	return page
}

// findCore credits each paragraph's prose to the boxes around it, less at each step outward.
func (page *features) findCore() {
	credit := make([]float64, len(page.boxes))
	for i := range page.lines {
		ln := &page.lines[i]
		if !ln.counts() || ln.own.prose == 0 {
			continue
		}
		for b, part := ln.box, 1.0; b != nil && part > 0.2; b = b.parent {
			credit[b.index] += part * float64(ln.own.prose)
			if b != ln.box && b.parent != nil && b.parent.total.text > b.total.text {
				part *= 0.6
			}
		}
	}
	page.core = page.root
	for i := range page.boxes {
		if credit[i] > 0 && credit[i] >= credit[page.core.index] {
			page.core = &page.boxes[i]
		}
	}
}

// headline is the heading that names the page, or nil.
func (m *measuredPage) headline(title string) (best *box) {
	title = strings.ToLower(title)
	bestRank := 0
	for i := 0; i < len(m.boxes); i++ {
		b := &m.boxes[i]
		if b.has(navigation|overlay|footer|hidden) && b.total.text*2 < m.root.total.text {
			i = b.end - 1
			continue
		}
		if b.DataAtom != atom.H1 && b.DataAtom != atom.H2 || b.total.text == 0 {
			continue
		}
		rank := 0
		if b.DataAtom == atom.H1 {
			rank += 2
		}
		if text := dom.LowerText(b.Node); len(text)*3 > len(title) && strings.Contains(title, text) {
			rank += 3
		}
		if rank > 0 && !b.total.isMostlyLinks() {
			rank++
		}
		if rank > bestRank {
			best, bestRank = b, rank
		}
	}
	return best
}

// isThread reports whether the page is a discussion, whose comments are therefore its content.
func (page *features) isThread(h *meta.Head) bool {
	if h.Declares("DiscussionForumPosting") || h.Declares("QAPage") || page.names["timeline-comment"] {
		return true
	}
	if page.simple && (page.names["thread"] || page.names["replies"] || page.isMostlyComments()) {
		return true
	}
	mentions := 0
	for name := range page.names {
		if plain.ContainsAny(name, "orum", "hread", "opic", "iscussion") && !plain.ContainsAny(name, "omment", "disqus", "opics", "hreads", "thread-alt", "thread-odd", "thread-even") {
			mentions++
		}
	}
	return mentions >= 4
}

// isMostlyComments reports whether the comments outweigh what they answer, or bring code to it.
func (m *measuredPage) isMostlyComments() bool {
	var said, rest int
	for i := 0; i < len(m.boxes); i++ {
		switch b := &m.boxes[i]; {
		case b.has(comments) && b.code > 0:
			return true
		case b.has(comments):
			said, i = said+b.total.text, b.end-1
		case b.has(navigation | footer):
			i = b.end - 1
		default:
			rest += b.own.text
		}
	}
	return said > rest
}

// isSeries reports whether b is mostly a run of like items, and whether those are teasers: short, with a link.
func (b *box) isSeries() (series, teasers bool) {
	var items, alike, linked int
	var previous *box
	for c := b.first; c != nil; c = c.next {
		if c.total.text == 0 {
			continue
		}
		items++
		hasParts := c.end-c.index > 3 && c.own.text*2 < c.total.text
		isLikePrevious := previous != nil && c.DataAtom != atom.Tr && c.Data == previous.Data && c.firstClass() == previous.firstClass()
		if hasParts && isLikePrevious {
			alike++
			if c.total.linked > 0 && c.total.text < 600 {
				linked++
			}
		}
		previous = c
	}
	series = alike >= 2 && alike*2 >= items
	return series, series && linked*4 >= alike*3
}

// firstClass leaves out a serial number, as in "post-331".
func (b *box) firstClass() string {
	class, _, _ := strings.Cut(dom.Attr(b.Node, "class"), " ")
	return strings.TrimRight(class, "0123456789")
}
