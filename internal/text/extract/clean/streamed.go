package clean

import (
	"cmp"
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
	dom.Walk(doc, func(n *html.Node) bool {
		if id := dom.Attr(n, "id"); n.DataAtom == atom.Template {
			placeholders[id] = n
		} else if id != "" && isMovedByScript(n, id) {
			dom.RemoveAttr(n, "hidden")
		}
		return true
	})
	if len(placeholders) == 0 {
		return
	}
	for _, part := range dom.Outermost(doc, "[id*='S:']") {
		id := dom.Attr(part, "id")
		boundary := placeholders[strings.Replace(id, "S:", "B:", 1)]
		place := cmp.Or(boundary, placeholders[strings.Replace(id, "S:", "P:", 1)])
		if place == nil {
			continue
		}
		if above := slices.Collect(place.Ancestors()); len(above) == 0 || len(above) > maxDepth || slices.Contains(above, part) {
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
func isMovedByScript(n *html.Node, id string) bool {
	script := dom.NextElement(n)
	return dom.Is(script, "body > div[hidden] + script") &&
		plain.ContainsAny(dom.Source(script), `"`+id+`"`, "'"+id+"'") && !strings.Contains(dom.Source(script), "addEventListener")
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
