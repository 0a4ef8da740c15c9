package extract

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// minNoscriptText parts a <noscript> that holds the page from one that asks for scripts.
const minNoscriptText = 300

// clean rewrites the markup that exists for scripts and style sheets into plain
// HTML that says the same. It makes no judgment of what is content.
func clean(root *html.Node) {
	var c cleaner
	c.children(root)
	labelTabs(c.tabLists)
}

type cleaner struct {
	tabLists []*html.Node
}

func (c *cleaner) children(n *html.Node) {
	for child, next := n.FirstChild, n; child != nil; child = next {
		next = child.NextSibling
		if child.Type != html.TextNode {
			c.element(child)
		}
	}
}

func (c *cleaner) element(n *html.Node) {
	class := attr(n, "class")
	switch {
	case rewriteMath(n, class):
		return
	case n.DataAtom == atom.Template && hasAttr(n, "shadowrootmode"):
		rename(n, atom.Div)
	case isUnseen(n), isCopyButton(n, class), n.DataAtom == atom.Noscript && !isFallbackContent(n):
		remove(n)
		return
	case n.DataAtom == atom.Noscript:
		rename(n, atom.Div)
	case isCodeBlock(n, class):
		flattenCode(n)
		return
	case n.DataAtom == atom.Table:
		dropGutterColumn(n)
	case isTabList(n, class):
		c.tabLists = append(c.tabLists, n)
	case n.DataAtom == atom.A && isPermalink(n, class):
		dropPermalink(n)
		return
	case isHeading(n), n.DataAtom == atom.Dt:
		adoptAnchor(n)
	}
	c.children(n)
	if class != "" && isAdmonition(n) {
		quoteAdmonition(n)
	}
}

// isFallbackContent reports whether a <noscript> holds something that the page otherwise lacks.
func isFallbackContent(noscript *html.Node) bool {
	if text := textOf(noscript); text != "" {
		return len(text) >= minNoscriptText && (len(text) > 3*minNoscriptText || !asksForScripts(strings.ToLower(text)))
	}
	lazy := noscript.PrevSibling
	for lazy != nil && lazy.Type != html.ElementNode {
		lazy = lazy.PrevSibling
	}
	return lazy != nil && lazy.DataAtom == atom.Img && imageSource(lazy, &resolver{}) == ""
}

// placeStreamed does what React's inline scripts would: the server sends slow
// parts last, hidden under the id S:n, for the placeholder B:n or P:n.
func placeStreamed(doc *html.Node) {
	placeholders := map[string]*html.Node{}
	var parts []*html.Node
	walk(doc, func(n *html.Node) bool {
		if n.DataAtom == atom.Template {
			placeholders[attr(n, "id")] = n
		} else if (n.DataAtom == atom.Div || n.Parent.DataAtom == atom.Table || n.Parent.DataAtom == atom.Tbody) &&
			strings.Contains(attr(n, "id"), "S:") {
			parts = append(parts, n)
		}
		return n.DataAtom != atom.Svg && n.DataAtom != atom.Pre && n.DataAtom != atom.P
	})
	for _, part := range parts {
		id := attr(part, "id")
		place := placeholders[strings.Replace(id, "S:", "P:", 1)]
		boundary := placeholders[strings.Replace(id, "S:", "B:", 1)]
		if boundary != nil {
			place = boundary
		}
		if place == nil || place.Parent == nil || closest(place, func(n *html.Node) bool { return n == part }) != nil ||
			depth(place) > maxDepth {
			continue
		}
		if boundary != nil {
			dropFallback(boundary)
		}
		remove(part)
		place.Parent.InsertBefore(part, place)
		unwrap(part)
	}
}

// dropFallback removes the spinner that lies between a placeholder and its closing comment.
func dropFallback(placeholder *html.Node) {
	open := 1
	for n := placeholder.NextSibling; n != nil; n = placeholder.NextSibling {
		if n.Type == html.CommentNode && strings.HasPrefix(n.Data, "$") {
			open++
		} else if n.Type == html.CommentNode && n.Data == "/$" {
			if open--; open == 0 {
				return
			}
		}
		remove(n)
	}
}

// admonitionKinds are the classes that say what kind of aside a block is.
var admonitionKinds = []string{"note", "tip", "hint", "important", "warning", "caution", "danger", "attention", "info"}

func isAdmonition(n *html.Node) bool {
	if n.DataAtom != atom.Div && n.DataAtom != atom.Aside && n.DataAtom != atom.Section {
		return false
	}
	return hasClass(n, "admonition", "theme-admonition", "admonitionblock", "markdown-alert", "starlight-aside",
		"custom-block", "notecard", "callout", "note", "tip", "warning", "caution", "important") &&
		find(n, func(c *html.Node) bool { return c.DataAtom == atom.H1 || c.DataAtom == atom.H2 }) == nil
}

// quoteAdmonition makes a quote that begins with the admonition's title, or else its kind.
func quoteAdmonition(n *html.Node) {
	title := find(n, func(c *html.Node) bool {
		return isHeading(c) || containsAny(attr(c, "class"), "title", "Heading", "heading")
	})
	if title != nil && strings.HasPrefix(textOf(n), textOf(title)) && find(title, is(atom.Pre)) == nil {
		if !isHeading(title) {
			setText(title, textOf(title))
			embolden(title)
		}
		title.Attr = nil
	} else if kind := admonitionKind(n); kind != "" && hasText(n) {
		n.InsertBefore(element(atom.P, element(atom.Strong, textNode(strings.ToUpper(kind[:1])+kind[1:]))), n.FirstChild)
	}
	rename(n, atom.Blockquote)
	n.Attr = []html.Attribute{{Key: "id", Val: attr(n, "id")}}
}

// admonitionKind is the kind that only a style sheet would show, or "" if the text names one.
func admonitionKind(n *html.Node) string {
	if hasAnyPrefix(strings.ToLower(textOf(n)), admonitionKinds...) {
		return ""
	}
	for _, kind := range admonitionKinds {
		if hasClass(n, kind, "callout-"+kind, "admonition-"+kind) {
			return kind
		}
	}
	return ""
}
