package clean

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// setNoteApart puts brackets around a note that a tooltip or a margin would show beside its sentence.
func setNoteApart(n *html.Node, class string) {
	if !plain.ContainsAny(class, "note", "Note", "fn") && n.DataAtom != atom.Sup {
		return
	}
	if len(dom.TextOf(n)) <= len("[100]") {
		holder := dom.FindFrom(n, func(c *html.Node) bool { return strings.Contains(noteOf(c), " ") })
		// A note that has a place of its own is read there.
		if holder == nil || dom.Holds(n, "[href]:not([href='#'], [href=''])") {
			return
		}
		dom.SetText(n, dom.OneLine(noteOf(holder)))
	} else if !dom.Is(n, ".sidenote, .marginnote, .footnote, .inline-footnote") || !dom.IsWithin(n, "p, li") || n.PrevSibling == nil {
		return
	}
	dom.Enclose(n, " [Note: ", "]")
	dom.Reset(n, atom.Span)
}

func noteOf(n *html.Node) string {
	return dom.FirstAttr(n, "data-footnote", "data-note", "data-content", "data-tooltip", "title")
}
