package clean

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// admonitionKinds are the classes that say what kind of aside a block is.
var admonitionKinds = []string{"note", "tip", "hint", "important", "warning", "caution", "danger", "attention", "info"}

func isAdmonition(n *html.Node) bool {
	if n.DataAtom != atom.Div && n.DataAtom != atom.Aside && n.DataAtom != atom.Section {
		return false
	}
	return dom.HasClass(n, "admonition", "theme-admonition", "admonitionblock", "markdown-alert", "starlight-aside",
		"custom-block", "notecard", "callout", "note", "tip", "warning", "caution", "important") &&
		dom.Find(n, func(c *html.Node) bool { return c.DataAtom == atom.H1 || c.DataAtom == atom.H2 }) == nil
}

// quoteAdmonition makes a quote that begins with the admonition's title, or else its kind.
func quoteAdmonition(n *html.Node) {
	title := dom.Find(n, func(c *html.Node) bool {
		return dom.IsHeading(c) || plain.ContainsAny(dom.Attr(c, "class"), "title", "Heading", "heading")
	})
	if title != nil && strings.HasPrefix(dom.TextOf(n), dom.TextOf(title)) && len(dom.TextOf(title)) < 100 {
		dom.SetText(title, dom.TextOf(title))
		dom.Embolden(title)
		title.Attr = nil
	} else if kind := admonitionKind(n); kind != "" && dom.HasText(n) {
		n.InsertBefore(dom.Element(atom.P, dom.Element(atom.Strong, dom.TextNode(strings.ToUpper(kind[:1])+kind[1:]))), n.FirstChild)
	}
	dom.Rename(n, atom.Div)
	if dom.Find(n, dom.Is(atom.Pre)) == nil { // a margin would get in the way of copying code
		dom.Rename(n, atom.Blockquote)
	}
	n.Attr = []html.Attribute{{Key: "id", Val: dom.Attr(n, "id")}}
}

// admonitionKind is the kind that only a style sheet would show, or "" if the text names one.
func admonitionKind(n *html.Node) string {
	if dom.HasAnyPrefix(strings.ToLower(dom.TextOf(n)), admonitionKinds...) {
		return ""
	}
	for _, kind := range admonitionKinds {
		if dom.HasClass(n, kind, "callout-"+kind, "admonition-"+kind) {
			return kind
		}
	}
	return ""
}
