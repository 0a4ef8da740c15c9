package clean

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

const permalinks = "[class*=anchor], .headerlink, .hash-link, .permalink, .id_link"

// isPermalink reports whether a is only a mark, such as ¶ or #, that links to where it stands.
func isPermalink(a *html.Node) bool {
	if !strings.Contains(dom.Attr(a, "href"), "#") {
		return false
	}
	text := dom.LowerText(a)
	switch {
	case dom.HasWord(text):
		return dom.HasAnyPrefix(text, "permalink", "link to this", "section titled", "direct link to", "anchor link")
	case dom.IsWithin(a, dom.OpensSection):
		return dom.Is(a, permalinks) || strings.Trim(text, "¶§#🔗⚓︎ \uF0C1") == ""
	}
	return dom.Is(a, permalinks) && !dom.Has(a, "img, math")
}

// adoptAnchor gives a heading or term the id that generators put in it, before it or around it,
// and takes off a link to itself.
func adoptAnchor(n *html.Node) {
	holders := []*html.Node{n}
	inner := dom.Find(n, dom.HasAnchor)
	if dom.IsHeading(n) {
		for part, level := n, 0; part.Parent != nil && level < 5 && dom.StartsParent(part); part, level = part.Parent, level+1 {
			if dom.Is(part.Parent, "section, [class*=sect], [class*=chapter]") {
				holders = append(holders, part.Parent)
			}
		}
		holders = append(holders, inner)
		if before := dom.PreviousElement(n); before != nil && !dom.HasText(before) {
			holders = append(holders, before)
		}
	} else if !dom.Is(inner, "[id^=id-], [name^=id-]") { // DocBook numbers every term so
		holders = append(holders, inner)
	}
	if i := slices.IndexFunc(holders, dom.HasAnchor); i >= 0 {
		dom.SetAttr(n, "id", dom.AnchorOf(holders[i]))
	}
	for _, a := range dom.Outermost(n, "a[href*='#']") {
		document, place, _ := strings.Cut(dom.Attr(a, "href"), "#")
		isSelf := place != "" && place == dom.AnchorOf(n) || dom.IsHeading(n) && document == ""
		if isSelf && !isPermalink(a) {
			dom.Rename(a, atom.Span)
		}
	}
}

// NameHeadings makes up anchors, as Markdown renderers do, for the headings that have none.
func NameHeadings(root *html.Node) {
	taken := map[string]int{}
	var unnamed []*html.Node
	dom.Walk(root, func(n *html.Node) bool {
		if id := dom.AnchorOf(n); id != "" {
			taken[id] = 1
		} else if dom.IsHeading(n) {
			unnamed = append(unnamed, n)
		}
		return true
	})
	for _, heading := range unnamed {
		stem := cmp.Or(dom.Slug(dom.TextOf(heading)), "section")
		id := stem
		for taken[id] > 0 {
			id = stem + "-" + strconv.Itoa(taken[stem])
			taken[stem]++
		}
		taken[id] = 1
		dom.SetAttr(heading, "id", id)
	}
}
