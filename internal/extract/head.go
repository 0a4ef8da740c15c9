package extract

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// head is what a page says about itself, wherever in the page it says so.
type head struct {
	doc      *html.Node
	titleTag string
	base     string
	refresh  string
	meta     map[string]string // by lower-case name, property or itemprop; the first wins
	headings []string          // the first few <h1>
	linkData []string          // JSON-LD
}

func readHead(doc *html.Node) *head {
	h := &head{doc: doc, meta: map[string]string{}}
	walk(doc, func(n *html.Node) bool {
		switch n.DataAtom {
		case atom.Svg, atom.Template, atom.Pre:
			return false
		case atom.Title:
			if h.titleTag == "" && n.FirstChild != nil {
				h.titleTag = oneLine(n.FirstChild.Data)
			}
		case atom.Base:
			h.base = cmp.Or(h.base, attr(n, "href"))
		case atom.Meta:
			h.readMeta(n)
		case atom.H1:
			if len(h.headings) < 5 {
				h.headings = append(h.headings, strings.TrimRight(textOf(n), " ¶§🔗"))
			}
		case atom.Script:
			if n.FirstChild != nil && attr(n, "type") == "application/ld+json" {
				h.linkData = append(h.linkData, n.FirstChild.Data)
			}
		}
		return true
	})
	return h
}

func (h *head) readMeta(n *html.Node) {
	content := attr(n, "content")
	// A refresh in <noscript> leads to a page that only asks for scripts.
	if strings.EqualFold(attr(n, "http-equiv"), "refresh") && n.Parent.DataAtom != atom.Noscript {
		h.refresh = cmp.Or(h.refresh, content)
	}
	if name := strings.ToLower(firstAttr(n, "property", "name", "itemprop")); h.meta[name] == "" {
		h.meta[name] = content
	}
}

// title prefers a heading that <title> repeats, since that leaves out the site's name.
func (h *head) title() string {
	declared := cmp.Or(h.titleTag, oneLine(h.meta["og:title"]))
	for _, heading := range h.headings {
		if heading == "" {
			continue
		}
		rest, repeated := strings.CutPrefix(declared, heading)
		if declared == "" || repeated && hasAnyPrefix(rest, " | ", " - ", " – ", " — ", " · ", " :: ", " » ") &&
			heading != h.meta["og:site_name"] {
			return heading
		}
	}
	return declared
}

// declares reports whether the page's JSON-LD names a schema.org type.
func (h *head) declares(schemaType string) bool {
	return slices.ContainsFunc(h.linkData, func(data string) bool { return strings.Contains(data, `"`+schemaType+`"`) })
}

func (h *head) isProduct() bool {
	if h.declares("ItemList") || h.declares("CollectionPage") || h.meta["og:type"] == "article" {
		return false
	}
	return h.meta["og:type"] == "product" || h.declares("Product") && h.declares("Offer") && h.declares("sku")
}

// maxRefreshDelay, in seconds, parts a redirect from a page that is meant to be read first.
const maxRefreshDelay = 10

// refreshTarget reads content such as `0; url='/new'`.
func (h *head) refreshTarget(urls *resolver) string {
	content := strings.TrimSpace(h.refresh)
	end := strings.IndexAny(content, ";, ")
	if end < 0 {
		return ""
	}
	if delay, err := strconv.ParseFloat(content[:end], 64); err != nil || delay > maxRefreshDelay {
		return ""
	}
	ref := strings.TrimLeft(content[end:], ";, ")
	if key, value, ok := strings.Cut(ref, "="); ok && strings.EqualFold(strings.TrimSpace(key), "url") {
		ref = value
	}
	target := urls.resolve(strings.Trim(ref, `'" `))
	if document, _, _ := strings.Cut(target, "#"); document == urls.self {
		return ""
	}
	return target
}
