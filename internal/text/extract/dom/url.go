package dom

import (
	"cmp"
	"net/url"
	"strings"

	"golang.org/x/net/html"
)

// Resolver makes a page's URLs absolute.
type Resolver struct {
	Self  string   // the page's own URL, without a fragment
	base  *url.URL // the same, unless <base href> says otherwise; or nil
	known map[string]string
}

// NewResolver returns the Resolver for a page, whose URL may be nil.
func NewResolver(page *url.URL, baseHref string) *Resolver {
	r := &Resolver{base: page, known: map[string]string{}}
	if page != nil {
		r.Self, _, _ = strings.Cut(page.String(), "#")
	}
	if baseHref != "" {
		if base, err := url.Parse(r.Resolve(baseHref)); err == nil && base.IsAbs() {
			r.base = base
			clear(r.known)
		}
	}
	return r
}

// Resolve returns the absolute form of ref, or "" if ref holds code or data and leads nowhere.
func (r *Resolver) Resolve(ref string) string {
	ref = strings.TrimSpace(Printable(ref))
	if strings.ContainsAny(ref, "\n\t") { // browsers ignore these anywhere in a URL
		ref = strings.NewReplacer("\n", "", "\t", "").Replace(ref)
	}
	if ref == "" || HasAnyPrefix(ref, "https://", "http://") {
		return ref
	}
	if HasAnyPrefix(strings.ToLower(ref[:min(len(ref), 16)]), "javascript:", "vbscript:", "data:", "blob:", "about:") {
		return ""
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

// Target is Resolve for a link in the Markdown, where a place on the same page stays short.
func (r *Resolver) Target(ref string) string {
	if ref == "#" {
		return ""
	}
	target := r.Resolve(ref)
	if document, place, _ := strings.Cut(target, "#"); place != "" && document == r.Self && !IsRoute(place) {
		return "#" + place
	}
	return target
}

// LinkText is a link's text, or else its label or its picture's description.
func LinkText(a *html.Node) string {
	picture := cmp.Or(Find(a, "img"), a)
	return cmp.Or(TextOf(a), OneLine(FirstAttr(a, "aria-label", "title")), OneLine(Attr(picture, "alt")))
}

// ImageSource is an image's real URL, which lazy loaders keep out of src.
func ImageSource(img *html.Node, urls *Resolver) string {
	for _, key := range []string{"data-src", "data-lazy-src", "data-original", "data-lazy", "src"} {
		if target := urls.Resolve(Attr(img, key)); target != "" {
			return target
		}
	}
	candidates := strings.Fields(FirstAttr(img, "data-srcset", "data-lazy-srcset", "srcset"))
	if len(candidates) == 0 {
		return ""
	}
	return urls.Resolve(strings.TrimSuffix(candidates[0], ","))
}
