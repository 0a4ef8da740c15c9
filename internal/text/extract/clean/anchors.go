package clean

import (
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

var permalinkClasses = []string{"headerlink", "hash-link", "header-anchor", "anchorjs-link", "permalink", "id_link", "doc-anchor"}

// isPermalink reports whether a is only a mark, such as ¶ or #, that links to where it stands.
func isPermalink(a *html.Node, class string) bool {
	if !strings.Contains(dom.Attr(a, "href"), "#") || dom.Find(a, dom.Is(atom.Img, atom.Math)) != nil && dom.Closest(a, dom.OpensSection) == nil {
		return false
	}
	switch text := dom.TextOf(a); {
	case !dom.HasWord(text):
		return class != "" && (strings.Contains(class, "anchor") || dom.HasClass(a, permalinkClasses...)) ||
			dom.Closest(a, dom.OpensSection) != nil && strings.Trim(text, "¶§#🔗⚓︎ \uF0C1") == ""
	default:
		return dom.HasAnyPrefix(strings.ToLower(text), "permalink", "link to this", "section titled", "direct link to", "anchor link")
	}
}

// dropPermalink leaves an empty element if other links may lead to this one.
func dropPermalink(a *html.Node) {
	if id := dom.AnchorOf(a); id != "" {
		a.FirstChild, a.LastChild, a.Attr = nil, nil, []html.Attribute{{Key: "id", Val: id}}
		return
	}
	dom.Remove(a)
}

// adoptAnchor gives a heading or term the id that generators put in it, before it or around it,
// and takes off a link to itself.
func adoptAnchor(heading *html.Node) {
	hasAnchor := func(n *html.Node) bool { return n != nil && dom.AnchorOf(n) != "" }
	id := dom.AnchorOf(heading)
	if id == "" && dom.IsHeading(heading) {
		for n, level := heading, 0; n.Parent != nil && level < 5 && id == "" && dom.StartsParent(n); n, level = n.Parent, level+1 {
			if n.Parent.DataAtom == atom.Section || plain.ContainsAny(dom.Attr(n.Parent, "class"), "sect", "chapter") {
				id = dom.AnchorOf(n.Parent)
			}
		}
	}
	if inner := dom.Find(heading, hasAnchor); id == "" && inner != nil && (dom.IsHeading(heading) || !strings.HasPrefix(dom.AnchorOf(inner), "id-")) {
		id = dom.AnchorOf(inner)
	}
	if before := dom.PreviousElement(heading); id == "" && dom.IsHeading(heading) && hasAnchor(before) && !dom.HasText(before) {
		id = dom.AnchorOf(before)
	}
	if id != "" {
		dom.SetAttr(heading, "id", id)
	}
	for _, a := range dom.Outermost(heading, dom.Is(atom.A)) {
		href := dom.Attr(a, "href")
		isSelf := id != "" && strings.HasSuffix(href, "#"+id) || dom.IsHeading(heading) && strings.HasPrefix(href, "#")
		if isSelf && !isPermalink(a, dom.Attr(a, "class")) {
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
