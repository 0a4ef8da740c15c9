package clean

import (
	"cmp"
	"path"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

const tick, cross, emptyBox = "✓", "✗", "☐"

const (
	// icons include fonts that draw a word such as "close" as a picture.
	icons      = "[class*=icon i], [class*=symbol i], [class*=material i]"
	textFields = "input:not([type]), input[type=text], input[type=number], input[type=url]"
)

// nameIcon writes what the icon in a cell, or at the start of a list item, means.
func nameIcon(n *html.Node) {
	if dom.HasText(n) {
		nameLeadingIcon(n)
		return
	}
	if field := dom.Find(n, textFields); dom.Is(field, "[readonly], [disabled]") { // as in a table of settings
		dom.SetText(n, dom.Attr(field, "value"))
		return
	}
	if dom.Holds(n, "li, img[alt]:not([alt='']), button, select") {
		return
	}
	var label string
	if title := dom.Find(n, "title"); title != nil {
		label = dom.Source(title)
	}
	if named := dom.FindFrom(n, "[aria-label], [title]"); named != nil && (named != n || dom.Has(n, "svg, i, span")) {
		label = dom.FirstAttr(named, "aria-label", "title")
	}
	if text := dom.OneLine(cmp.Or(label, meaningIn(n, "*"))); text != "" {
		dom.SetText(cmp.Or(dom.Find(n, "a"), n), text)
	}
}

// nameLeadingIcon keeps the icon before a text, which may mean the opposite without it.
func nameLeadingIcon(parent *html.Node) {
	icon := parent.FirstChild
	if icon.Type == html.TextNode && !dom.HasText(icon) {
		icon = icon.NextSibling
	}
	if !dom.Is(icon, "i, svg, span") || dom.HasText(icon) {
		return
	}
	meaning := meaningIn(icon, "i, svg, use, "+icons)
	if isBullet := meaning == tick && parent.DataAtom == atom.Li; meaning != "" && !isBullet {
		dom.Prepend(parent, dom.TextNode(meaning+" "))
	}
}

// meaningIn reads the icons in n. The innermost name counts, since a wrapper called "check" also holds the crosses.
func meaningIn(n *html.Node, css string) (meaning string) {
	dom.FindFrom(n, func(inner *html.Node) bool {
		if dom.Is(inner, css) {
			meaning = cmp.Or(meaningOfIcon(inner), meaning)
		}
		return inner.DataAtom == atom.Input
	})
	return meaning
}

// meaningOfIcon reads a tick, a cross or an empty box from an element's names.
func meaningOfIcon(n *html.Node) (meaning string) {
	switch {
	case dom.Is(n, "input[checked]"):
		return tick
	case dom.Is(n, "input[type=checkbox], input[type=radio]"):
		return emptyBox
	}
	source := dom.FirstAttr(n, "data-icon", "data-lucide", "icon", "data-testid", "href", "src", "name")
	file, _, _ := strings.Cut(path.Base(source), ".")
	for name := range strings.FieldsSeq(dom.Attr(n, "class") + " " + strings.TrimPrefix(file, "#")) {
		// These words also stand in names such as no-wrap and translate-x-1.
		if plain.ContainsAny("-"+name+" ", "-x ", "-no ", "-x-circle", "-x-lg ", "-x-square", "-x-mark") {
			meaning = cross
		}
		for word := range dom.NameWords(name) {
			switch word {
			case "uncheck", "unchecked", "blank":
				if strings.Contains(strings.ToLower(name), "check") {
					return emptyBox
				}
			case "cross", "xmark", "times", "close", "remove", "cancel", "ban", "unsupported":
				meaning = cross
			case "check", "checkmark", "tick", "yes", "ok":
				meaning = cmp.Or(meaning, tick)
			}
		}
	}
	return meaning
}
