package clean

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// gutterClasses mark the line numbers that highlighters put beside code.
var gutterClasses = []string{"ln", "lnt", "lnr", "hljs-ln-numbers", "blob-num", "lines-num", "crayon-nums", "select-none"}

// gutterWords do the same anywhere in a class.
var gutterWords = []string{"gutter", "lineno", "line-no", "line_no", "lineNo", "linenum", "line-num", "line_num", "ineNum"}

// lineClasses mark an inline element that a style sheet makes a line of.
var lineClasses = []string{"line", "code-line", "token-line", "ec-line", "cm-line", "gatsby-highlight-code-line", "giallo-l"}

// languagePrefixes start the classes that name a language.
var languagePrefixes = []string{"language-", "lang-", "highlight-source-", "highlight-text-", "highlight-", "src-", "prism-code-"}

// bareLanguages are taken from a class that has no prefix.
var bareLanguages = []string{
	"bash", "c", "console", "cpp", "csharp", "css", "diff", "elixir", "go", "haskell", "html", "java", "javascript",
	"js", "json", "kotlin", "lua", "perl", "php", "powershell", "python", "r", "ruby", "rust", "scala", "sh", "shell",
	"sql", "swift", "toml", "ts", "typescript", "xml", "yaml",
}

// editorClasses mark code that an editor or a highlighter lays out without a <pre>.
var editorClasses = []string{"cm-content", "CodeMirror-code", "crayon-pre", "js-file-line-container", "hljs-ln"}

func isCodeBlock(n *html.Node, class string) bool {
	switch n.DataAtom {
	case atom.Pre, atom.Xmp, atom.Listing:
		return true
	case atom.Code: // a style sheet makes a block of it
		return n.Parent.DataAtom == atom.Div && !dom.InSentence(n) && strings.Contains(codeText(n), "\n")
	case atom.Td:
		return holdsHunk(n) || class == "code" && dom.Find(n, isCodeLine) != nil && dom.Find(n, dom.Is(atom.Pre)) == nil
	case atom.Div, atom.Table:
		return class != "" && dom.HasClass(n, editorClasses...) || n.DataAtom == atom.Table && isNumberedLines(n) ||
			class == "fragment" && dom.Find(n, isCodeLine) != nil || // Doxygen
			class == "patch" && holdsHunk(n) ||
			plain.ContainsAny(dom.Attr(n, "style"), "white-space: pre;", "white-space:pre;") && strings.Contains(dom.Attr(n, "style"), "monospace")
	}
	return false
}

// isNumberedLines reports whether a table has a row for each line of code, with its number in a gutter.
func isNumberedLines(table *html.Node) bool {
	row := dom.Find(table, dom.Is(atom.Tr))
	if row == nil || dom.NextElement(row) == nil {
		return false
	}
	cells := dom.Children(row)
	return len(cells) == 2 && isGutter(cells[0]) && (dom.HasText(cells[0]) || dom.HasAttr(cells[0], "data-line-number"))
}

// dropGutterColumn undoes a table that only puts line numbers beside code.
func dropGutterColumn(table *html.Node) {
	row := dom.Find(table, dom.Is(atom.Tr))
	if row == nil || dom.NextElement(row) != nil {
		return
	}
	cells := dom.Children(row)
	if len(cells) == 2 && (isGutter(cells[0]) || dom.Find(cells[0], dom.Is(atom.Pre)) != nil && isCounting(dom.TextOf(cells[0]))) {
		dom.Remove(cells[0])
		dom.SetAttr(table, "role", "presentation")
	}
}

func isCounting(text string) bool {
	return isNumbers(text) && (text == "1" || strings.Contains(text, " "))
}

var copyLabels = []string{"copy", "copy code", "copied", "copied!", "copy to clipboard", "copy copied!", "复制", "复制代码"}

func isCopyButton(n *html.Node, class string) bool {
	if n.DataAtom == atom.Button || n.Data == "clipboard-copy" || plain.ContainsAny(class, "copy", "Copy", "clipboard") {
		if dom.Find(n, dom.Is(atom.Pre, atom.Code, atom.P)) == nil {
			return dom.HasClass(n, "copybutton", "copybtn") || dom.Attr(n, "id") == "copy-path" || slices.Contains(copyLabels, strings.ToLower(dom.TextOf(n)))
		}
	}
	return false
}

// splitVariants gives each its own block when a <pre> holds one sample in several dialects.
func splitVariants(pre *html.Node) []*html.Node {
	variants := dom.Outermost(pre, func(n *html.Node) bool {
		return n.DataAtom == atom.Code && strings.Contains(dom.Attr(n, "class"), "language-")
	})
	if len(variants) < 2 || pre.DataAtom != atom.Pre || slices.ContainsFunc(variants, dom.InSentence) {
		return []*html.Node{pre}
	}
	for i, code := range variants {
		variants[i] = dom.Element(atom.Pre, code)
		pre.Parent.InsertBefore(variants[i], pre)
	}
	dom.Remove(pre)
	return variants
}

// flattenCode leaves a <pre> with just its text, and its language in the lang attribute.
func flattenCode(pre *html.Node) {
	language := codeLanguage(pre)
	if label := dom.PreviousElement(pre); label != nil && language != "" && !dom.IsHeading(label) && strings.EqualFold(dom.TextOf(label), language) {
		dom.Remove(label)
	}
	anchors := anchorsIn(pre)
	markEdits(pre)
	code := dom.Printable(withDiffSigns(codeText(pre)))
	if pre.DataAtom == atom.Td {
		dom.WrapChildren(pre, dom.Element(atom.Pre))
		pre = pre.FirstChild
	}
	dom.SetText(pre, code)
	dom.Rename(pre, atom.Pre)
	pre.Attr = []html.Attribute{{Key: "lang", Val: language}, {Key: "id", Val: dom.Attr(pre, "id")}, {Key: dom.InnerAnchors, Val: anchors}}
}

// codeText is the code in n as a reader would copy it.
func codeText(n *html.Node) string {
	code := string(appendCode(nil, n))
	code = strings.TrimRight(code, " \t\r\n")
	indented := strings.TrimLeft(code, " \t\r\n")
	return code[strings.LastIndexByte(code[:len(code)-len(indented)], '\n')+1:]
}

func appendCode(code []byte, n *html.Node) []byte {
	endLine := func() {
		if len(code) > 0 && !bytes.HasSuffix(code, []byte("\n")) {
			code = append(code, '\n')
		}
	}
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		switch {
		case c.Type == html.TextNode:
			code = append(code, c.Data...)
		case c.DataAtom == atom.Br:
			code = append(code, '\n')
		case dom.IsUnseen(c) || isCodeDecoration(c):
		case dom.ScriptText(c) != "":
			code = append(code, dom.ScriptText(c)...)
		case c.DataAtom == atom.Td || !dom.IsBlock(c) && !isCodeLine(c):
			code = appendCode(code, c)
		default:
			if dom.IsBlock(c) {
				endLine()
			}
			start := len(code)
			code = appendCode(code, c)
			if sign := diffSign(c); sign != ' ' && isCodeLine(c) {
				code = slices.Insert(code, start, signMark[0], sign)
			}
			if endsOwnLine(c) && !dom.HasClass(c, "gatsby-highlight-code-line") {
				continue
			}
			endLine()
			if len(code) == start && (isCodeLine(c) || c.FirstChild == nil) {
				code = append(code, '\n')
			}
		}
	}
	return code
}

func isCodeLine(n *html.Node) bool {
	return len(n.Attr) > 0 && (strings.Contains(dom.Attr(n, "class"), "l") && dom.HasClass(n, lineClasses...) || dom.HasAttr(n, "data-line"))
}

// endsOwnLine reports whether the markup already has a line break after a line's element.
func endsOwnLine(line *html.Node) bool {
	next := line.NextSibling
	return next != nil && (next.DataAtom == atom.Br || next.Type == html.TextNode && strings.HasPrefix(next.Data, "\n"))
}

// isCodeDecoration reports whether n stands in a code block without being code.
func isCodeDecoration(n *html.Node) bool {
	if n.DataAtom == atom.Button || n.DataAtom == atom.Textarea {
		return true
	}
	if len(n.Attr) == 0 || n.DataAtom == atom.Code {
		return false
	}
	return isGutter(n) || len(dom.Attr(n, "class")) > 2 && dom.HasClass(n, "copy", "copy-button", "copybtn", "code-copy", "language-id", "playground-link", "ttc")
}

func isGutter(n *html.Node) bool {
	if text := n.FirstChild; text != nil && text.Type == html.TextNode && !isNumbers(text.Data) { // most tokens, quickly
		return false
	}
	isNamed := dom.HasClass(n, gutterClasses...) || plain.ContainsAny(dom.Attr(n, "class"), gutterWords...)
	cannotBeCopied := dom.Attr(n, "aria-hidden") == "true" || plain.ContainsAny(dom.Attr(n, "style"), "user-select:none", "user-select: none")
	return (isNamed || cannotBeCopied) && isNumbers(dom.TextOf(n)) && !isCodeLine(n)
}

func isNumbers(text string) bool { return strings.Trim(text, "0123456789 .:|\t\n\u00A0") == "" }

// codeLanguage looks on the block, on its <code>, and on the wrappers around it.
func codeLanguage(pre *html.Node) string {
	holders := []*html.Node{pre}
	if code := dom.Find(pre, dom.Is(atom.Code)); code != nil {
		holders = []*html.Node{code, pre}
	}
	for n := pre.Parent; n != nil && n.DataAtom != atom.Body && len(holders) < 5; n = n.Parent {
		holders = append(holders, n)
	}
	for _, n := range holders {
		name := declaredLanguage(n)
		if name == "" && (n == pre || n.DataAtom == atom.Code) {
			name = dom.Attr(n, "lang")
		}
		name = strings.ToLower(name)
		switch {
		case name == "":
		case slices.Contains([]string{"default", "none", "nohighlight", "plain", "plaintext", "undefined", "auto", "en"}, name),
			strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+#._-") != "":
			return ""
		default:
			return name
		}
	}
	return ""
}

func declaredLanguage(n *html.Node) string {
	if name := dom.FirstAttr(n, "data-language", "data-lang", "data-code-language", "language"); name != "" {
		return name
	}
	classes := strings.Fields(dom.Attr(n, "class"))
	for i, class := range classes {
		if class == "brush:" && i+1 < len(classes) {
			return strings.TrimSuffix(classes[i+1], ";")
		}
		for _, prefix := range languagePrefixes {
			if name, ok := strings.CutPrefix(class, prefix); ok && !plain.ContainsAny(name, "wrap", "container", "block", "line") {
				return name
			}
		}
	}
	for _, class := range classes {
		if slices.Contains(bareLanguages, class) {
			return class
		}
	}
	return ""
}
