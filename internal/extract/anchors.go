package extract

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/plain"
)

var permalinkClasses = []string{"headerlink", "hash-link", "header-anchor", "anchorjs-link", "permalink", "id_link", "doc-anchor"}

func opensSection(n *html.Node) bool { return isHeading(n) || n.DataAtom == atom.Dt }

// isPermalink reports whether a is only a mark, such as ¶ or #, that links to where it stands.
func isPermalink(a *html.Node, class string) bool {
	if !strings.Contains(attr(a, "href"), "#") || find(a, is(atom.Img, atom.Math)) != nil && closest(a, opensSection) == nil {
		return false
	}
	switch text := textOf(a); {
	case !hasWord(text):
		return class != "" && (strings.Contains(class, "anchor") || hasClass(a, permalinkClasses...)) ||
			closest(a, opensSection) != nil && strings.Trim(text, "¶§#🔗⚓︎ \uF0C1") == ""
	default:
		return hasAnyPrefix(strings.ToLower(text), "permalink", "link to this", "section titled", "direct link to", "anchor link")
	}
}

// dropPermalink leaves an empty element if other links may lead to this one.
func dropPermalink(a *html.Node) {
	if id := anchorOf(a); id != "" {
		a.FirstChild, a.LastChild, a.Attr = nil, nil, []html.Attribute{{Key: "id", Val: id}}
		return
	}
	remove(a)
}

// anchorOf is the fragment that leads to n.
func anchorOf(n *html.Node) string {
	id := attr(n, "id")
	if id == "" && n.DataAtom == atom.A {
		id = attr(n, "name")
	}
	return strings.TrimPrefix(id, "user-content-") // added by sanitizers, and taken off again by scripts
}

// adoptAnchor gives a heading or term the id that generators put in it, before it or around it,
// and takes off a link to itself.
func adoptAnchor(heading *html.Node) {
	hasAnchor := func(n *html.Node) bool { return n != nil && anchorOf(n) != "" }
	id := anchorOf(heading)
	if id == "" && isHeading(heading) {
		for n, level := heading, 0; n.Parent != nil && level < 5 && id == "" && startsParent(n); n, level = n.Parent, level+1 {
			if n.Parent.DataAtom == atom.Section || plain.ContainsAny(attr(n.Parent, "class"), "sect", "chapter") {
				id = anchorOf(n.Parent)
			}
		}
	}
	if inner := find(heading, hasAnchor); id == "" && inner != nil && (isHeading(heading) || !strings.HasPrefix(anchorOf(inner), "id-")) {
		id = anchorOf(inner)
	}
	if before := previousElement(heading); id == "" && isHeading(heading) && hasAnchor(before) && !hasText(before) {
		id = anchorOf(before)
	}
	if id != "" {
		setAttr(heading, "id", id)
	}
	for _, a := range outermost(heading, is(atom.A)) {
		href := attr(a, "href")
		isSelf := id != "" && strings.HasSuffix(href, "#"+id) || isHeading(heading) && strings.HasPrefix(href, "#")
		if isSelf && !isPermalink(a, attr(a, "class")) {
			rename(a, atom.Span)
		}
	}
}

// startsParent reports whether nothing comes before n in its parent but a few trimmings, such as a link to the source.
func startsParent(n *html.Node) bool {
	for range 8 {
		if n = n.PrevSibling; n == nil {
			return true
		} else if hasText(n) && (n.Type == html.TextNode || findFrom(n, isBlock) != nil) {
			break
		}
	}
	return false
}

// nameHeadings makes up anchors, as Markdown renderers do, for the headings that have none.
func nameHeadings(root *html.Node) {
	taken := map[string]int{}
	var unnamed []*html.Node
	walk(root, func(n *html.Node) bool {
		if id := anchorOf(n); id != "" {
			taken[id] = 1
		} else if isHeading(n) {
			unnamed = append(unnamed, n)
		}
		return true
	})
	for _, heading := range unnamed {
		stem := cmp.Or(slug(textOf(heading)), "section")
		id := stem
		for taken[id] > 0 {
			id = stem + "-" + strconv.Itoa(taken[stem])
			taken[stem]++
		}
		taken[id] = 1
		setAttr(heading, "id", id)
	}
}

func slug(title string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || isWordRune(r):
			return unicode.ToLower(r)
		}
		return -1
	}, title)
}
