package clean

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// mathForms writes MathML's layout elements as TeX, for formulas that carry no source. Each %s is a child.
var mathForms = map[string]string{
	"mfrac": `\frac{%s}{%s}`, "mroot": `\sqrt[%[2]s]{%[1]s}`,
	"msup": `%s^{%s}`, "msub": `%s_{%s}`, "msubsup": `%s_{%s}^{%s}`,
	"mover": `%s^{%s}`, "munder": `%s_{%s}`, "munderover": `%s_{%s}^{%s}`,
}

const (
	typesetters = "script[src*=mathjax i], script[src*=katex i]"
	mathSources = "script[type^='math/tex']"
)

// rewriteMath reports whether n is a formula. If so it leaves one <math> whose
// alttext is TeX between dollars, in place of the two or three copies that
// typesetters write for eyes, screen readers and old browsers.
func rewriteMath(n *html.Node, class string) bool {
	if n.Data != "math" && n.Data != "script" && n.Data != "mjx-container" && !plain.ContainsAny(class, "math", "Math", "katex", "latex") {
		return false
	}
	var tex string
	isDisplay := dom.Holds(n, "script[type*=display], math[display=block], .katex-display")
	switch math := dom.FindFrom(n, "math"); {
	case dom.Is(n, mathSources):
		tex = dom.Source(n)
	case dom.Is(n, ".MathJax_Preview"), strings.HasPrefix(class, "MathJax") && dom.Is(dom.NextElement(n), mathSources):
		dom.Remove(n)
		return true
	case dom.Is(n, "img.math, img.latex"):
		tex = dom.Attr(n, "alt")
	case math != nil && dom.Is(n, "math, mjx-container, .katex, .katex-display, .mwe-math-element"):
		tex = cmp.Or(dom.FirstAttr(math, "alttext", "data-latex"), mathMLTeX(math))
		if source := dom.Find(math, "annotation[encoding*=tex i]"); source != nil {
			tex = dom.TextOf(source)
		}
	case dom.Is(n, ".math, .arithmatex, .math-container") && !dom.Has(n, "*"):
		tex, isDisplay = undelimit(dom.TextOf(n))
	}
	if dom.OneLine(tex) == "" {
		return false
	}
	math := formula(tex, isDisplay)
	dom.SetAttr(math, "id", dom.Attr(n, "id"))
	if isDisplay && !dom.IsWithin(n, "h1, h2, h3, h4, h5, h6, a") {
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
	dom.SetAttr(math, "alttext", dollars+dom.OneLine(tex)+dollars)
	return math
}

// bareTeX stops at the next opening, so an unclosed one costs little.
const bareTeX = `(?:[^\\$]|\\[^(\[])+?`

var bareMath = plain.Pattern(`\\\(` + bareTeX + `\\\)|\\\[` + bareTeX + `\\\]|\$\$[^$]+\$\$`)

// markBareMath makes formulas of the TeX that stands in the text, which escaping would spoil.
func markBareMath(n *html.Node) {
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		if c.Type != html.TextNode {
			if !dom.Is(c, "pre, code, math") {
				markBareMath(c)
			}
			continue
		}
		if !strings.ContainsAny(c.Data, `\$`) {
			continue
		}
		done := 0
		for _, at := range bareMath().FindAllStringIndex(c.Data, -1) {
			n.InsertBefore(dom.TextNode(c.Data[done:at[0]]), c)
			n.InsertBefore(formula(undelimit(c.Data[at[0]:at[1]])), c)
			done = at[1]
		}
		c.Data = c.Data[done:]
	}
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

func mathMLTeX(n *html.Node) string {
	var parts []any
	for _, c := range dom.Children(n) {
		parts = append(parts, mathMLTeX(c))
	}
	if len(parts) == 0 {
		parts = append(parts, dom.TextOf(n))
	}
	if form := mathForms[n.Data]; strings.Count(form, "%") == len(parts) {
		return fmt.Sprintf(form, parts...)
	}
	switch row := fmt.Sprint(parts...); n.Data {
	case "annotation", "annotation-xml":
		return ""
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

// tagScriptStyle makes a <sup> or <sub> of a span that only a style raises or lowers, as editors write them.
func tagScriptStyle(n *html.Node, class string) {
	switch align := dom.Style(n, "vertical-align"); {
	case n.DataAtom != atom.Span:
	case strings.HasPrefix(align, "super"), class == "superscript":
		dom.Rename(n, atom.Sup)
	case strings.HasPrefix(align, "sub"), class == "subscript":
		dom.Rename(n, atom.Sub)
	}
}
