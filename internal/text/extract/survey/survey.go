// Package survey tells a page that is there to be read from one that scripts
// have yet to fill in, and from a wall that stands in its place.
//
//	Needs a browser   it runs a script and has a gap to fill: an empty #root or <main>,
//	                  a skeleton, "Loading…", or an element that an inline script
//	                  writes to; or its content is in a frame of the same site
//	Incomplete        it has text to read, but such a gap stands in that text
//	Script challenge  it carries a protection service's script, or says that it is
//	                  checking the browser
//	CAPTCHA           it has one and asks for proof, and has no form of another kind
//	Sign-in wall      its title or heading asks to sign in beside such a form, or
//	                  that demand is all that it says
package survey

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/clean"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// ampleText is more than a shell or a wall has to say.
const ampleText = 1500

// Survey is a first look at a page, for telling shells and walls from content.
// It stops as soon as it has seen ample text, so most pages cost next to nothing.
type Survey struct {
	prose    int             // length of the text outside menus, forms, headings and links
	listed   int             // length of the links outside menus
	said     strings.Builder // all the text outside menus, in lower case
	notice   strings.Builder // the text of <noscript>, in lower case
	headline string          // the first <h1> outside menus, or else the first heading, in lower case
	scripts  []*html.Node    // those that a browser would run
	blanks   []*html.Node    // blocks outside menus that hold no text, or only a word about loading
	fields   []*html.Node    // inputs, and frames
	waits    bool            // it shows a line such as "Loading…"
	media    int             // pictures and players outside menus

	bareMount *html.Node // a framework's mount that holds one bare line

	hasOwnFrame bool // a frame outside menus shows another page of the site
	hasFallback bool // <noscript> holds the content
	hasH1       bool
}

// place is where a survey's walk stands.
type place struct{ inMenu, inForm, inLink, inHeading, inCode, inHidden bool }

// Of surveys a page that has not been cleaned.
func Of(doc *html.Node) *Survey {
	s := &Survey{}
	s.visit(doc, place{})
	return s
}

func (s *Survey) isAmple() bool { return s.prose >= ampleText || s.listed >= 4*ampleText }

// visit reports whether n holds anything to read or see.
func (s *Survey) visit(n *html.Node, at place) (filled bool) {
	if n.Type == html.TextNode {
		return s.read(n.Data, at)
	}
	switch n.DataAtom {
	case atom.Script:
		if isProgram(n) {
			s.scripts = append(s.scripts, n)
		}
		return false
	case atom.Noscript:
		if !clean.IsFallbackContent(n) {
			s.notice.WriteString(strings.ToLower(dom.TextOf(n)) + " ")
			return false
		}
		s.hasFallback = s.hasFallback || dom.HasText(n)
	case atom.Input, atom.Textarea, atom.Iframe, atom.Frame:
		if at.inHidden {
			return false
		}
		s.hasOwnFrame = s.hasOwnFrame || !at.inMenu && !dom.IsHidden(n) && isOwnFrame(n)
		s.fields = append(s.fields, n)
		return !at.inMenu && dom.Attr(n, "type") != "hidden"
	case atom.Img, atom.Video, atom.Audio, atom.Canvas, atom.Object, atom.Embed:
		if !at.inMenu {
			s.media++
		}
		return !at.inMenu && !isLoadingMark(n)
	case atom.Form, atom.Button, atom.Label:
		at.inForm = at.inForm || n.DataAtom != atom.Form || !wrapsContent(n)
	case atom.Pre, atom.Code:
		at.inCode = true
	case atom.A:
		at.inLink = true
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		isH1 := n.DataAtom == atom.H1
		at.inHeading = true
		if !at.inMenu && (s.headline == "" || isH1 && !s.hasH1) {
			s.headline, s.hasH1 = strings.ToLower(dom.TextOf(n)), isH1
		}
	case atom.Head:
	default:
		if dom.IsUnseen(n) && !dom.HasAttr(n, "shadowrootmode") {
			return false
		}
	}
	at.inMenu, at.inHidden = at.inMenu || isMenu(n), at.inHidden || dom.IsHidden(n)
	for c := n.FirstChild; c != nil && !s.isAmple(); c = c.NextSibling {
		filled = s.visit(c, at) || filled
	}
	if !filled && !at.inMenu && n.Type == html.ElementNode {
		s.blanks = append(s.blanks, n)
	} else if slices.Contains(mountIDs, dom.Attr(n, "id")) && len(dom.Children(n)) <= 1 && dom.Find(n, dom.IsHeading) == nil && s.prose < dom.MinProse {
		s.bareMount = n
	}
	return filled
}

// isOwnFrame reports whether n is a frame with a relative URL, or with its page inline.
func isOwnFrame(n *html.Node) bool {
	source := dom.Attr(n, "src")
	return n.DataAtom != atom.Input && (dom.HasAttr(n, "srcdoc") || source != "" && !plain.ContainsAny(source, "//", "about:", "javascript:", "data:"))
}

// wrapsContent reports whether a form is the whole page, as in ASP.NET.
func wrapsContent(form *html.Node) bool {
	return dom.Find(form, func(n *html.Node) bool {
		return n.DataAtom == atom.Main || n.DataAtom == atom.Article || dom.Attr(n, "name") == "__VIEWSTATE"
	}) != nil
}

func isMenu(n *html.Node) bool {
	return dom.Is(atom.Nav, atom.Header, atom.Footer, atom.Aside, atom.Dialog)(n) ||
		dom.HasClass(n, "nav", "navbar", "menu", "header", "footer", "sidebar", "cookie-banner") ||
		plain.ContainsAny(dom.Attr(n, "role"), "navigation", "banner", "contentinfo", "dialog")
}

func (s *Survey) read(text string, at place) bool {
	size := dom.Length(text)
	if size == 0 || at.inMenu {
		return false
	}
	text = strings.ToLower(dom.OneLine(text[:min(len(text), 4*ampleText)]))
	s.said.WriteString(text + " ")
	isQuoted := at.inCode || at.inLink || at.inHeading && dom.IsWordRune(dom.LastRune(text))
	switch {
	case !isQuoted && (saysLoading(text) || isPlaceholder(text)):
		s.waits = s.waits || !at.inHidden && !at.inForm
		return false
	case at.inLink:
		s.listed += size
	case !at.inForm && !at.inHeading:
		s.prose += size
	}
	return true
}
