package extract

import (
	"cmp"
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// resolver makes a page's addresses absolute.
type resolver struct {
	self  string   // the page's own address, without a fragment
	base  *url.URL // the same, unless <base href> says otherwise; or nil
	known map[string]string
}

func newResolver(page *url.URL, baseHref string) *resolver {
	r := &resolver{base: page, known: map[string]string{}}
	if page != nil {
		r.self, _, _ = strings.Cut(page.String(), "#")
	}
	if baseHref != "" {
		if base, err := url.Parse(r.resolve(baseHref)); err == nil && base.IsAbs() {
			r.base = base
			clear(r.known)
		}
	}
	return r
}

// resolve returns the absolute form of ref, or "" if ref holds code or data and leads nowhere.
func (r *resolver) resolve(ref string) string {
	ref = strings.TrimSpace(printable(ref))
	if strings.ContainsAny(ref, "\n\t") { // browsers ignore these anywhere in an address
		ref = strings.NewReplacer("\n", "", "\t", "").Replace(ref)
	}
	if ref == "" || hasAnyPrefix(ref, "https://", "http://") {
		return ref
	}
	if scheme, _, ok := strings.Cut(ref, ":"); ok {
		switch strings.ToLower(scheme) {
		case "javascript", "vbscript", "data", "blob", "about":
			return ""
		}
	}
	if r.base == nil {
		return ref
	}
	// Reference pages link to a few documents under thousands of fragments.
	document, _, _ := strings.Cut(ref, "#")
	absolute, ok := r.known[document]
	if !ok {
		absolute = document
		if u, err := r.base.Parse(document); err == nil {
			u.Fragment, u.RawFragment = "", ""
			absolute = u.String()
		}
		r.known[document] = absolute
	}
	return absolute + ref[len(document):]
}

// target is resolve for a link in the Markdown, where a place on the same page stays short.
func (r *resolver) target(ref string) string {
	if ref == "#" {
		return ""
	}
	address := r.resolve(ref)
	if document, place, _ := strings.Cut(address, "#"); place != "" && document == r.self {
		return "#" + place
	}
	return address
}

// links lists each address that root links to once, with the first text it is given.
// Places on the page itself are left to the outline.
func links(root *html.Node, urls *resolver) []Link {
	var found []Link
	position := map[string]int{}
	places := 0
	var aside *html.Node // the menu or sidebar that was last entered
	inAside := func(n *html.Node) bool { return closest(n, func(a *html.Node) bool { return a == aside }) != nil }
	walk(root, func(n *html.Node) bool {
		if isAside(n) && !inAside(n) {
			aside = n
		}
		var address string
		switch n.DataAtom {
		case atom.A, atom.Area:
			address = urls.target(attr(n, "href"))
		case atom.Frame:
			address = urls.target(attr(n, "src"))
		}
		if address == "" || address[0] == '#' {
			return true
		}
		i, seen := position[address]
		if !seen {
			i, position[address] = len(found), len(found)
			found = append(found, Link{URL: address})
		}
		if found[i].Text == "" {
			found[i].Text = linkText(n)
		}
		if found[i].Place == 0 && !inAside(n) {
			places++
			found[i].Place = places
		}
		return true
	})
	return found
}

// isAside leaves out <header>, where a listing may well keep each title.
func isAside(n *html.Node) bool {
	if n.DataAtom == atom.Div {
		return attr(n, "id") == "sidebar" || attr(n, "role") == "navigation" || hasClass(n, "sidebar", "widget-area")
	}
	return n.DataAtom == atom.Nav || n.DataAtom == atom.Aside || n.DataAtom == atom.Footer
}

func linkText(a *html.Node) string {
	text := cmp.Or(textOf(a), oneLine(firstAttr(a, "aria-label", "title", "alt")))
	if text == "" {
		if img := find(a, is(atom.Img)); img != nil {
			return oneLine(attr(img, "alt"))
		}
	}
	return text
}

// imageSource is an image's real address, which lazy loaders keep out of src.
func imageSource(img *html.Node, urls *resolver) string {
	for _, key := range []string{"data-src", "data-lazy-src", "data-original", "data-lazy", "src"} {
		if address := urls.resolve(attr(img, key)); address != "" {
			return address
		}
	}
	candidates := strings.Fields(firstAttr(img, "data-srcset", "data-lazy-srcset", "srcset"))
	if len(candidates) == 0 {
		return ""
	}
	return urls.resolve(strings.TrimSuffix(candidates[0], ","))
}
