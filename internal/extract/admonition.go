package extract

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/plain"
)

// admonitionKinds are the classes that say what kind of aside a block is.
var admonitionKinds = []string{"note", "tip", "hint", "important", "warning", "caution", "danger", "attention", "info"}

func isAdmonition(n *html.Node) bool {
	if n.DataAtom != atom.Div && n.DataAtom != atom.Aside && n.DataAtom != atom.Section {
		return false
	}
	return hasClass(n, "admonition", "theme-admonition", "admonitionblock", "markdown-alert", "starlight-aside",
		"custom-block", "notecard", "callout", "note", "tip", "warning", "caution", "important") &&
		find(n, func(c *html.Node) bool { return c.DataAtom == atom.H1 || c.DataAtom == atom.H2 }) == nil
}

// quoteAdmonition makes a quote that begins with the admonition's title, or else its kind.
func quoteAdmonition(n *html.Node) {
	title := find(n, func(c *html.Node) bool {
		return isHeading(c) || plain.ContainsAny(attr(c, "class"), "title", "Heading", "heading")
	})
	if title != nil && strings.HasPrefix(textOf(n), textOf(title)) && len(textOf(title)) < 100 {
		setText(title, textOf(title))
		embolden(title)
		title.Attr = nil
	} else if kind := admonitionKind(n); kind != "" && hasText(n) {
		n.InsertBefore(element(atom.P, element(atom.Strong, textNode(strings.ToUpper(kind[:1])+kind[1:]))), n.FirstChild)
	}
	rename(n, atom.Div)
	if find(n, is(atom.Pre)) == nil { // a margin would get in the way of copying code
		rename(n, atom.Blockquote)
	}
	n.Attr = []html.Attribute{{Key: "id", Val: attr(n, "id")}}
}

// admonitionKind is the kind that only a style sheet would show, or "" if the text names one.
func admonitionKind(n *html.Node) string {
	if hasAnyPrefix(strings.ToLower(textOf(n)), admonitionKinds...) {
		return ""
	}
	for _, kind := range admonitionKinds {
		if hasClass(n, kind, "callout-"+kind, "admonition-"+kind) {
			return kind
		}
	}
	return ""
}
