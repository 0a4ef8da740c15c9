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
	items := dom.Outermost(list, "li")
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
		if first := dom.Find(item, dom.HasText); dom.Is(first, "p, div") && dom.StartsParent(first) {
			item = first
		}
		dom.Prepend(item, dom.TextNode("("+plain.Ordinal(numbers[i], style)+") "))
	}
}

// labelStyles are the names that style sheets and generators have for each value of the type attribute.
var labelStyles = [][]string{
	{"a", "lower-alpha", "lower-latin", "loweralpha"}, {"A", "upper-alpha", "upper-latin", "upperalpha"},
	{"i", "lower-roman", "lowerroman"}, {"I", "upper-roman", "upperroman"},
}

// labelStyle is a list's style, as its type attribute would name it.
func labelStyle(list *html.Node) string {
	for _, names := range labelStyles {
		if dom.Attr(list, "type") == names[0] || plain.ContainsAny(dom.Attr(list, "style")+dom.Attr(list, "class"), names[1:]...) {
			return names[0]
		}
	}
	return "1"
}
