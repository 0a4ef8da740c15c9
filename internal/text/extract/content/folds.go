package content

import (
	"cmp"
	"strings"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// concealed are the roles of what its markup hides.
const concealed = hidden | maybeHidden | screenReader

const (
	// toggles say that they show the next block.
	toggles = "dt, summary, [aria-expanded]:not([aria-haspopup])"
	// clickables may do so.
	clickables = toggles + ", button, label, input + *, a[href^='#'], [role=button], [data-toggle], [class*=toggle]"

	shortestOpener = 12 // "Need help?" and "Did you know?" are the site's own
	longestOpener  = 300
	longestAnswer  = 3000
)

// unfold shows those of b's children that are folded away under a question or a toggle.
func (b *box) unfold() {
	var opener *box
	for c := b.first; c != nil; c = c.next {
		switch {
		case c.total.text == 0:
		case opener == nil || !c.isPanelOf(opener):
			opener = c
		default:
			b.open(opener, c)
		}
	}
}

// isPanelOf reports whether b holds text that a click on opener would show.
func (b *box) isPanelOf(opener *box) bool {
	if opener.total.text > longestOpener || b.total.isMostlyLinks() || b.has(overlay|control|comments) || opener.has(concealed) {
		return false
	}
	inner := b
	for !inner.has(concealed) && inner.isWrapper() { // for the sake of an animation
		inner = inner.first
	}
	switch {
	case !inner.has(concealed): // only a style sheet hides it
		isPlainText := b.headings == 0 && b.total.prose > 0 && b.total.text < longestAnswer
		return isPlainText && opener.opens == nil && opener.total.text >= shortestOpener &&
			(opener.headings > 0 && dom.Holds(opener.Node, toggles) || isQuestion(opener) && dom.Holds(opener.Node, clickables))
	case inner.is(dom.ForScreenReaders), b.total.prose == 0 && dom.Has(b.Node, "input"): // a shop's filters fold too
		return false
	}
	isToggle := dom.Holds(opener.Node, toggles) || opener.is("button") && b.total.prose > 0
	isTitle := dom.IsHeading(opener.Node) && inner.has(screenReader)
	return isQuestion(opener) || dom.IsBlock(b.Node) && (isToggle || isTitle)
}

func (b *box) isWrapper() bool { return b.first != nil && b.first.total.text == b.total.text }

// open takes the marks of folding off two of b's children. An accordion's parts are often named as those of a menu.
func (b *box) open(opener, panel *box) {
	marks := concealed
	if panel.total.linked*4 < panel.total.text {
		marks |= navigation | menu
	}
	if opener.total.text+panel.total.text == b.total.text {
		b.role &^= marks & menu
	}
	for part := panel; ; part = part.first {
		part.role &^= marks
		if !part.isWrapper() {
			break
		}
	}
	panel.role |= faq
	panel.isAnswer = panel.total.text < longestAnswer && (opener.is("dt") || isQuestion(opener))
	if !panel.isAnswer && (panel.total.prose == 0 || panel.code > 0) {
		return
	}
	opener.markOpener(panel, marks&^concealed|siteHeader|control)
	if !dom.IsBlock(opener.Node) { // its text is a line of b's
		b.opens = cmp.Or(b.opens, panel)
	}
}

// markOpener says that all of b opens a panel, and takes these roles off it.
func (b *box) markOpener(panel *box, marks role) {
	b.role &^= marks
	b.opens = cmp.Or(b.opens, panel)
	for c := b.first; c != nil; c = c.next {
		c.markOpener(panel, marks)
	}
}

// isQuestion allows for an icon after the question mark, which a font may draw from a word such as expand_more.
func isQuestion(b *box) bool {
	var text strings.Builder
	dom.WriteText(&text, b.Node)
	at := max(strings.LastIndex(text.String(), "?"), strings.LastIndex(text.String(), "？"))
	if at <= 0 {
		return false
	}
	end := dom.OneLine(text.String()[at:])
	return len(end) < len("? keyboard_arrow_down ") && strings.Count(end, " ") <= 1
}
