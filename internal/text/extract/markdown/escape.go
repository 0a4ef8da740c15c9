package markdown

import (
	"strings"
	"unicode"

	"github.com/JohannesKaufmann/html-to-markdown/v2/marker"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/devinify/devinify/internal/text/extract/dom"
)

// escapeText joins neighbouring runs of text, so that each is judged whole, and escapes them.
func escapeText(n *html.Node, inLink bool) {
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		switch {
		case c.Type == html.TextNode:
			if next := c.NextSibling; next != nil && next.Type == html.TextNode {
				var joined strings.Builder
				joined.WriteString(c.Data)
				for ; next != nil && next.Type == html.TextNode; next = c.NextSibling {
					joined.WriteString(next.Data)
					dom.Remove(next)
				}
				c.Data = joined.String()
			}
			c.Data = escape(c.Data, inLink)
		case c.DataAtom != atom.Pre && c.DataAtom != atom.Code:
			escapeText(c, inLink || c.DataAtom == atom.A)
		}
	}
}

// escape keeps a run of text from being read as Markdown, with as few
// backslashes as will do: agents copy names such as snake_case and a[i] from it.
// What matters only at the start of a line gets the library's mark, which the
// library turns into a backslash or drops once the lines are known.
func escape(text string, inLink bool) string {
	var escaped strings.Builder
	done := 0
	insert := func(at int, mark byte) {
		escaped.WriteString(text[done:at])
		escaped.WriteByte(mark)
		done = at
	}
	if at := blockSyntaxAt(text); at >= 0 && !inLink {
		insert(at, byte(marker.MarkerEscaping))
	}
	for i := range len(text) {
		switch text[i] {
		case '\\', '`', '*', '_', '[', ']', '<', '&', '~':
			if isInlineSyntax(text[:i], text[i], text[i+1:], inLink) {
				insert(i, '\\')
			}
		}
	}
	if escaped.Len() == 0 {
		return text
	}
	return escaped.String() + text[done:]
}

// blockSyntaxAt finds the character that would start a heading, list, quote or rule if text began a line.
func blockSyntaxAt(text string) int {
	rest := strings.TrimLeft(text, " \t\n")
	if dom.HasAnyPrefix(rest, "#", "-", "+", ">", "=", "* ", "_ ") {
		return len(text) - len(rest)
	}
	if after := strings.TrimLeft(rest, "0123456789"); after != rest && dom.HasAnyPrefix(after, ".", ")") {
		return len(text) - len(after)
	}
	return -1
}

func isInlineSyntax(before string, c byte, after string, inLink bool) bool {
	previous, next := dom.LastRune(before), dom.FirstRune(after)
	switch c {
	case '\\':
		return after == "" || unicode.IsSpace(next) || strings.ContainsRune("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", next)
	case '*':
		return next != ' ' || previous != ' ' && before != ""
	case '_':
		return next != ' ' && !dom.IsWordRune(dom.LastRune(strings.TrimRight(before[max(0, len(before)-16):], "_")))
	case '[':
		return inLink
	case ']':
		return inLink || next == '(' || next == ':'
	case '<':
		return next == '/' || next == '!' || next == '?' || 'a' <= next|0x20 && next|0x20 <= 'z'
	case '&':
		name, _, closed := strings.Cut(after[:min(len(after), 10)], ";")
		return closed && name != "" && !strings.Contains(name, " ")
	case '~':
		return next == '~' || previous == '~'
	}
	return true
}
