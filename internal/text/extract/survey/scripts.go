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

// How much text may stand around a gap before the page counts as already there.
const (
	textAroundMount = 600 // an empty place that a framework is known to fill
	textAroundWait  = 250 // a line that says "Loading…", or a template not yet filled in
	textAroundGap   = 120 // any other sign that something is to come
)

// mountIDs are the ids that frameworks and their templates render into.
var mountIDs = []string{
	"root", "app", "__next", "__nuxt", "___gatsby", "__docusaurus", "svelte", "q-app",
	"react-root", "app-root", "swagger-ui", "redoc",
}

// NeedsBrowser reports whether scripts have yet to write the page. Being short
// or having many scripts is never enough: there must be a gap for them to fill.
func (s *Survey) NeedsBrowser() bool {
	text := s.prose + s.listed/4
	switch {
	case s.isAmple():
		return false
	case text < dom.MinProse && s.hasOwnFrame:
		return true
	case s.hasFallback || len(s.scripts) == 0:
		return false
	case text < textAroundMount && slices.ContainsFunc(s.blanks, isMount), text < textAroundWait && (s.waits || s.scriptReplacesMount()):
		return true
	case text >= textAroundGap:
		return false
	case clean.AsksForScripts(s.said.String()), slices.ContainsFunc(s.blanks, isSkeleton), s.scriptFillsBlank(),
		s.prose == 0 && s.media == 0 && slices.ContainsFunc(s.blanks, isContentArea):
		return true
	}
	isBare := s.prose == 0 && s.media == 0 && len(s.fields) == 0
	return isBare && (s.said.Len() == 0 || s.listed == 0 && (clean.AsksForScripts(s.notice.String()) || slices.ContainsFunc(s.blanks, isNamedBlock)))
}

func isMount(n *html.Node) bool {
	return n.DataAtom == atom.Main || dom.Attr(n, "role") == "main" || slices.Contains(mountIDs, dom.Attr(n, "id")) ||
		slices.Contains([]string{"app-root", "redoc", "rapi-doc", "router-view", "router-outlet"}, n.Data) ||
		dom.HasAttr(n, "ng-view") || dom.HasAttr(n, "ui-view") || dom.HasAttr(n, "data-reactroot")
}

func isContentArea(n *html.Node) bool {
	return n.DataAtom == atom.Article || slices.Contains([]string{"content", "main", "view", "page"}, dom.Attr(n, "id"))
}

func isNamedBlock(n *html.Node) bool {
	return dom.Attr(n, "id") != "" && (dom.IsBlock(n) || n.DataAtom == 0)
}

// awaitsVisitor reports whether a blank is named as one that stays empty until someone acts.
func awaitsVisitor(n *html.Node) bool {
	return plain.ContainsAny(strings.ToLower(dom.Attr(n, "id")), "search", "error", "toast", "modal", "tooltip", "cookie")
}

// isSkeleton reports whether a blank element is a stand-in for content on its way.
func isSkeleton(n *html.Node) bool {
	return isLoadingMark(n) && dom.Closest(n, dom.IsHidden) == nil
}

func isLoadingMark(n *html.Node) bool {
	return dom.Attr(n, "aria-busy") == "true" || dom.Attr(n, "role") == "progressbar" ||
		plain.ContainsAny(strings.ToLower(dom.Attr(n, "class")+" "+dom.Attr(n, "id")), "skeleton", "spinner", "loading", "loader", "shimmer", "animate-pulse")
}

var loadingPhrases = []string{
	"loading", "please wait", "fetching", "one moment", "加载中", "正在加载", "読み込み中", "cargando", "chargement", "wird geladen", "загрузка",
}

// saysLoading reports whether lower-case text is just a line such as "Loading posts…".
func saysLoading(text string) bool {
	words := strings.TrimRight(text, ".… ")
	trailsOff := strings.HasSuffix(text, "...") || strings.HasSuffix(text, "…")
	for _, phrase := range loadingPhrases {
		isLongerForm := len(words) < 50 && strings.HasPrefix(words, phrase) && (trailsOff || strings.Contains(words, "please wait"))
		if words == phrase || isLongerForm {
			return true
		}
	}
	return false
}

func isPlaceholder(text string) bool {
	return strings.HasPrefix(text, "{{") && strings.HasSuffix(text, "}}")
}

// scriptReplacesMount reports whether an inline script overwrites a mount that holds only a line of text.
func (s *Survey) scriptReplacesMount() bool {
	return s.bareMount != nil && s.runsAny([]string{".innerHTML", ".replaceChildren", "createRoot(", "createApp("}) &&
		s.runsAny(namesInScripts(dom.Attr(s.bareMount, "id")))
}

func namesInScripts(id string) []string {
	return []string{`"` + id + `"`, "'" + id + "'", "#" + id, id + ".innerHTML", id + ".textContent"}
}

// scriptFillsBlank reports whether an inline script writes into the page or into one of its blanks.
func (s *Survey) scriptFillsBlank() bool {
	blanks := slices.DeleteFunc(slices.Clone(s.blanks), func(n *html.Node) bool { return !isNamedBlock(n) || awaitsVisitor(n) })
	for _, script := range s.scripts {
		if script.FirstChild == nil {
			continue
		}
		code := script.FirstChild.Data
		if s.prose == 0 && plain.ContainsAny(code, "document.write(", "attachShadow(", "body.innerHTML") ||
			s.prose+s.listed == 0 && strings.Contains(code, "body.append") && !strings.Contains(code, ".src") { // and does not just load another script
			return true
		}
		if fillsAny(script, blanks[:min(len(blanks), maxGaps)]) {
			return true
		}
	}
	return false
}
