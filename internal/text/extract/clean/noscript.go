package clean

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// minNoscriptText parts a <noscript> that holds the page from one that asks for scripts.
const minNoscriptText = 300

// IsFallbackContent reports whether n is a <noscript> that holds something which the page otherwise lacks.
func IsFallbackContent(n *html.Node) bool {
	if n.DataAtom != atom.Noscript {
		return false
	}
	if text := dom.LowerText(n); text != "" {
		return len(text) >= minNoscriptText && (len(text) > 3*minNoscriptText || !AsksForScripts(text))
	}
	lazy := dom.PreviousElement(n)
	return dom.Is(lazy, "img") && dom.ImageSource(lazy, &dom.Resolver{}) == ""
}

// AsksForScripts reports whether lower-case text tells its reader to turn JavaScript on.
func AsksForScripts(text string) bool {
	return plain.ContainsAny(text, "enable javascript", "javascript enabled", "requires javascript", "javascript is required",
		"javascript is disabled", "javascript must be enabled",
		"turn on javascript", "javascript is not available", "启用 javascript", "启用javascript")
}
