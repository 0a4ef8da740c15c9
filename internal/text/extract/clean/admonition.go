package clean

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

const admonitions = ".admonition, .theme-admonition, .admonitionblock, .markdown-alert, .starlight-aside, " +
	".custom-block, .notecard, .callout, .note, .tip, .warning, .caution, .important"

// admonitionKinds are the classes that say what kind of aside a block is.
var admonitionKinds = []string{"note", "tip", "hint", "important", "warning", "caution", "danger", "attention", "info"}

// quoteAdmonition makes a quote that begins with the admonition's title, or else the kind that a style sheet would show.
func quoteAdmonition(n *html.Node) {
	title := dom.Find(n, "h3, h4, h5, h6, [class*=title], [class*=eading]")
	text := dom.LowerText(n)
	kind := slices.IndexFunc(admonitionKinds, func(kind string) bool {
		return dom.Is(n, fmt.Sprintf(".%s, .callout-%[1]s, .admonition-%[1]s", kind))
	})
	if title != nil && strings.HasPrefix(text, dom.LowerText(title)) && len(dom.TextOf(title)) < 100 {
		dom.SetText(title, dom.TextOf(title))
		dom.Embolden(title)
		title.Attr = nil
	} else if kind >= 0 && text != "" && !dom.HasAnyPrefix(text, admonitionKinds...) {
		name := admonitionKinds[kind]
		dom.Prepend(n, dom.Label(strings.ToUpper(name[:1])+name[1:]))
	}
	dom.Reset(n, atom.Blockquote)
	if dom.Has(n, "pre") { // a margin would get in the way of copying code
		dom.Rename(n, atom.Div)
	}
}
