package extract

import (
	"cmp"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// standAlone gives each of a selector's matches what it needs to be read away from its place in the page.
func standAlone(matches []*html.Node) *html.Node {
	root := element(atom.Div)
	joinOrStart := func(container atom.Atom, n *html.Node) {
		if last := root.LastChild; last == nil || last.DataAtom != container {
			root.AppendChild(element(container))
		}
		remove(n)
		root.LastChild.AppendChild(n)
	}
	for _, n := range matches {
		switch n.DataAtom {
		case atom.Tr, atom.Thead, atom.Tbody, atom.Tfoot:
			joinOrStart(atom.Table, n)
			continue
		case atom.Li:
			joinOrStart(atom.Ul, n)
			continue
		case atom.Dt, atom.Dd:
			joinOrStart(atom.Dl, n)
			continue
		case atom.Script, atom.Style:
			rename(n, atom.Pre)
		case atom.Meta, atom.Link, atom.Input:
			setText(n, cmp.Or(firstAttr(n, "content", "href", "value"), " "))
			rename(n, atom.P)
		case atom.Title, atom.Noscript, atom.Template, atom.Select, atom.Option:
			rename(n, atom.Div)
		}
		root.AppendChild(element(atom.Div, n))
	}
	return root
}
