package content

import (
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// Losing content is worse than keeping noise, so the bar is lowered; and more so where there is code.
const (
	leniency     = 0.9
	codeLeniency = 0.5
)

// slightText is a length that is cheaper to read whole than to risk cutting.
const slightText = 1000

// nonText are the roles that a plain part of a text does not have.
const nonText = boilerplate | sharing | promotion | breadcrumbs | filters | form | control

// keepLikelyContent removes what is unlikely to be content, short of leaving holes in what is.
func (page *features) keepLikelyContent() {
	page.weigh()
	page.decide()
	for i := len(page.boxes) - 1; i > 0; i-- {
		page.boxes[i].parent.kept += page.boxes[i].kept
	}
	if page.root.kept > 0 {
		page.markCopies()
		page.prune(page.root)
	}
}

// decide marks the lines to keep: those over the bar, and those that it would be wrong to gamble with.
func (page *features) decide() {
	bar := page.threshold() * leniency
	if page.core.code > 0 {
		bar = page.threshold() * codeLeniency
	}
	manualStart, manualEnd := page.manual()
	isSlight := page.root.total.text < 3*slightText && page.plainText() < slightText
	for i := len(page.lines) - 1; i >= 0; i-- {
		ln := &page.lines[i]
		keep := ln.chance > bar && ln.within&(navigation|overlay|footer) == 0
		switch {
		case ln.box == page.headline:
			keep = true
		case ln.DataAtom == atom.Pre:
			keep = keep || ln.within&(comments|footer|overlay) == 0
		case page.simple && ln.isHomeLink():
			keep = false
		case page.simple && ln.belongsOnSimplePage(), isSlight && ln.isPlain():
			keep = true
		case isSlight && ln.within&boilerplate != 0:
			keep = false
		case ln.isPlain() && !keep:
			inManual := manualStart < ln.index && ln.index < manualEnd
			keep = ln.isCoreParagraph() || ln.isListed() || ln.isData() || inManual || ln.inAnswer && !ln.repeated ||
				i+1 < len(page.lines) && ln.introduces(&page.lines[i+1])
		}
		if keep {
			ln.keep()
		}
	}
	if page.simple && page.isOnlyMenu() {
		for i := range page.lines {
			if ln := &page.lines[i]; ln.distance >= 0 && ln.within&(siteHeader|footer|overlay|hidden) == 0 {
				ln.keep()
			}
		}
	}
}

func (ln *line) keep() { ln.kept, ln.keptOwn = ln.own.text, true }

// manual is the stretch of boxes that a text with code runs over. There even a
// few words, such as "Added in 2.1", may be what the reader came for.
func (page *features) manual() (start, end int) {
	if page.core.code == 0 {
		return 0, 0
	}
	start, end = page.core.index, page.core.end
	for i := range page.lines {
		if ln := &page.lines[i]; ln.DataAtom == atom.Pre && ln.isPlain() {
			start, end = min(start, ln.index), max(end, ln.group.end)
		}
	}
	return start, end
}

func (page *features) plainText() (size int) {
	for i := range page.lines {
		if ln := &page.lines[i]; ln.isPlain() {
			size += ln.own.text
		}
	}
	return size
}

func (ln *line) isPlain() bool {
	return ln.within&nonText == 0 && !ln.isOutside(mainPart) && (ln.distance >= 0 || ln.within&siteHeader == 0)
}

// isCoreParagraph reports whether the line is a full paragraph of a story, wherever in the story it stands.
func (ln *line) isCoreParagraph() bool {
	page := ln.page
	isMinor := ln.own.prose < 2*dom.MinProse || ln.within&(caption|byline) != 0 || ln.repeated
	if page.kind != story || isMinor || !ln.isIn("p, li") {
		return false
	}
	return ln.inCore() || ln.hasSameMarkup(page.sample) && (page.sample.firstClass() != "" || !ln.pastEnd)
}

// isListed reports whether the line names or prices one of the things that the page is a list of.
func (ln *line) isListed() bool {
	return ln.page.kind == listing && ln.page.list != nil && ln.page.list.holds(ln.box) &&
		(ln.distance >= 0 || ln.under&mainPart != 0) && (ln.namesItem() && !ln.repeated || ln.hasPrice && ln.item != nil)
}

// isData reports whether the line is a cell in a table of facts that belongs to the page.
func (ln *line) isData() bool {
	return ln.DataAtom == atom.Td && ln.parent.first.next != nil && ln.own.linked == 0 &&
		ln.distance > 0 && !ln.pastEnd && !ln.repeated && ln.topic&(leadsElsewhere|appraises) == 0
}

// introduces reports whether the line is the heading or the toggle of one that is kept.
func (ln *line) introduces(next *line) bool {
	return next.keptOwn && (ln.opens != nil && ln.opens.holds(next.box) || dom.IsHeading(ln.Node) && ln.group.holds(next.box))
}

// prune removes the blocks in b of which nothing is kept, unless they belong with what is.
// Hidden text goes too, unless it is so much of the page's content that a script must be about to show it.
func (page *features) prune(b *box) {
	var lastProse, previous *box
	for c := b.first; c != nil; c = c.next {
		if c.isKeptProse() {
			lastProse = c
		}
	}
	inText := false // between two kept paragraphs
	for c := b.first; c != nil; previous, c = c, c.next {
		inText = inText && c.index < lastProse.index || c.isKeptProse()
		introduced := previous != nil && previous.kept > 0 && (previous.ends == ':' || dom.IsHeading(previous.Node))
		belongs := inText || introduced || c.isMostlyKept()
		switch {
		case c.isCopy, page.isClutter(c) && (c.kept < slightText/2 || c.kept*3 < page.root.kept*2):
			dom.Remove(c.Node)
		case !c.has(nonText) && belongs && c.isTextBlock():
			c.sweep(page.isClutter)
		case c.kept > 0:
			page.prune(c)
		case c.total.text == 0: // a picture or a rule goes with the text around it
			if c.has(nonText|siteHeader|byline) || dom.IsBlock(c.Node) && b.kept*2 < b.total.text {
				dom.Remove(c.Node)
			}
		case dom.IsBlock(c.Node) || c.own.text > 0 || !b.inKeptLine():
			b.InsertBefore(dom.TextNode(" "), c.Node) // or the words on either side would join
			dom.Remove(c.Node)
		}
	}
}

// inKeptLine reports whether the line that b's loose text belongs to is kept.
func (b *box) inKeptLine() bool {
	for b.parent != nil && b.own.text == 0 && !dom.IsBlock(b.Node) {
		b = b.parent
	}
	return b.keptOwn
}

func (b *box) isKeptProse() bool {
	isParagraph := b.DataAtom == atom.P && b.kept > 0 && b.own.prose > 0
	return isParagraph || b.code > 0 && b.kept == b.total.text
}

// isTextBlock reports whether b is one of the things that a writer puts in a text.
func (b *box) isTextBlock() bool {
	switch b.DataAtom {
	case atom.Table:
		return !dom.IsLayoutTable(b.Node)
	case atom.Div: // tables are often wrapped, so that they scroll
		return b.isWrapper() && b.first.is("div, table") && b.first.isTextBlock()
	}
	return b.is("p, ul, ol, dl, blockquote, figure, details, h1, h2, h3, h4, h5, h6")
}

// isMostlyKept reports whether enough of b is kept that the rest would be missed. A table needs all its cells.
func (b *box) isMostlyKept() bool {
	return b.kept*10 > b.total.text*8 || b.DataAtom == atom.Table && b.kept*5 > b.total.text
}
