package clean

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
)

// What highlighters and editors make of code.
const (
	// Line numbers, by their name or by being kept from copying.
	gutters = ".ln, .lnt, .lnr, .hljs-ln-numbers, .blob-num, .lines-num, .crayon-nums, .select-none, [class*=gutter], " +
		"[class*=lineno i], [class*=line-no], [class*=line_no], [class*=linenum i], [class*=line-num], [class*=line_num], " +
		"[aria-hidden=true], [style*='user-select:none'], [style*='user-select: none']"
	// Elements that a style sheet makes a line of.
	codeLines = ".line, .code-line, .token-line, .ec-line, .cm-line, .gatsby-highlight-code-line, .giallo-l, [data-line]"
	// What stands in a code block without being code.
	decorations = "button, textarea, .copy, .copy-button, .copybtn, .code-copy, .language-id, .playground-link, .ttc"
	// Code that is laid out without a <pre>.
	editors = ".cm-content, .CodeMirror-code, .crayon-pre, .hljs-ln"
	// A diff with an element for each line, as cgit and gitweb write it.
	hunks = ":haschild(div.hunk:contains('@@'), div.chunk_header:contains('@@'))"
)

// languagePrefixes start the classes that name a language.
var languagePrefixes = []string{"language-", "lang-", "highlight-source-", "highlight-text-", "highlight-", "src-", "prism-code-", "brush:"}

// bareLanguages are taken from a class that has no prefix.
var bareLanguages = []string{
	"bash", "c", "console", "cpp", "csharp", "css", "diff", "elixir", "go", "haskell", "html", "java", "javascript",
	"js", "json", "kotlin", "lua", "perl", "php", "powershell", "python", "r", "ruby", "rust", "scala", "sh", "shell",
	"sql", "swift", "toml", "ts", "typescript", "xml", "yaml",
}

func isCodeBlock(n *html.Node, class string) bool {
	switch n.DataAtom {
	case atom.Pre, atom.Xmp, atom.Listing:
		return true
	case atom.Code: // a style sheet makes a block of it
		return n.Parent.DataAtom == atom.Div && !dom.InSentence(n) && strings.Contains(codeText(n), "\n")
	case atom.Td:
		return dom.Is(n, hunks) || class == "code" && dom.Has(n, codeLines) && !dom.Has(n, "pre")
	case atom.Div, atom.Table:
		return class != "" && dom.Is(n, editors) || class == "fragment" && dom.Has(n, codeLines) || // Doxygen
			class == "patch" && dom.Is(n, hunks) ||
			strings.Contains(dom.Attr(n, "style"), "monospace") && dom.Style(n, "white-space") == "pre"
	}
	return false
}

// dropGutterColumn undoes a table that only puts line numbers beside code.
func dropGutterColumn(table *html.Node) {
	first := dom.Find(table, "td, th")
	if !dom.Is(first, "tr:only-child > :nth-last-child(2)") {
		return
	}
	text := dom.TextOf(first)
	counts := isNumbers(text) && (text == "1" || strings.Contains(text, " "))
	if isGutter(first) || counts && dom.Has(first, "pre") {
		dom.Remove(first)
		dom.SetAttr(table, "role", "presentation")
	}
}

var copyLabels = []string{"copy", "copy code", "copied", "copied!", "copy to clipboard", "copy copied!", "复制", "复制代码"}

func isCopyButton(n *html.Node, class string) bool {
	mayBe := n.DataAtom == atom.Button || n.Data == "clipboard-copy" || plain.ContainsAny(class, "copy", "Copy", "clipboard")
	return mayBe && !dom.Has(n, "pre, code, p") &&
		(dom.Is(n, ".copybutton, .copybtn, #copy-path") || slices.Contains(copyLabels, dom.LowerText(n)))
}

// splitVariants gives each its own block when a <pre> holds one sample in several dialects.
func splitVariants(pre *html.Node) []*html.Node {
	variants := dom.Outermost(pre, "code[class*=language-]")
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

// flattenCode leaves a <pre> with just its text, and drops a label before it that only names its language.
func flattenCode(n *html.Node) {
	language, anchors := codeLanguage(n), anchorsIn(n)
	if label := dom.PreviousElement(n); label != nil && language != "" && !dom.IsHeading(label) && dom.LowerText(label) == language {
		dom.Remove(label)
	}
	markEdits(n)
	code := codeText(n)
	if n.DataAtom == atom.Td {
		n = dom.WrapChildren(n, atom.Pre)
	}
	setCode(n, code, language, anchors)
}

// setCode makes n a code block in the form that the later stages know.
func setCode(n *html.Node, code, language, anchors string) {
	dom.Reset(n, atom.Pre)
	dom.SetText(n, dom.Printable(withDiffSigns(code)))
	dom.SetAttr(n, "lang", language)
	dom.SetAttr(n, dom.InnerAnchors, anchors)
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
		case dom.IsUnseen(c), c.DataAtom != atom.Code && (isGutter(c) || dom.Is(c, decorations)):
		case dom.ScriptText(c) != "":
			code = append(code, dom.ScriptText(c)...)
		case c.DataAtom == atom.Td || !dom.IsBlock(c) && !dom.Is(c, codeLines):
			code = appendCode(code, c)
		default:
			if dom.IsBlock(c) {
				endLine()
			}
			start, isLine := len(code), dom.Is(c, codeLines)
			code = appendCode(code, c)
			if isLine {
				code = slices.Insert(code, start, []byte(diffSign(c))...)
			}
			if endsOwnLine(c) && !dom.Is(c, ".gatsby-highlight-code-line") {
				continue
			}
			endLine()
			if len(code) == start && (isLine || c.FirstChild == nil) {
				code = append(code, '\n')
			}
		}
	}
	return code
}

// endsOwnLine reports whether the markup already has a line break after a line's element.
func endsOwnLine(line *html.Node) bool {
	next := line.NextSibling
	return next != nil && (next.DataAtom == atom.Br || next.Type == html.TextNode && strings.HasPrefix(next.Data, "\n"))
}

func isGutter(n *html.Node) bool {
	if text := n.FirstChild; text != nil && text.Type == html.TextNode && !isNumbers(text.Data) { // most tokens, quickly
		return false
	}
	return dom.Is(n, gutters) && isNumbers(dom.TextOf(n)) && !dom.Is(n, codeLines)
}

func isNumbers(text string) bool { return strings.Trim(text, "0123456789 .:|\t\n\u00A0") == "" }

// codeLanguage looks on the block's <code>, on the block, and on the wrappers around it.
func codeLanguage(pre *html.Node) string {
	n := cmp.Or(dom.Find(pre, "code"), pre)
	name := cmp.Or(declaredLanguage(n), dom.Attr(n, "lang"), declaredLanguage(pre), dom.Attr(pre, "lang"))
	for wrapper, level := pre.Parent, 0; dom.Is(wrapper, ":not(body, html)") && level < 4; wrapper, level = wrapper.Parent, level+1 {
		name = cmp.Or(name, declaredLanguage(wrapper))
	}
	name = strings.ToLower(name)
	if slices.Contains([]string{"default", "none", "nohighlight", "plain", "plaintext", "undefined", "auto", "en"}, name) ||
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+#._-") != "" {
		return ""
	}
	return name
}

func declaredLanguage(n *html.Node) string {
	name, bare := dom.FirstAttr(n, "data-language", "data-lang", "data-code-language", "language"), ""
	for class := range strings.FieldsSeq(strings.Replace(dom.Attr(n, "class"), "brush: ", "brush:", 1)) {
		for _, prefix := range languagePrefixes {
			if rest, ok := strings.CutPrefix(class, prefix); ok && !plain.ContainsAny(rest, "wrap", "container", "block", "line") {
				name = cmp.Or(name, strings.TrimSuffix(rest, ";"))
			}
		}
		if slices.Contains(bareLanguages, class) {
			bare = cmp.Or(bare, class)
		}
	}
	return cmp.Or(name, bare)
}
