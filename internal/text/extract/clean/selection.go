package clean

import (
	"cmp"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// Selection gives each of a selector's matches what it needs to be read away from its place in the page.
func Selection(matches []*html.Node) *html.Node {
	root := dom.Element(atom.Div)
	joinOrStart := func(container atom.Atom, n *html.Node) {
		if last := root.LastChild; last == nil || last.DataAtom != container {
			root.AppendChild(dom.Element(container))
		}
		dom.Remove(n)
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
			dom.Rename(n, atom.Pre)
		case atom.Meta, atom.Link, atom.Input:
			dom.SetText(n, cmp.Or(dom.FirstAttr(n, "content", "href", "value"), " "))
			dom.Rename(n, atom.P)
		case atom.Title, atom.Noscript, atom.Template, atom.Select, atom.Option:
			dom.Rename(n, atom.Div)
		}
		root.AppendChild(dom.Element(atom.Div, n))
	}
	return root
}
