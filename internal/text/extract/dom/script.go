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
	if n.DataAtom != atom.Sup && n.DataAtom != atom.Sub {
		return ""
	}
	// Scripts in scripts are measured first, since reading each would repeat the work at every level.
	if Find(n, Is(atom.A)) != nil || rawLength(n) > maxScript {
		return ""
	}
	text := TextOf(n)
	before, after := textBeside(n.PrevSibling, false), textBeside(n.NextSibling, true)
	isPhrase := strings.Contains(text, " ") && !strings.ContainsAny(text, "+-−*/×")
	isLabel := n.DataAtom == atom.Sup && isPhrase && !unicode.IsDigit(LastRune(before))
	if !HasWord(text) || text[0] == '[' || isLabel {
		return ""
	}
	// A raised number, a slash and a lowered number are a fraction.
	if n.DataAtom == atom.Sub && isSlash(LastRune(before)) {
		return ""
	}
	if n.DataAtom == atom.Sup && isNumerator(n) {
		if unicode.IsDigit(LastRune(before)) {
			return " " + text
		}
		return ""
	}
	mark := "^"
	if n.DataAtom == atom.Sub {
		mark = "_"
		word := before[strings.LastIndexFunc(before, unicode.IsSpace)+1:]
		isChemical := strings.Trim(text, "0123456789") == "" && word != strings.ToLower(word) && !unicode.IsDigit(FirstRune(after))
		if word == "" || isChemical && !unicode.IsDigit(LastRune(word)) {
			return ""
		}
	} else if slices.Contains([]string{"st", "nd", "rd", "th", "er", "re", "ème", "tm", "sm"}, strings.ToLower(text)) {
		return ""
	}
	if text[0] != '(' && strings.ContainsFunc(strings.TrimLeft(text, "-−+"), func(r rune) bool { return !IsWordRune(r) && r != '.' && r != ',' }) {
		text = "(" + text + ")"
	} else if IsWordRune(FirstRune(after)) {
		text += " "
	}
	return mark + text
}

func isSlash(r rune) bool { return r == '/' || r == '⁄' }

func isNumerator(sup *html.Node) bool {
	bar := sup.NextSibling
	if bar == nil || bar.NextSibling == nil || bar.NextSibling.DataAtom != atom.Sub {
		return false
	}
	return bar.Type == html.TextNode && strings.TrimFunc(bar.Data, isSlash) == ""
}

func rawLength(n *html.Node) (length int) {
	for c := range n.Descendants() {
		length++
		if c.Type == html.TextNode {
			length += Length(c.Data) - 1
		}
		if length > maxScript {
			break
		}
	}
	return length
}

// textBeside is the first or last run of text in a neighbour.
func textBeside(n *html.Node, first bool) string {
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
