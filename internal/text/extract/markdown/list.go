package markdown

import (
	"strconv"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// labelItems writes out the labels of a list that does not count 1, 2, 3, since the text may refer to them.
func labelItems(list *html.Node) {
	style := labelStyle(list)
	items := dom.Outermost(list, dom.Is(atom.Li))
	step, start := 1, 1
	if dom.HasAttr(list, "reversed") {
		step, start = -1, len(items)
	}
	if given, err := strconv.Atoi(dom.Attr(list, "start")); err == nil {
		start = given
	}
	numbers := make([]int, len(items))
	isPlain := style == "1"
	for i, next := 0, start; i < len(items); i++ {
		if given, err := strconv.Atoi(dom.Attr(items[i], "value")); err == nil {
			next = given
		}
		numbers[i], next = next, next+step
		isPlain = isPlain && numbers[i] == numbers[0]+i
	}
	if isPlain {
		if len(items) > 0 {
			dom.SetAttr(list, "start", strconv.Itoa(numbers[0]))
		}
		return
	}
	dom.Rename(list, atom.Ul)
	for i, item := range items {
		if first := dom.Find(item, dom.HasText); first != nil && first.Parent == item && dom.Is(atom.P, atom.Div)(first) && dom.StartsParent(first) {
			item = first
		}
		item.InsertBefore(dom.TextNode("("+plain.Ordinal(numbers[i], style)+") "), item.FirstChild)
	}
}

// labelStyle is a list's style, as its type attribute would name it.
func labelStyle(list *html.Node) string {
	styled := dom.Attr(list, "style") + dom.Attr(list, "class")
	switch kind := dom.Attr(list, "type"); {
	case plain.ContainsAny(styled, "lower-alpha", "lower-latin", "loweralpha"):
		return "a"
	case plain.ContainsAny(styled, "upper-alpha", "upper-latin", "upperalpha"):
		return "A"
	case plain.ContainsAny(styled, "lower-roman", "lowerroman"):
		return "i"
	case plain.ContainsAny(styled, "upper-roman", "upperroman"):
		return "I"
	case kind == "a", kind == "A", kind == "i", kind == "I":
		return kind
	}
	return "1"
}
