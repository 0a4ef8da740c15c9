// Package content cuts a cleaned page down to what a reader came for. The first
// of four ways that fits is used: a known forum engine (forum.go), a known
// generator (generators.go), the rules for a simple page (simple.go), or a
// weighing of each line (signals.go and weights.csv).
//
// Some things are kept whatever the weights say:
//
//   - the headline, and code outside comments, footers and dialogs;
//   - the plain text between a page's code blocks;
//   - lists, tables, quotes and headings between two kept paragraphs;
//   - a folded answer, and its question;
//   - the names, links and prices of a listing's items;
//   - all of a very short page but its menus and the like.
package content

import (
	"golang.org/x/net/html"

	"github.com/devinify/devinify/internal/text/extract/dom"
	"github.com/devinify/devinify/internal/text/extract/meta"
)

// Main cuts a cleaned page down to its content. It also reports whether that
// came to nothing, or to so little of the page's text that the choice must be wrong.
func Main(root *html.Node, head *meta.Head) (chosen *html.Node, tooLittle bool) {
	page := measure(root)
	chosen = page.thread(head.Title())
	if chosen == nil {
		chosen = page.document()
	}
	if chosen == nil {
		newFeatures(page, head).keepLikelyContent()
		chosen = root
	}
	kept := textUpTo(chosen, littleText)
	return chosen, kept == 0 && page.root.total.text > 0 || kept < littleText && page.ownProse() > 2*littleText+3*kept
}

// littleText is about a title and a sentence.
const littleText = 200

func textUpTo(root *html.Node, limit int) (length int) {
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			length += dom.Length(n.Data)
		}
		if length >= limit {
			break
		}
	}
	return length
}

// ownProse is the prose outside the parts that are never a page's content.
func (m *measuredPage) ownProse() (prose int) {
	for i := 0; i < len(m.boxes); i++ {
		if b := &m.boxes[i]; b.has(overlay|footer|navigation) && !b.has(mainPart) && b.inner&(mainPart|article) == 0 {
			i = b.end - 1
		} else {
			prose += b.own.prose
		}
	}
	return prose
}

// Trim takes buttons and menus out of a part that is known to be content.
func Trim(part *html.Node) { trimDocument(measure(part).root) }
