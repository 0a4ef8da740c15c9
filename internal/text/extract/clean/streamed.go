package clean

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// PlaceStreamed does what React's inline scripts would: the server sends slow
// parts last, hidden under the id S:n, for the placeholder B:n or P:n.
func PlaceStreamed(doc *html.Node) {
	placeholders := map[string]*html.Node{}
	var parts []*html.Node
	dom.Walk(doc, func(n *html.Node) bool {
		if n.DataAtom == atom.Template {
			placeholders[dom.Attr(n, "id")] = n
		} else if (n.DataAtom == atom.Div || n.Parent.DataAtom == atom.Table || n.Parent.DataAtom == atom.Tbody) &&
			strings.Contains(dom.Attr(n, "id"), "S:") {
			parts = append(parts, n)
		}
		if isMovedByScript(n) {
			n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "hidden" })
		}
		return n.DataAtom != atom.Svg && n.DataAtom != atom.Pre && n.DataAtom != atom.P
	})
	for _, part := range parts {
		id := dom.Attr(part, "id")
		place := placeholders[strings.Replace(id, "S:", "P:", 1)]
		boundary := placeholders[strings.Replace(id, "S:", "B:", 1)]
		if boundary != nil {
			place = boundary
		}
		if place == nil || place.Parent == nil || dom.Closest(place, func(n *html.Node) bool { return n == part }) != nil ||
			dom.Depth(place) > dom.MaxDepth {
			continue
		}
		if boundary != nil {
			dropFallback(boundary)
		}
		dom.Remove(part)
		place.Parent.InsertBefore(part, place)
		dom.Unwrap(part)
	}
}

// isMovedByScript reports whether n is hidden only until the script that follows it has run, as other frameworks stream.
func isMovedByScript(n *html.Node) bool {
	if n.DataAtom != atom.Div || n.Parent.DataAtom != atom.Body || !dom.HasAttr(n, "hidden") {
		return false
	}
	id, script := dom.Attr(n, "id"), dom.NextElement(n)
	return id != "" && script != nil && script.DataAtom == atom.Script && script.FirstChild != nil &&
		plain.ContainsAny(script.FirstChild.Data, `"`+id+`"`, "'"+id+"'") && !strings.Contains(script.FirstChild.Data, "addEventListener")
}

// dropFallback removes the spinner that lies between a placeholder and its closing comment.
func dropFallback(placeholder *html.Node) {
	open := 1
	for n := placeholder.NextSibling; n != nil; n = placeholder.NextSibling {
		if n.Type == html.CommentNode && strings.HasPrefix(n.Data, "$") {
			open++
		} else if n.Type == html.CommentNode && n.Data == "/$" {
			open--
			if open == 0 {
				return
			}
		}
		dom.Remove(n)
	}
}
