package clean

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// Selection gives each of a selector's matches what it needs to be read away from its place in the page.
func Selection(matches []*html.Node) *html.Node {
	root := dom.Element(atom.Div)
	for _, n := range matches {
		container := atom.Div
		switch n.Data {
		case "tr", "thead", "tbody", "tfoot":
			container = atom.Table
		case "li":
			container = atom.Ul
		case "dt", "dd":
			container = atom.Dl
		case "script", "style":
			dom.Rename(n, atom.Pre)
		case "meta", "link", "input":
			dom.SetText(n, dom.FirstAttr(n, "content", "href", "value"))
			dom.Rename(n, atom.P)
		case "title", "noscript", "template", "select", "option":
			dom.Rename(n, atom.Div)
		}
		if last := root.LastChild; last == nil || last.DataAtom != container || container == atom.Div {
			root.AppendChild(dom.Element(container))
		}
		dom.Remove(n)
		root.LastChild.AppendChild(n)
	}
	return root
}
