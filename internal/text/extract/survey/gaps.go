package survey

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// maxGaps bounds the search of the scripts for each empty element's name.
const maxGaps = 20

// maxOwnScript parts a page's own script from an inlined library, which names many things.
const maxOwnScript = 10_000

// IsIncomplete reports whether scripts have yet to add to a page's content, which has been cleaned and chosen.
func (s *Survey) IsIncomplete(content *html.Node, scripts []*html.Node) bool {
	if !anyIs(scripts, programs) {
		return false
	}
	waits := s.waits && !s.isAmple()
	var gaps []*html.Node
	dom.Walk(content, func(n *html.Node) bool {
		switch n.Data {
		case "pre", "code", "a", "button", "form", "blockquote":
			return false
		}
		if len(n.Attr) > 0 && (dom.IsHidden(n) || isMenu(n)) {
			return false
		}
		waits = waits || isLoadingLine(n)
		if isGap(n) && !dom.HasText(n) && !dom.Has(n, "img, embed") {
			gaps = append(gaps, n)
		}
		return !waits
	})
	return waits || slices.ContainsFunc(scripts, func(script *html.Node) bool {
		return len(dom.Source(script)) <= maxOwnScript && dom.Is(script, programs) && fillsAny(dom.Source(script), gaps)
	})
}

// isGap reports whether a script could find n by its id, and n is not one that stays empty until someone acts.
func isGap(n *html.Node) bool {
	id := strings.ToLower(dom.Attr(n, "id"))
	return id != "" && (dom.IsBlock(n) || n.DataAtom == 0) &&
		!plain.ContainsAny(id, "search", "error", "toast", "modal", "tooltip", "cookie")
}

func isLoadingLine(n *html.Node) bool {
	only := n.FirstChild
	for only != nil && only.NextSibling == nil && only.DataAtom == atom.Span {
		only = only.FirstChild
	}
	if only == nil || only.Type != html.TextNode || only.NextSibling != nil || len(only.Data) > 100 {
		return false
	}
	// The bare word may be the name of a state or a prop in a manual.
	text := strings.ToLower(strings.TrimSpace(only.Data))
	return saysLoading(text) && dom.IsBlock(n) && !dom.IsHeading(n) && (!dom.IsWordRune(dom.LastRune(text)) || dom.Is(n, loadingMarks))
}

var loadingPhrases = []string{
	"loading", "please wait", "fetching", "one moment", "加载中", "正在加载", "読み込み中", "cargando", "chargement",
	"wird geladen", "загрузка",
}

// saysLoading reports whether lower-case text is just a line such as "Loading posts…".
func saysLoading(text string) bool {
	words := strings.TrimRight(text, ".… ")
	goesOn := len(words) < 50 && dom.HasAnyPrefix(words, loadingPhrases...)
	return slices.Contains(loadingPhrases, words) || goesOn && plain.ContainsAny(text, "...", "…", "please wait")
}

// fillsAny reports whether a script's code writes into one of these elements.
func fillsAny(code string, gaps []*html.Node) bool {
	namesGap := slices.ContainsFunc(gaps[:min(len(gaps), maxGaps)], func(gap *html.Node) bool {
		id := dom.Attr(gap, "id")
		return strings.Contains(code, id) && plain.ContainsAny(code, `"`+id+`"`, "'"+id+"'", "#"+id, id+".innerHTML", id+".textContent")
	})
	return namesGap && (plain.ContainsAny(code, writes...) ||
		strings.Contains(code, ".append") && !plain.ContainsAny(code, "createElement('script')", `createElement("script")`))
}

var writes = []string{
	".innerHTML", ".textContent", ".innerText", ".insertAdjacent", ".replaceChildren", ".html(", "render(", "createApp(",
}
