package clean

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

const (
	gistURL = "https://gist.github.com/"
	// idleEmbeds are tracking pixels and moving backdrops.
	idleEmbeds = "[width='0'], [width='1'], [height='0'], [height='1'], [autoplay]:not([controls])"
)

// rewriteEmbed reports whether n shows something from another URL, as a frame or a player does.
// If so it reduces n to an <embed> with a URL and a title, or removes it.
func rewriteEmbed(n *html.Node) bool {
	title := "Embed"
	switch n.DataAtom {
	case atom.Iframe, atom.Embed:
	case atom.Video:
		title = "Video"
	case atom.Audio:
		title = "Audio"
	case atom.Object, atom.Script: // an <object> with text of its own is read as that text
		if !dom.Is(n, "object[data]:not(:has(img)), script[src^='"+gistURL+"']") || dom.HasText(n) {
			return false
		}
	default:
		return false
	}
	holder := cmp.Or(dom.FindFrom(n, "[data-src], [data-lazy-src], [src]:not([src='']), [data]"), n)
	source := dom.FirstAttr(holder, "data-src", "data-lazy-src", "src", "data")
	if strings.HasPrefix(source, gistURL) {
		source, _, _ = strings.Cut(source, ".js") // the script only writes the gist into the page
	}
	title = cmp.Or(dom.OneLine(dom.FirstAttr(n, "title", "aria-label")), title)
	isWidget := plain.ContainsAny(strings.ToLower(source+title+dom.Attr(n, "id")), "captcha", "advert", "_ads", "/ads", "ad content")
	if source == "" || isWidget || dom.Is(n, idleEmbeds) || dom.IsHidden(n) {
		dom.Remove(n)
		return true
	}
	dom.Empty(n)
	dom.Rename(n, atom.Embed)
	n.Attr = []html.Attribute{{Key: "href", Val: source}, {Key: "title", Val: title}}
	return true
}
