package markdown

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// maxIndent keeps the size of a deep page's tree in step with the page.
const maxIndent = 40

// ClassTree writes a page as a nested list, for someone about to write a crawler
// for it. Each item is a CSS selector, then the text and URL found there.
// A chain of only children shares an item.
func ClassTree(root *html.Node, urls *dom.Resolver) string {
	tree := treeWriter{urls: urls}
	for _, n := range tree.shown(cmp.Or(dom.Find(root, "body"), root)) {
		tree.item(n, 0)
	}
	return strings.TrimSuffix(tree.String(), "\n")
}

type treeWriter struct {
	strings.Builder
	urls *dom.Resolver
}

// shown is those of n's children that hold text, a link or an image.
func (t *treeWriter) shown(n *html.Node) (nodes []*html.Node) {
	for c := range n.ChildNodes() {
		if !dom.IsUnseen(c) && (dom.HasText(c) || dom.Holds(c, "a, img")) {
			nodes = append(nodes, c)
		}
	}
	return nodes
}

func (t *treeWriter) item(n *html.Node, level int) {
	t.WriteString(strings.Repeat("  ", min(level, maxIndent)) + "- ")
	if n.Type == html.TextNode {
		t.WriteString(dom.TextOf(n) + "\n")
		return
	}
	names := []string{cssName(n)}
	inside := t.shown(n)
	for len(inside) == 1 && inside[0].Type == html.ElementNode && n.DataAtom != atom.A {
		n = inside[0]
		names, inside = append(names, cssName(n)), t.shown(n)
	}
	t.WriteString("`" + strings.Join(names, " > ") + "`")

	var text string
	if n.DataAtom == atom.Pre || !dom.Has(n, isAddressable) {
		text, inside = dom.TextOf(n), nil
	}
	switch {
	case n.DataAtom == atom.Img:
		text = "!" + link(dom.Attr(n, "alt"), dom.ImageSource(n, t.urls))
	case dom.Is(n, "a[href]"):
		text = link(dom.LinkText(n), t.urls.Resolve(dom.Attr(n, "href")))
	}
	t.WriteString(strings.TrimRight(" "+text, " ") + "\n")
	for _, c := range inside {
		t.item(c, level+1)
	}
}

// isAddressable reports whether a crawler might select n.
func isAddressable(n *html.Node) bool {
	return !dom.IsUnseen(n) && (dom.IsBlock(n) || dom.Is(n, "a, img, time") || dom.FirstAttr(n, "class", "id") != "")
}

// cssName is n as a selector, such as div#main.wide.
func cssName(n *html.Node) string {
	name := cssEscape(n.Data)
	if id := dom.Attr(n, "id"); id != "" {
		name += "#" + cssEscape(id)
	}
	classes := strings.Fields(dom.Attr(n, "class"))
	for i, class := range classes {
		classes[i] = "." + cssEscape(class)
	}
	return name + strings.Join(classes, "")
}

func cssEscape(name string) string {
	var escaped strings.Builder
	for i, r := range dom.OneLine(name) {
		switch {
		case r == '`':
			escaped.WriteString(`\60 `)
		case i == 0 && '0' <= r && r <= '9':
			escaped.WriteString(`\3` + string(r) + " ")
		case r == '-' || r == '_' || dom.IsWordRune(r):
			escaped.WriteRune(r)
		default:
			escaped.WriteString(`\` + string(r))
		}
	}
	return escaped.String()
}
