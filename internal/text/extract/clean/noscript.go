package clean

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// minNoscriptText parts a <noscript> that holds the page from one that asks for scripts.
const minNoscriptText = 300

// IsFallbackContent reports whether a <noscript> holds something that the page otherwise lacks.
func IsFallbackContent(noscript *html.Node) bool {
	if text := dom.TextOf(noscript); text != "" {
		return len(text) >= minNoscriptText && (len(text) > 3*minNoscriptText || !AsksForScripts(strings.ToLower(text)))
	}
	lazy := noscript.PrevSibling
	for lazy != nil && lazy.Type != html.ElementNode {
		lazy = lazy.PrevSibling
	}
	return lazy != nil && lazy.DataAtom == atom.Img && dom.ImageSource(lazy, &dom.Resolver{}) == ""
}

// AsksForScripts reports whether lower-case text tells its reader to turn JavaScript on.
func AsksForScripts(text string) bool {
	return plain.ContainsAny(text, "enable javascript", "javascript enabled", "requires javascript", "javascript is required",
		"javascript is disabled", "javascript must be enabled",
		"turn on javascript", "javascript is not available", "启用 javascript", "启用javascript")
}
