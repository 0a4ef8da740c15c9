package content

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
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
		opensFold := b.headings > 0 || dom.OpensSection(b.Parent) || b.total.text >= 20 && b.is("[aria-expanded]") ||
			isQuestion(b.Node)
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

// unfold shows text that is folded away under the question, term, heading or button before it.
func (b *box) unfold() {
	const folded = hidden | maybeHidden | screenReader
	if !b.has(folded) || b.has(overlay) || !dom.IsBlock(b.Node) || b.total.isMostlyLinks() || b.Parent == nil {
		return
	}
	if b.is(dom.ForScreenReaders) || dom.Has(b.Node, "input") { // a shop's filters fold too
		return
	}
	// A wrapper may lie between them, for the sake of an animation.
	opener := cmp.Or(dom.PreviousElement(b.Node), dom.PreviousElement(b.Parent))
	if opener == nil {
		return
	}
	const toggle = "[aria-expanded]:not([aria-haspopup])"
	b.isAnswer = dom.Is(opener, "dt") || isQuestion(opener)
	if b.isAnswer || dom.Is(opener, toggle+", :haschild("+toggle+")") || dom.IsHeading(opener) && !b.has(hidden|maybeHidden) {
		b.role = b.role&^folded | faq
	}
}

// isQuestion allows for an icon, such as a plus, after the question mark.
func isQuestion(n *html.Node) bool {
	const longest = 300
	if textUpTo(n, longest) >= longest {
		return false
	}
	text := dom.TextOf(n)
	at := strings.LastIndexAny(text, "?？")
	return at > 0 && !dom.HasWord(text[at:])
}
