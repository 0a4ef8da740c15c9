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
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/clean"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// ampleText is more than a shell or a wall has to say.
const ampleText = 1500

// Survey is a first look at a page, for telling shells and walls from content.
// It stops as soon as it has seen ample text, so most pages cost next to nothing.
type Survey struct {
	doc      *html.Node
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

	bareMounts []*html.Node // a framework's mounts that hold one bare line

	hasOwnFrame bool // a frame outside menus shows another page of the site
	hasFallback bool // <noscript> holds the content
	hasH1       bool
}

// place is where a survey's walk stands.
type place struct{ inMenu, inForm, inLink, inHeading, inCode, inHidden bool }

// Of surveys a page that has not been cleaned.
func Of(doc *html.Node) *Survey {
	s := &Survey{doc: doc}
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
		if dom.Is(n, programs) {
			s.scripts = append(s.scripts, n)
		}
		return false
	case atom.Noscript:
		if !clean.IsFallbackContent(n) {
			s.notice.WriteString(dom.LowerText(n) + " ")
			return false
		}
		s.hasFallback = s.hasFallback || dom.HasText(n)
	case atom.Input, atom.Textarea, atom.Iframe, atom.Frame:
		if at.inHidden {
			return false
		}
		s.hasOwnFrame = s.hasOwnFrame || !at.inMenu && !dom.IsHidden(n) && dom.Is(n, ownFrames)
		s.fields = append(s.fields, n)
		return !at.inMenu && dom.Attr(n, "type") != "hidden"
	case atom.Img, atom.Video, atom.Audio, atom.Canvas, atom.Object, atom.Embed:
		if !at.inMenu {
			s.media++
		}
		return !at.inMenu && !dom.Is(n, loadingMarks)
	case atom.Form, atom.Button, atom.Label: // in ASP.NET, a form is the whole page
		at.inForm = at.inForm || !dom.Has(n, "main, article, [name=__VIEWSTATE]")
	case atom.Pre, atom.Code:
		at.inCode = true
	case atom.A:
		at.inLink = true
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		isH1 := n.DataAtom == atom.H1
		at.inHeading = true
		if !at.inMenu && (s.headline == "" || isH1 && !s.hasH1) {
			s.headline, s.hasH1 = dom.LowerText(n), isH1
		}
	case atom.Head:
	default:
		if dom.IsUnseen(n) && !dom.HasAttr(n, "shadowrootmode") {
			return false
		}
	}
	at.inMenu = at.inMenu || isMenu(n)
	at.inHidden = at.inHidden || dom.IsHidden(n)
	for c := n.FirstChild; c != nil && !s.isAmple(); c = c.NextSibling {
		filled = s.visit(c, at) || filled
	}
	if !filled && !at.inMenu && n.Type == html.ElementNode {
		s.blanks = append(s.blanks, n)
	} else if s.prose < dom.MinProse && isGap(n) && dom.Is(n, mounts) && !dom.Has(n, "h1, h2, h3, * + *") {
		s.bareMounts = append(s.bareMounts, n)
	}
	return filled
}

func isMenu(n *html.Node) bool {
	return dom.Is(n, "nav, header, footer, aside, dialog, .nav, .navbar, .menu, .header, .footer, .sidebar, .cookie-banner, "+
		"[role=navigation], [role=banner], [role=contentinfo], [role$=dialog]")
}

func (s *Survey) read(text string, at place) bool {
	size := dom.Length(text)
	if size == 0 || at.inMenu {
		return false
	}
	text = strings.ToLower(dom.OneLine(text[:min(len(text), 4*ampleText)]))
	s.said.WriteString(text + " ")
	isPlaceholder := strings.HasPrefix(text, "{{") && strings.HasSuffix(text, "}}")
	isQuoted := at.inCode || at.inLink || at.inHeading && dom.IsWordRune(dom.LastRune(text))
	switch {
	case !isQuoted && (saysLoading(text) || isPlaceholder):
		s.waits = s.waits || !at.inHidden && !at.inForm
		return false
	case at.inLink:
		s.listed += size
	case !at.inForm && !at.inHeading:
		s.prose += size
	}
	return true
}
