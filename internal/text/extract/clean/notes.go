package clean

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// setNoteApart puts brackets around a note that a tooltip or a margin would show beside its sentence.
func setNoteApart(n *html.Node, class string) {
	if dom.IsBlock(n) || !plain.ContainsAny(class, "note", "Note", "fn") && n.DataAtom != atom.Sup {
		return
	}
	text := dom.TextOf(n)
	isMark := len(text) <= len("[100]")
	if !isMark && dom.HasClass(n, "sidenote", "marginnote", "footnote", "inline-footnote") && dom.Closest(n, dom.Is(atom.P, atom.Li)) != nil && n.PrevSibling != nil {
		n.InsertBefore(dom.TextNode(" [Note: "), n.FirstChild)
		n.AppendChild(dom.TextNode("]"))
		n.Attr = nil
		return
	}
	holder := dom.FindFrom(n, func(c *html.Node) bool { return strings.Contains(noteOf(c), " ") })
	// A note that has a place of its own is read there.
	leadsToNote := dom.FindFrom(n, func(c *html.Node) bool { return len(dom.Attr(c, "href")) > 1 }) != nil
	if isMark && holder != nil && !leadsToNote {
		dom.SetText(n, " [Note: "+dom.OneLine(noteOf(holder))+"]")
		dom.Rename(n, atom.Span)
		n.Attr = nil
	}
}

func noteOf(n *html.Node) string {
	return dom.FirstAttr(n, "data-footnote", "data-note", "data-content", "data-tooltip", "title")
}

// isEmbed reports whether n shows something from another URL. An <object> with text of its own is read as that text.
func isEmbed(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Iframe, atom.Video, atom.Audio, atom.Embed:
		return true
	case atom.Object:
		return dom.HasAttr(n, "data") && !dom.HasText(n) && dom.Find(n, dom.Is(atom.Img)) == nil
	case atom.Script:
		return strings.HasPrefix(dom.Attr(n, "src"), gistURL)
	}
	return false
}

const gistURL = "https://gist.github.com/"

// keepEmbed reduces a frame or a player to an <embed> with its URL and name. It reports whether there is one to keep.
func keepEmbed(n *html.Node) bool {
	kind := cmp.Or(map[atom.Atom]string{atom.Video: "Video", atom.Audio: "Audio"}[n.DataAtom], "Embed")
	source := ""
	dom.FindFrom(n, func(c *html.Node) bool {
		source = dom.FirstAttr(c, "data-src", "data-lazy-src", "src", "data")
		return source != ""
	})
	if strings.HasPrefix(source, gistURL) {
		source, _, _ = strings.Cut(source, ".js") // the script only writes the gist into the page
	}
	names := strings.ToLower(source + " " + dom.Attr(n, "title") + " " + dom.Attr(n, "id"))
	isTiny := len(dom.Attr(n, "width")) == 1 || len(dom.Attr(n, "height")) == 1
	isBackdrop := dom.HasAttr(n, "autoplay") && !dom.HasAttr(n, "controls")
	isWidget := plain.ContainsAny(names, "captcha", "advert", "_ads", "/ads", "ad content")
	if source == "" || isTiny || isBackdrop || dom.IsHidden(n) || isWidget {
		return false
	}
	if name := dom.OneLine(dom.FirstAttr(n, "title", "aria-label")); name != "" {
		kind = name
	}
	n.FirstChild, n.LastChild, n.Attr = nil, nil, []html.Attribute{{Key: "src", Val: source}, {Key: "title", Val: kind}}
	dom.Rename(n, atom.Embed)
	return true
}
