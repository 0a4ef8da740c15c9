package extract

import (
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/plain"
)

// trimDocument takes the furniture out of something that is known to be content.
func trimDocument(document *box) {
	document.sweep(func(b *box) bool {
		b.role &^= b.fromID // here an id is the name of what is documented, such as "share" or "previous()"
		switch {
		case b.code > 0 || b.total.text*2 > document.total.text:
			return false
		case isClutter(b):
			return true
		case b.total.prose > 200 || inSentence(b.Node) || isTablePart(b.Node) || isEntry(b.Node):
			return false
		}
		return b.has(navigation|trail|menu) && b.total.isMostlyLinks() || b.has(trail) && b.total.linked > 0 && b.total.prose == 0 ||
			b.has(sharing|promotion|overlay|footer) && !b.has(card) && isBlock(b.Node) && b.DataAtom != atom.Section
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
		opensFold := b.headings > 0 || isHeading(b.parent.Node) || b.parent.DataAtom == atom.Dt || b.total.text >= 20 && hasAttr(b.Node, "aria-expanded")
		return !opensFold && !inSentence(b.Node) && b.total.text < 40
	case b.has(unspoken):
		return b.total.text < 40 && b.total.text > 0 && closest(b.Node, isTablePart) == nil
	case b.DataAtom == atom.A:
		return b.total.text < 30 && strings.HasPrefix(attr(b.Node, "href"), "#") && hasAnyPrefix(strings.ToLower(textOf(b.Node)), "skip to", "back to top")
	}
	return b.DataAtom == atom.Textarea && b.total.text < minProse
}

// isFolded reports whether a hidden box is one that a click would show.
func isFolded(b *box) bool {
	for level, around := 0, b; around != nil && level < 4; level, around = level+1, around.parent {
		if around.has(faq) {
			return true
		}
	}
	return plain.ContainsAny(attr(b.Node, "role"), "tabpanel", "region") || hasAttr(b.Node, "aria-labelledby") ||
		plain.ContainsAny(attr(b.Node, "class")+attr(b.Node, "id"), "collaps", "spoiler", "tab", "answer", "toggle")
}
