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
	inAside := map[*html.Node]bool{}
	for _, aside := range dom.Outermost(root, asides) {
		for _, a := range dom.Outermost(aside, linkElements) {
			inAside[a] = true
		}
	}
	var found []Link
	position := map[string]int{}
	places := 0
	for _, a := range dom.Outermost(root, linkElements) {
		target := urls.Target(dom.FirstAttr(a, "href", "src"))
		if target == "" || target[0] == '#' {
			continue
		}
		if _, seen := position[target]; !seen {
			position[target] = len(found)
			found = append(found, Link{URL: target})
		}
		link := &found[position[target]]
		link.Acts = link.Acts || dom.Is(a, actions)
		if link.Text == "" {
			link.Text = dom.LinkText(a)
		}
		if link.Place == 0 && !inAside[a] {
			places++
			link.Place = places
		}
	}
	return found
}

const (
	linkElements = "a[href], area, frame"
	// asides leave out <header>, where a listing may well keep each title.
	asides = "nav, aside, footer, div#sidebar, div[role=navigation], div.sidebar, div.widget-area"
	// actions are links whose markup says that they do something, or asks crawlers to leave them alone.
	actions = "[data-method]:not([data-method=get i]), [data-turbo-method]:not([data-turbo-method=get i]), " +
		"[data-confirm], [data-turbo-confirm], [hx-post], [hx-put], [hx-patch], [hx-delete], " +
		"[rel*=nofollow i], [onclick*='confirm(']"
)

var textSeed = maphash.MakeSeed()

func hashText(root *html.Node) (sum uint64, size int) {
	var hash maphash.Hash
	hash.SetSeed(textSeed)
	for n := range root.Descendants() {
		if n.Type == html.TextNode && n.Parent.DataAtom != atom.Script && n.Parent.DataAtom != atom.Style {
			written, _ := hash.WriteString(strings.TrimSpace(n.Data))
			size += written
		}
	}
	return hash.Sum64(), size
}
