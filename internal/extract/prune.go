package extract

import "golang.org/x/net/html/atom"

// Losing content is worse than keeping noise, so the bar is lowered; and more so where there is code.
var (
	leniency     = 0.9
	codeLeniency = 0.5
)

// slightPage is a length of text that is cheaper to read whole than to risk cutting.
var slightPage = 1000

// neverContent are the roles that no weight of other signals outweighs.
var neverContent = navigation | overlay

// trimmings are the roles that a plain part of a text does not have.
const trimmings = furniture | sharing | promotion | trail | filters | form | control

// keepLikelyContent removes what is unlikely to be content, short of leaving holes in what is.
func (page *outlook) keepLikelyContent() {
	page.weigh()
	bar := page.bar() * leniency
	if page.core.code > 0 {
		bar = page.bar() * codeLeniency
	}
	plain := 0
	for i := range page.lines {
		if ln := &page.lines[i]; ln.within&furniture == 0 {
			plain += ln.own.text
		}
	}
	keptNext := false
	for i := len(page.lines) - 1; i >= 0; i-- {
		ln := &page.lines[i]
		isPlain := ln.within&trimmings == 0 && !ln.isOutside(mainPart)
		keep := ln.chance > bar && ln.within&neverContent == 0
		switch {
		case ln.box == page.headline, plain == 0:
			keep = true
		case ln.DataAtom == atom.Pre:
			keep = keep || ln.within&(comments|footer|overlay) == 0
		case plain < slightPage:
			keep = isPlain || keep && ln.within&furniture == 0
		case isHeading(ln.Node) && keptNext && ln.group.holds(page.lines[i+1].box):
			keep = keep || isPlain
		}
		if keptNext = keep; keep {
			ln.kept = ln.own.text
		}
	}
	for i := len(page.boxes) - 1; i > 0; i-- {
		page.boxes[i].parent.kept += page.boxes[i].kept
	}
	page.prune(page.root)
}

// prune removes the blocks in b of which nothing is kept, unless they belong with what is.
func (page *outlook) prune(b *box) {
	var lastProse, previous *box
	for c := b.first; c != nil; c = c.next {
		if c.isKeptProse() {
			lastProse = c
		}
	}
	inText := false
	for c := b.first; c != nil; previous, c = c, c.next {
		inText = inText && c.index < lastProse.index || c.isKeptProse()
		introduced := previous != nil && previous.kept > 0 && (previous.ends == ':' || isHeading(previous.Node))
		switch {
		case isClutter(c) && c.kept < 200:
			remove(c.Node)
		case c.isTextBlock() && !c.has(trimmings) && (inText || introduced || c.isMostlyKept()):
			c.sweep(isClutter)
		case c.kept > 0:
			page.prune(c)
		case c.total.text == 0: // a picture or a rule goes with the text around it
			if c.has(trimmings|masthead|byline) || isBlock(c.Node) && b.kept*2 < b.total.text {
				remove(c.Node)
			}
		case isBlock(c.Node) || c.own.text > 0 || b.own.text == 0:
			remove(c.Node)
		}
	}
}

func (b *box) isKeptProse() bool {
	return b.DataAtom == atom.P && b.kept > 0 && b.own.prose > 0 || b.code > 0 && b.kept == b.total.text
}

// isTextBlock reports whether b is one of the things that a writer puts in a text.
func (b *box) isTextBlock() bool {
	switch b.DataAtom {
	case atom.P, atom.Ul, atom.Ol, atom.Dl, atom.Blockquote, atom.Figure, atom.Details:
		return true
	case atom.Table:
		return !isLayoutTable(b.Node)
	}
	return isHeading(b.Node)
}

// isMostlyKept reports whether enough of b is kept that the rest would be missed. A table needs all its cells.
func (b *box) isMostlyKept() bool {
	return b.kept*10 > b.total.text*8 || b.DataAtom == atom.Table && b.kept*5 > b.total.text
}
