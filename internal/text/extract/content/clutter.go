package content

import (
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// trimDocument takes the boilerplate out of something that is known to be content.
func trimDocument(document *box) {
	document.sweep(func(b *box) bool {
		b.role &^= b.fromID // here an id is the name of what is documented, such as "share" or "previous()"
		switch {
		case b.code > 0 || b.total.text*2 > document.total.text:
			return false
		case isClutter(b):
			return true
		case b.total.prose > 200 || dom.InSentence(b.Node) || b.is(dom.TableParts) || dom.IsEntry(b.Node):
			return false
		}
		isMenu := b.has(navigation|breadcrumbs|menu) && b.total.isMostlyLinks()
		isTrail := b.has(breadcrumbs) && b.total.linked > 0 && b.total.prose == 0
		return isMenu || isTrail ||
			b.has(sharing|promotion|overlay|footer) && !b.has(card) && dom.IsBlock(b.Node) && b.DataAtom != atom.Section
	})
}

// isClutter reports whether b is something that no reader reads, wherever it stands.
func isClutter(b *box) bool {
	switch {
	case b.code > 0 || b.DataAtom == atom.Math:
		return false
	case b.has(hidden):
		return !isFolded(b)
	case b.DataAtom == atom.Button:
		opensFold := b.opens != nil || b.headings > 0 || dom.OpensSection(b.Parent) || b.total.text >= 20 && b.is("[aria-expanded]")
		return !opensFold && !dom.InSentence(b.Node) && b.total.text < 40
	case b.has(screenReader):
		return b.total.text < 40 && b.total.text > 0 && !dom.IsWithin(b.Node, "table")
	case b.DataAtom == atom.A:
		return b.total.text < 30 && b.is("[href^='#']") && dom.HasAnyPrefix(dom.LowerText(b.Node), "skip to", "back to top")
	}
	return b.DataAtom == atom.Textarea && b.total.text < dom.MinProse
}

// isFolded reports whether a hidden box is one that a click would show.
func isFolded(b *box) bool {
	for level, around := 0, b; around != nil && level < 4; level, around = level+1, around.parent {
		if around.has(faq) {
			return true
		}
	}
	return b.is("[role=tabpanel], [role=region], [aria-labelledby]") ||
		plain.ContainsAny(dom.Attr(b.Node, "class")+dom.Attr(b.Node, "id"), "collaps", "spoiler", "tab", "answer", "toggle")
}
