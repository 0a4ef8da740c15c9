package extract

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/plain"
)

// ampleText is more than a shell or a wall has to say.
const ampleText = 1500

// survey is a first look at a page, for telling shells and walls from content.
// It stops as soon as it has seen ample text, so most pages cost next to nothing.
type survey struct {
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

	stopgap *html.Node // a framework's mount that holds one bare line

	hasOwnFrame bool // a frame outside menus shows another page of the site
	hasFallback bool // <noscript> holds the content
	hasH1       bool
}

// place is where a survey's walk stands.
type place struct{ inMenu, inForm, inLink, inHeading, inCode, inHidden bool }

func surveyPage(doc *html.Node) *survey {
	s := &survey{}
	s.visit(doc, place{})
	return s
}

func (s *survey) isAmple() bool { return s.prose >= ampleText || s.listed >= 4*ampleText }

// visit reports whether n holds anything to read or see.
func (s *survey) visit(n *html.Node, at place) (filled bool) {
	if n.Type == html.TextNode {
		return s.read(n.Data, at)
	}
	switch n.DataAtom {
	case atom.Script:
		if kind := attr(n, "type"); kind == "" || kind == "module" || plain.ContainsAny(kind, "javascript", "babel") {
			s.scripts = append(s.scripts, n)
		}
		return false
	case atom.Noscript:
		if !isFallbackContent(n) {
			s.notice.WriteString(strings.ToLower(textOf(n)) + " ")
			return false
		}
		s.hasFallback = s.hasFallback || hasText(n)
	case atom.Input, atom.Textarea, atom.Iframe, atom.Frame:
		if at.inHidden {
			return false
		}
		s.hasOwnFrame = s.hasOwnFrame || !at.inMenu && !isHidden(n) && isOwnFrame(n)
		s.fields = append(s.fields, n)
		return !at.inMenu && attr(n, "type") != "hidden"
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
		if at.inHeading = true; !at.inMenu && (s.headline == "" || isH1 && !s.hasH1) {
			s.headline, s.hasH1 = strings.ToLower(textOf(n)), isH1
		}
	case atom.Head:
	default:
		if isUnseen(n) && !hasAttr(n, "shadowrootmode") {
			return false
		}
	}
	at.inMenu, at.inHidden = at.inMenu || isMenu(n), at.inHidden || isHidden(n)
	for c := n.FirstChild; c != nil && !s.isAmple(); c = c.NextSibling {
		filled = s.visit(c, at) || filled
	}
	if !filled && !at.inMenu && n.Type == html.ElementNode {
		s.blanks = append(s.blanks, n)
	} else if slices.Contains(mountIDs, attr(n, "id")) && len(children(n)) <= 1 && find(n, isHeading) == nil && s.prose < minProse {
		s.stopgap = n
	}
	return filled
}

// isOwnFrame reports whether n is a frame with a relative address, or with its page inline.
func isOwnFrame(n *html.Node) bool {
	source := attr(n, "src")
	return n.DataAtom != atom.Input && (hasAttr(n, "srcdoc") || source != "" && !plain.ContainsAny(source, "//", "about:", "javascript:", "data:"))
}

// wrapsContent reports whether a form is the whole page, as in ASP.NET.
func wrapsContent(form *html.Node) bool {
	return find(form, func(n *html.Node) bool {
		return n.DataAtom == atom.Main || n.DataAtom == atom.Article || attr(n, "name") == "__VIEWSTATE"
	}) != nil
}

func isMenu(n *html.Node) bool {
	return is(atom.Nav, atom.Header, atom.Footer, atom.Aside, atom.Dialog)(n) ||
		hasClass(n, "nav", "navbar", "menu", "header", "footer", "sidebar", "cookie-banner") ||
		plain.ContainsAny(attr(n, "role"), "navigation", "banner", "contentinfo", "dialog")
}

func (s *survey) read(text string, at place) bool {
	size := length(text)
	if size == 0 || at.inMenu {
		return false
	}
	text = strings.ToLower(oneLine(text[:min(len(text), 4*ampleText)]))
	s.said.WriteString(text + " ")
	switch {
	case (saysLoading(text) || isPlaceholder(text)) && !at.inCode && !at.inLink && (!at.inHeading || !isWordRune(lastRune(text))):
		s.waits = s.waits || !at.inHidden && !at.inForm
		return false
	case at.inLink:
		s.listed += size
	case !at.inForm && !at.inHeading:
		s.prose += size
	}
	return true
}
