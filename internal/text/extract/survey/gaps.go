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
	if !slices.ContainsFunc(scripts, isProgram) {
		return false
	}
	waits := s.waits && !s.isAmple()
	var gaps []*html.Node
	dom.Walk(content, func(n *html.Node) bool {
		switch n.DataAtom {
		case atom.Pre, atom.Code, atom.A, atom.Button, atom.Form, atom.Blockquote:
			return false
		}
		if waits || len(n.Attr) > 0 && (dom.IsHidden(n) || isMenu(n)) {
			return false
		}
		if dom.IsBlock(n) && !dom.IsHeading(n) && isLoadingLine(n) {
			waits = true
		} else if len(gaps) < maxGaps && isGap(n) {
			gaps = append(gaps, n)
		}
		return true
	})
	return waits || slices.ContainsFunc(scripts, func(script *html.Node) bool {
		return script.FirstChild != nil && len(script.FirstChild.Data) <= maxOwnScript && fillsAny(script, gaps)
	})
}

func isGap(n *html.Node) bool {
	return isNamedBlock(n) && !dom.HasText(n) && !awaitsVisitor(n) && dom.Find(n, dom.Is(atom.Img, atom.Embed)) == nil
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
	text := strings.ToLower(dom.OneLine(only.Data))
	return saysLoading(text) && (!dom.IsWordRune(dom.LastRune(text)) || isLoadingMark(n))
}

func isProgram(script *html.Node) bool {
	kind := dom.Attr(script, "type")
	return kind == "" || kind == "module" || plain.ContainsAny(kind, "javascript", "babel")
}

// fillsAny reports whether an inline script writes into one of these elements.
func fillsAny(script *html.Node, gaps []*html.Node) bool {
	if len(gaps) == 0 || script.FirstChild == nil || !isProgram(script) {
		return false
	}
	code := script.FirstChild.Data
	named := slices.DeleteFunc(slices.Clone(gaps), func(gap *html.Node) bool { return !strings.Contains(code, dom.Attr(gap, "id")) })
	if len(named) == 0 {
		return false
	}
	loadsScript := strings.Contains(code, "createElement('script')") || strings.Contains(code, `createElement("script")`)
	writes := plain.ContainsAny(code, ".innerHTML", ".textContent", ".innerText", ".insertAdjacent", ".replaceChildren", ".html(", "render(")
	if !writes && (loadsScript || !strings.Contains(code, ".append")) {
		return false
	}
	return slices.ContainsFunc(named, func(gap *html.Node) bool { return plain.ContainsAny(code, namesInScripts(dom.Attr(gap, "id"))...) })
}
