package clean

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

const tick, cross, emptyBox = "✓", "✗", "☐"

// isIcon covers fonts that draw a word such as "close" as a picture.
func isIcon(n *html.Node) bool {
	return plain.ContainsAny(strings.ToLower(dom.Attr(n, "class")), "icon", "symbol", "material")
}

// nameIcon writes what the icon in a cell means.
func nameIcon(cell *html.Node) {
	if dom.HasText(cell) {
		nameLeadingIcon(cell)
		return
	}
	if field := dom.Find(cell, showsValue); field != nil {
		dom.SetText(cell, dom.Attr(field, "value"))
		return
	}
	if dom.Find(cell, hasAltText) != nil || dom.Find(cell, dom.Is(atom.Button, atom.Select)) != nil {
		return
	}
	var label, guess string
	dom.FindFrom(cell, func(n *html.Node) bool {
		if n.DataAtom == atom.Title && n.FirstChild != nil {
			label = n.FirstChild.Data
		} else if n != cell || dom.Find(cell, dom.Is(atom.Svg, atom.I, atom.Span)) != nil {
			label = dom.FirstAttr(n, "aria-label", "title")
		}
		// The innermost name counts: a wrapper called "check" also holds the crosses.
		guess = cmp.Or(meaningOfIcon(n), guess)
		return label != "" || isCheckbox(n)
	})
	if text := dom.OneLine(cmp.Or(label, guess)); text != "" {
		dom.SetText(cmp.Or(dom.Find(cell, dom.Is(atom.A)), cell), text)
	}
}

// nameLeadingIcon keeps the icon before the text of a cell or a list item, which may mean the opposite without it.
func nameLeadingIcon(parent *html.Node) {
	icon := parent.FirstChild
	if icon != nil && icon.Type == html.TextNode && !dom.HasText(icon) {
		icon = icon.NextSibling
	}
	if icon == nil || !dom.Is(atom.I, atom.Svg, atom.Span)(icon) || dom.HasText(icon) {
		return
	}
	var meaning string
	dom.FindFrom(icon, func(n *html.Node) bool {
		if dom.Is(atom.I, atom.Svg)(n) || n.Data == "use" || isIcon(n) {
			meaning = cmp.Or(meaningOfIcon(n), meaning)
		}
		return false
	})
	isBullet := meaning == tick && parent.DataAtom == atom.Li
	if meaning != "" && !isBullet && dom.HasText(parent) {
		parent.InsertBefore(dom.TextNode(meaning+" "), icon)
	}
}

func hasAltText(n *html.Node) bool { return n.DataAtom == atom.Img && dom.Attr(n, "alt") != "" }

// showsValue reports whether n is a field that only displays its value, as a table of settings has them.
func showsValue(n *html.Node) bool {
	isText := n.DataAtom == atom.Input && slices.Contains([]string{"", "text", "number", "url"}, dom.Attr(n, "type"))
	return isText && (dom.HasAttr(n, "readonly") || dom.HasAttr(n, "disabled"))
}

func isCheckbox(n *html.Node) bool {
	return n.DataAtom == atom.Input && (dom.Attr(n, "type") == "checkbox" || dom.Attr(n, "type") == "radio")
}

// meaningOfIcon reads a tick, a cross or an empty box from an element's names.
func meaningOfIcon(n *html.Node) (meaning string) {
	switch {
	case isCheckbox(n) && dom.HasAttr(n, "checked"):
		return tick
	case isCheckbox(n):
		return emptyBox
	}
	source := dom.FirstAttr(n, "data-icon", "data-lucide", "icon", "data-testid", "href", "src", "name")
	file, _, _ := strings.Cut(source[strings.LastIndexByte(source, '/')+1:], ".")
	for name := range strings.FieldsSeq(dom.Attr(n, "class") + " " + strings.TrimPrefix(file, "#")) {
		// These words also stand in names such as no-wrap and translate-x-1.
		dashed := "-" + name + "-"
		isCross := strings.HasSuffix(dashed, "-x-") || strings.HasSuffix(dashed, "-no-")
		if isCross || plain.ContainsAny(dashed, "-x-circle-", "-x-lg-", "-x-square-", "-x-mark-") {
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
