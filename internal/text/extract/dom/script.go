package dom

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxScript is longer than any exponent or index. Small print is also set in <sub>.
const maxScript = 24

// ScriptText writes a <sup> or <sub> so that its formula keeps its value, as in
// 2^53, 2^(n-1) and log_2 8. It returns "" for other elements, and where the
// text reads well as it is, as in 1st, H2O and the link to a footnote.
func ScriptText(n *html.Node) string {
	// The limit on depth keeps scripts in scripts from being read again at every level.
	if n.DataAtom != atom.Sup && n.DataAtom != atom.Sub || Has(n, "a, :haschild(:haschild(:haschild(*)))") {
		return ""
	}
	text := TextOf(n)
	if Length(text) > maxScript || !HasWord(text) || text[0] == '[' {
		return ""
	}
	before, after := EdgeText(n.PrevSibling, false), FirstRune(EdgeText(n.NextSibling, true))
	followsDigit := unicode.IsDigit(LastRune(before))
	mark := "^"
	if n.DataAtom == atom.Sub {
		mark = "_"
		word := before[strings.LastIndexFunc(before, unicode.IsSpace)+1:]
		isChemical := strings.Trim(text, "0123456789") == "" && word != strings.ToLower(word)
		if word == "" || isSlash(LastRune(before)) || isChemical && !followsDigit && !unicode.IsDigit(after) {
			return ""
		}
	} else {
		isPhrase := strings.Contains(text, " ") && !strings.ContainsAny(text, "+-−*/×")
		isNumerator := isSlash(after) && Is(n.NextSibling.NextSibling, "sub")
		switch {
		case isNumerator && followsDigit:
			return " " + text
		case isNumerator, isPhrase && !followsDigit, slices.Contains(raisedEndings, strings.ToLower(text)):
			return ""
		}
	}
	isOperator := func(r rune) bool { return !IsWordRune(r) && r != '.' && r != ',' }
	if text[0] != '(' && strings.ContainsFunc(strings.TrimLeft(text, "-−+"), isOperator) {
		text = "(" + text + ")"
	} else if IsWordRune(after) {
		text += " "
	}
	return mark + text
}

var raisedEndings = []string{"st", "nd", "rd", "th", "er", "re", "ème", "tm", "sm"}

func isSlash(r rune) bool { return r == '/' || r == '⁄' }

// EdgeText is the first or last run of text in n, which may be nil.
func EdgeText(n *html.Node, first bool) string {
	for n != nil && n.Type != html.TextNode && n.DataAtom != atom.Sup && n.DataAtom != atom.Sub {
		if first {
			n = n.FirstChild
		} else {
			n = n.LastChild
		}
	}
	if n == nil || n.Type != html.TextNode {
		return ""
	}
	return n.Data
}
