package extract

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxIndent keeps the size of a deep page's tree in step with the page.
const maxIndent = 40

// classTree writes a page as a nested list, for someone about to write a crawler
// for it. Each item is a CSS selector, then the text and address found there.
// A chain of only children shares an item.
func classTree(root *html.Node, urls *resolver) string {
	tree := treeWriter{urls: urls}
	for _, n := range tree.shown(cmp.Or(find(root, is(atom.Body)), root)) {
		tree.item(n, 0)
	}
	return strings.TrimSuffix(tree.String(), "\n")
}

type treeWriter struct {
	strings.Builder
	urls *resolver
}

// shown is those of n's children that hold text, a link or an image.
func (t *treeWriter) shown(n *html.Node) (nodes []*html.Node) {
	for c := range n.ChildNodes() {
		if !isUnseen(c) && (hasText(c) || findFrom(c, is(atom.A, atom.Img)) != nil) {
			nodes = append(nodes, c)
		}
	}
	return nodes
}

func (t *treeWriter) item(n *html.Node, level int) {
	t.WriteString(strings.Repeat("  ", min(level, maxIndent)) + "- ")
	if n.Type == html.TextNode {
		t.WriteString(textOf(n) + "\n")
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
	if n.DataAtom == atom.Pre || find(n, isAddressable) == nil {
		text, inside = textOf(n), nil
	}
	switch {
	case n.DataAtom == atom.Img:
		text = "![" + escape(oneLine(attr(n, "alt")), true) + "](" + destination(imageSource(n, t.urls)) + ")"
	case n.DataAtom == atom.A && hasAttr(n, "href"):
		text = "[" + escape(linkText(n), true) + "](" + destination(t.urls.resolve(attr(n, "href"))) + ")"
	}
	t.WriteString(strings.TrimRight(" "+text, " ") + "\n")
	for _, c := range inside {
		t.item(c, level+1)
	}
}

// isAddressable reports whether a crawler might select n.
func isAddressable(n *html.Node) bool {
	return !isUnseen(n) && (isBlock(n) || is(atom.A, atom.Img, atom.Time)(n) || firstAttr(n, "class", "id") != "")
}

// cssName is n as a selector, such as div#main.wide.
func cssName(n *html.Node) string {
	name := cssEscape(n.Data)
	if id := attr(n, "id"); id != "" {
		name += "#" + cssEscape(id)
	}
	classes := strings.Fields(attr(n, "class"))
	for i, class := range classes {
		classes[i] = "." + cssEscape(class)
	}
	return name + strings.Join(classes, "")
}

func cssEscape(name string) string {
	var escaped strings.Builder
	for i, r := range oneLine(name) {
		switch {
		case r == '`':
			escaped.WriteString(`\60 `)
		case i == 0 && '0' <= r && r <= '9':
			escaped.WriteString(`\3` + string(r) + " ")
		case r == '-' || r == '_' || isWordRune(r):
			escaped.WriteRune(r)
		default:
			escaped.WriteString(`\` + string(r))
		}
	}
	return escaped.String()
}
