package dom

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// OpensSection reports whether n is a heading or a term.
func OpensSection(n *html.Node) bool { return IsHeading(n) || n.DataAtom == atom.Dt }

// AnchorOf is the fragment that leads to n.
func AnchorOf(n *html.Node) string {
	id := Attr(n, "id")
	if id == "" && n.DataAtom == atom.A {
		id = Attr(n, "name")
	}
	return strings.TrimPrefix(id, "user-content-") // added by sanitizers, and taken off again by scripts
}

// StartsParent reports whether nothing comes before n in its parent but a few trimmings, such as a link to the source.
func StartsParent(n *html.Node) bool {
	for range 8 {
		n = n.PrevSibling
		if n == nil {
			return true
		} else if IsSubstantial(n) {
			break
		}
	}
	return false
}

// Slug is the anchor that GitHub gives a heading.
func Slug(title string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || IsWordRune(r) || unicode.IsMark(r):
			return unicode.ToLower(r)
		}
		return -1
	}, title)
}

// IsEntry reports whether n is a term that can be linked to, as API entries are.
func IsEntry(n *html.Node) bool { return n.DataAtom == atom.Dt && Attr(n, "id") != "" }

// InnerAnchors is the attribute in which a code block lists the anchors that it held, each followed by a space.
const InnerAnchors = "data-inner-anchors"

// IsSubstantial reports whether n is loose text or a block of text, and so more than a trimming.
func IsSubstantial(n *html.Node) bool {
	return HasText(n) && (n.Type == html.TextNode || Holds(n, IsBlock))
}

// HasAnchor reports whether a fragment can lead to n.
func HasAnchor(n *html.Node) bool { return n != nil && AnchorOf(n) != "" }
