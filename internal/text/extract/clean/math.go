package clean

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// mathForms writes MathML's layout elements as TeX, for formulas that carry no source.
var mathForms = []struct {
	name  string
	parts int
	tex   string
}{
	{"mfrac", 2, `\frac{%s}{%s}`}, {"msup", 2, `%s^{%s}`}, {"msub", 2, `%s_{%s}`}, {"msubsup", 3, `%s_{%s}^{%s}`},
	{"mover", 2, `%s^{%s}`}, {"munder", 2, `%s_{%s}`}, {"munderover", 3, `%s_{%s}^{%s}`}, {"mroot", 2, `\sqrt[%[2]s]{%[1]s}`},
}

// rewriteMath reports whether n is a formula. If so it leaves one <math> whose
// alttext is TeX between dollars, in place of the two or three copies that
// typesetters write for eyes, screen readers and old browsers.
func rewriteMath(n *html.Node, class string) bool {
	var tex string
	display := false
	switch {
	case n.DataAtom == atom.Script && strings.HasPrefix(dom.Attr(n, "type"), "math/tex") && n.FirstChild != nil:
		tex, display = n.FirstChild.Data, strings.Contains(dom.Attr(n, "type"), "display")
	case n.DataAtom == atom.Math:
		tex, display = mathTeX(n), dom.Attr(n, "display") == "block"
	case n.Data != "mjx-container" && !plain.ContainsAny(class, "math", "Math", "katex", "latex"):
		return false
	case dom.HasClass(n, "MathJax_Preview") || strings.HasPrefix(class, "MathJax") && isMathSource(dom.NextElement(n)):
		dom.Remove(n)
		return true
	case n.DataAtom == atom.Img && dom.HasClass(n, "math", "latex"):
		tex = dom.Attr(n, "alt")
	case n.Data == "mjx-container" || dom.HasClass(n, "katex", "katex-display", "mwe-math-element"):
		if math := dom.Find(n, dom.Is(atom.Math)); math != nil {
			tex, display = mathTeX(math), dom.Attr(math, "display") == "block" || dom.HasClass(n, "katex-display")
		}
	case dom.HasClass(n, "math", "arithmatex", "math-container") && n.FirstChild != nil && len(dom.Children(n)) == 0:
		tex, display = undelimit(dom.TextOf(n))
	}
	tex = dom.OneLine(tex)
	if tex == "" {
		return false
	}
	math := formula(tex, display)
	dom.SetAttr(math, "id", dom.Attr(n, "id"))
	if display && dom.Closest(n, func(n *html.Node) bool { return dom.IsHeading(n) || n.DataAtom == atom.A }) == nil {
		math = dom.Element(atom.Div, math)
	}
	n.Parent.InsertBefore(math, n)
	dom.Remove(n)
	return true
}

func formula(tex string, display bool) *html.Node {
	dollars := "$"
	if display {
		dollars = "$$"
	}
	math := dom.Element(atom.Math, dom.TextNode(tex))
	dom.SetAttr(math, "alttext", dollars+tex+dollars)
	return math
}

func loadsTypesetter(n *html.Node) bool {
	return n.DataAtom == atom.Script && plain.ContainsAny(strings.ToLower(dom.Attr(n, "src")), "mathjax", "katex")
}

var bareMath = sync.OnceValue(func() *regexp.Regexp {
	const tex = `(?:[^\\$]|\\[^(\[])+?` // it stops at the next opening, so an unclosed one costs little
	return regexp.MustCompile(`\\\(` + tex + `\\\)|\\\[` + tex + `\\\]|\$\$[^$]+\$\$`)
})

// markBareMath makes formulas of the TeX that stands in the text, which escaping would spoil.
func markBareMath(n *html.Node) {
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		if c.Type != html.TextNode {
			if !dom.Is(atom.Pre, atom.Code, atom.Math)(c) {
				markBareMath(c)
			}
			continue
		}
		if !strings.ContainsAny(c.Data, `\$`) {
			continue
		}
		done := 0
		for _, at := range bareMath().FindAllStringIndex(c.Data, -1) {
			tex, display := undelimit(c.Data[at[0]:at[1]])
			n.InsertBefore(dom.TextNode(c.Data[done:at[0]]), c)
			n.InsertBefore(formula(dom.OneLine(tex), display), c)
			done = at[1]
		}
		c.Data = c.Data[done:]
	}
}

func isMathSource(n *html.Node) bool {
	return n != nil && n.DataAtom == atom.Script && strings.HasPrefix(dom.Attr(n, "type"), "math/tex")
}

// undelimit reads TeX that waits for a typesetter in the browser.
func undelimit(text string) (tex string, display bool) {
	for i, pair := range [][2]string{{`\[`, `\]`}, {"$$", "$$"}, {`\(`, `\)`}, {"$", "$"}} {
		if inner, ok := strings.CutPrefix(text, pair[0]); ok {
			return strings.TrimSuffix(inner, pair[1]), i < 2
		}
	}
	if strings.HasPrefix(text, `\begin`) {
		return text, true
	}
	return "", false
}

func mathTeX(math *html.Node) string {
	source := dom.Find(math, func(n *html.Node) bool {
		return n.DataAtom == atom.Annotation && strings.Contains(strings.ToLower(dom.Attr(n, "encoding")), "tex")
	})
	if source != nil {
		return dom.TextOf(source)
	}
	return cmp.Or(dom.FirstAttr(math, "alttext", "data-latex"), mathMLTeX(math))
}

func mathMLTeX(n *html.Node) string {
	elements := dom.Children(n)
	if n.DataAtom == atom.Annotation || n.DataAtom == atom.AnnotationXml {
		return ""
	} else if len(elements) == 0 {
		return dom.TextOf(n)
	}
	parts := make([]any, len(elements))
	for i, c := range elements {
		parts[i] = mathMLTeX(c)
	}
	for _, form := range mathForms {
		if form.name == n.Data && form.parts == len(parts) {
			return fmt.Sprintf(form.tex, parts...)
		}
	}
	switch row := fmt.Sprint(parts...); n.Data {
	case "msqrt":
		return `\sqrt{` + row + "}"
	case "mtable":
		return `\begin{matrix}` + row + `\end{matrix}`
	case "mtr":
		return strings.TrimSuffix(row, " & ") + ` \\ `
	case "mtd":
		return row + " & "
	default:
		return row
	}
}

// scriptByStyle is Sup or Sub for a span that only a style raises or lowers, as editors write them, and otherwise 0.
func scriptByStyle(span *html.Node, class string) atom.Atom {
	_, align, _ := strings.Cut(dom.Attr(span, "style"), "vertical-align:")
	align = strings.TrimSpace(align)
	switch {
	case strings.HasPrefix(align, "super"), class == "superscript":
		return atom.Sup
	case strings.HasPrefix(align, "sub"), class == "subscript":
		return atom.Sub
	}
	return 0
}
