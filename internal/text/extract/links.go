package extract

import (
	"hash/maphash"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// links lists each URL that root links to once, with the first text it is given.
// Places on the page itself are left to the outline.
func links(root *html.Node, urls *dom.Resolver) []Link {
	var found []Link
	position := map[string]int{}
	places := 0
	var aside *html.Node // the menu or sidebar that was last entered
	inAside := func(n *html.Node) bool { return dom.Closest(n, func(a *html.Node) bool { return a == aside }) != nil }
	dom.Walk(root, func(n *html.Node) bool {
		if isAside(n) && !inAside(n) {
			aside = n
		}
		var target string
		switch n.DataAtom {
		case atom.A, atom.Area:
			target = urls.Target(dom.Attr(n, "href"))
		case atom.Frame:
			target = urls.Target(dom.Attr(n, "src"))
		}
		if target == "" || target[0] == '#' {
			return true
		}
		i, seen := position[target]
		if !seen {
			i, position[target] = len(found), len(found)
			found = append(found, Link{URL: target})
		}
		found[i].Acts = found[i].Acts || acts(n)
		if found[i].Text == "" {
			found[i].Text = dom.LinkText(n)
		}
		if found[i].Place == 0 && !inAside(n) {
			places++
			found[i].Place = places
		}
		return true
	})
	return found
}

// isAside leaves out <header>, where a listing may well keep each title.
func isAside(n *html.Node) bool {
	if n.DataAtom == atom.Div {
		return dom.Attr(n, "id") == "sidebar" || dom.Attr(n, "role") == "navigation" || dom.HasClass(n, "sidebar", "widget-area")
	}
	return n.DataAtom == atom.Nav || n.DataAtom == atom.Aside || n.DataAtom == atom.Footer
}

// acts reports whether a link's markup says that it does something, or asks crawlers to leave it alone.
func acts(a *html.Node) bool {
	method := strings.ToLower(dom.FirstAttr(a, "data-method", "data-turbo-method"))
	isWired := dom.FirstAttr(a, "data-confirm", "data-turbo-confirm", "hx-post", "hx-put", "hx-patch", "hx-delete") != ""
	return isWired || method != "" && method != "get" ||
		strings.Contains(strings.ToLower(dom.Attr(a, "rel")), "nofollow") || strings.Contains(dom.Attr(a, "onclick"), "confirm(")
}

var textSeed = maphash.MakeSeed()

func hashText(root *html.Node) (sum uint64, size int) {
	var hash maphash.Hash
	hash.SetSeed(textSeed)
	dom.Walk(root, func(n *html.Node) bool {
		if n.DataAtom == atom.Script || n.DataAtom == atom.Style {
			return false
		}
		for c := n.FirstChild; c != nil; c = c.NextSibling {
			if c.Type == html.TextNode {
				written, _ := hash.WriteString(strings.TrimSpace(c.Data))
				size += written
			}
		}
		return true
	})
	return hash.Sum64(), size
}
