package extract

import (
	"math"

	"golang.org/x/net/html/atom"
)

// line is a block's own text, with what is known about where it stands.
type line struct {
	*box
	page     *outlook
	within   role // the roles of the boxes around it, but not of those that wrap most of the page
	under    role // the roles of all the boxes around it
	text     string
	repeated bool
}

// outlook is what is known about the page as a whole.
type outlook struct {
	*layout
	headline *box
	core     *box    // the box whose paragraphs hold the most prose
	share    float64 // the core's part of all the prose outside furniture
	hasMain  bool
	hasBody  bool
	prose    int
}

const furniture = navigation | menu | footer | aside | sidebar | overlay | comments | related | signup | hidden

func (l *layout) headline() *box {
	var first *box
	for i := range l.boxes {
		b := &l.boxes[i]
		if b.DataAtom != atom.H1 || b.total.text == 0 {
			continue
		}
		inMenu := false
		for a := b; a != nil; a = a.parent {
			inMenu = inMenu || a.has(navigation|overlay|footer|hidden) && a.total.text*2 < l.root.total.text
		}
		if !inMenu && !b.total.isMostlyLinks() {
			return b
		}
		if first == nil && !inMenu {
			first = b
		}
	}
	return first
}

func (l *layout) lines() []line {
	page := &outlook{layout: l, headline: l.headline()}
	var lines []line
	seen := map[string]bool{}
	gathered := make([]float64, len(l.boxes))
	var visit func(b *box, within, under role)
	visit = func(b *box, within, under role) {
		under |= b.role
		wraps := b.total.prose*10 > l.root.total.prose*6 || b.holds(page.headline) && b.total.prose*4 > l.root.total.prose
		if b.has(comments) && !b.holds(page.headline) && page.prose > 500 {
			wraps = false
		}
		if !wraps {
			within |= b.role
		}
		if b.has(mainPart) && b.total.text > 200 {
			page.hasMain = true
		}
		if b.has(body) && b.total.prose*4 > l.root.total.prose {
			page.hasBody = true
		}
		if b.own.text > 0 {
			ln := line{box: b, page: page, within: within, under: under}
			ln.text = ownText(b)
			ln.repeated = seen[ln.text]
			if within&furniture == 0 {
				seen[ln.text] = true
				if !ln.repeated {
					page.prose += b.own.prose
					for a, part := b, 1.0; a != nil && part > 0.2; a = a.parent {
						gathered[a.index] += part * float64(b.own.prose)
						if a != b && a.parent != nil && a.parent.total.text > a.total.text {
							part *= 0.6
						}
					}
				}
			}
			lines = append(lines, ln)
		}
		for c := b.first; c != nil; c = c.next {
			visit(c, within, under)
		}
	}
	visit(l.root, 0, 0)
	page.core = l.root
	for i := range l.boxes {
		if gathered[i] >= gathered[page.core.index] {
			page.core = &l.boxes[i]
		}
	}
	inCore := 0
	for _, ln := range lines {
		if page.core.holds(ln.box) && ln.within&furniture == 0 && !ln.repeated {
			inCore += ln.own.prose
		}
	}
	page.share = float64(inCore) / float64(page.prose+1)
	return lines
}

func ownText(b *box) string {
	if b.own.text == b.total.text {
		return textOf(b.Node)
	}
	s := ""
	for c := b.FirstChild; c != nil; c = c.NextSibling {
		if findFrom(c, isBlock) == nil {
			s += textOf(c) + " "
		}
	}
	return s
}

func (ln *line) chance() float64 {
	odds := 1.0
	if ln.within&(furniture|masthead|sharing|trail|byline) != 0 {
		odds -= 3
	}
	if !ln.page.core.holds(ln.box) {
		odds -= 2 * ln.page.share
	}
	return 1 / (1 + math.Exp(-odds))
}

func (l *layout) keepLikelyContent() {
	for _, ln := range l.lines() {
		worth := ln.chance() * float64(ln.own.text)
		for b := ln.box; b != nil; b = b.parent {
			b.worth += worth
		}
	}
	l.root.sweep(func(b *box) bool { return isBlock(b.Node) && b.worth < 0.35*float64(b.total.text) && b.worth < 100 })
}
