// Package meta reads what a page says about itself: its title, date and redirect.
package meta

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// Head is what a page says about itself, wherever in the page it says so.
type Head struct {
	doc      *html.Node
	titleTag string
	Base     string // from <base href>
	refresh  string
	meta     map[string]string // by lower-case name, property or itemprop; the first wins
	headings []string          // the first few <h1>
	linkData []string          // JSON-LD

	Scripts []*html.Node // which cleaning takes out of the tree
}

// Read collects the facts. It must come before the tree is cleaned.
func Read(doc *html.Node) *Head {
	h := &Head{doc: doc, meta: map[string]string{}}
	dom.Walk(doc, func(n *html.Node) bool {
		switch n.DataAtom {
		case atom.Svg, atom.Template, atom.Pre:
			return false
		case atom.Title:
			h.titleTag = cmp.Or(h.titleTag, dom.OneLine(dom.Source(n)))
		case atom.Base:
			h.Base = cmp.Or(h.Base, dom.Attr(n, "href"))
		case atom.Meta:
			h.readMeta(n)
		case atom.H1:
			if len(h.headings) < 5 {
				h.headings = append(h.headings, strings.TrimRight(dom.TextOf(n), " ¶§🔗"))
			}
		case atom.Script:
			h.Scripts = append(h.Scripts, n)
			if dom.Attr(n, "type") == "application/ld+json" {
				h.linkData = append(h.linkData, dom.Source(n))
			}
		}
		return true
	})
	return h
}

func (h *Head) readMeta(n *html.Node) {
	content := dom.Attr(n, "content")
	// A refresh in <noscript> leads to a page that only asks for scripts.
	if dom.Is(n, ":not(noscript) > [http-equiv=refresh i]") {
		h.refresh = cmp.Or(h.refresh, content)
	}
	if name := strings.ToLower(dom.FirstAttr(n, "property", "name", "itemprop")); h.meta[name] == "" {
		h.meta[name] = content
	}
}

// Title prefers a heading that <title> repeats, since that leaves out the site's name.
func (h *Head) Title() string {
	declared := cmp.Or(h.titleTag, dom.OneLine(h.meta["og:title"]))
	for _, heading := range h.headings {
		if heading == "" {
			continue
		}
		rest, repeated := strings.CutPrefix(declared, heading)
		if declared == "" || repeated && dom.HasAnyPrefix(rest, " | ", " - ", " – ", " — ", " · ", " :: ", " » ") &&
			heading != h.meta["og:site_name"] {
			return heading
		}
	}
	return declared
}

// Declares reports whether the page's JSON-LD names a schema.org type.
func (h *Head) Declares(schemaType string) bool {
	return slices.ContainsFunc(h.linkData, func(data string) bool { return strings.Contains(data, `"`+schemaType+`"`) })
}

// IsProduct reports whether the page declares that it sells one thing.
func (h *Head) IsProduct() bool {
	if h.Declares("ItemList") || h.Declares("CollectionPage") || h.meta["og:type"] == "article" {
		return false
	}
	return h.meta["og:type"] == "product" || h.Declares("Product") && h.Declares("Offer") && h.Declares("sku")
}

// maxRefreshDelay, in seconds, parts a redirect from a page that is meant to be read first.
const maxRefreshDelay = 10

// Refresh reads content such as `0; url='/new'`. It returns where that leads, or whether it reloads the page at once.
func (h *Head) Refresh(urls *dom.Resolver) (target string, reloads bool) {
	content := strings.TrimSpace(h.refresh) + ";"
	end := strings.IndexAny(content, ";, ")
	delay, err := strconv.ParseFloat(content[:end], 64)
	if err != nil || delay > maxRefreshDelay {
		return "", false
	}
	ref := strings.TrimLeft(content[end:len(content)-1], ";, ")
	if key, value, ok := strings.Cut(ref, "="); ok && strings.EqualFold(strings.TrimSpace(key), "url") {
		ref = value
	}
	target = urls.Resolve(strings.Trim(ref, `'" `))
	if document, _, _ := strings.Cut(target, "#"); ref == "" || document == urls.Self {
		return "", delay <= 1
	}
	return target, false
}
