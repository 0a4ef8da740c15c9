package extract

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/marker"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/encoding/charmap"
)

// printable drops control characters, which a terminal would obey, and
// invisible ones that only steer layout. That also frees them for use as marks
// while rendering.
func printable(s string) string {
	for i := range len(s) {
		if c := s[i]; c >= 0x7f || c < ' ' && c != '\n' && c != '\t' {
			return strings.Map(printableRune, s)
		}
	}
	return s
}

func printableRune(r rune) rune {
	switch r {
	case '\n', '\t':
		return r
	case '\u00A0', '\r', '\f':
		return ' '
	case '\u00AD', '\u200B', '\uFEFF', '\u202D', '\u202E', marker.MarkerCodeBlockNewline:
		return -1
	}
	if unicode.IsControl(r) {
		return -1
	}
	return r
}

// undoDoubleEncoding restores a page whose UTF-8 was read as Latin-1 and saved again. Such a
// page spells → as â and two control characters, so dropping those would lose what it says.
func undoDoubleEncoding(source []byte) []byte {
	// Its first character past ASCII must be one of Â to ô, which rules out most pages at once.
	if at := slices.IndexFunc(source, func(c byte) bool { return c >= utf8.RuneSelf }); at < 0 || source[at] != 0xC3 {
		return source
	}
	if once, err := charmap.ISO8859_1.NewEncoder().Bytes(source); err == nil && utf8.Valid(once) {
		return once
	}
	return source
}

// oneLine is s on one printable line.
func oneLine(s string) string { return strings.Join(strings.Fields(printable(s)), " ") }

// textOf is the text that a reader sees in n, on one line.
func textOf(n *html.Node) string {
	var text strings.Builder
	writeText(&text, n)
	return oneLine(text.String())
}

func writeText(text *strings.Builder, n *html.Node) {
	switch {
	case n.Type == html.TextNode:
		text.WriteString(n.Data)
	case isUnseen(n):
	default:
		for c := n.FirstChild; c != nil; c = c.NextSibling {
			apart := c.DataAtom == atom.Br || isBlock(c)
			if apart {
				text.WriteByte(' ')
			}
			writeText(text, c)
			if apart {
				text.WriteByte(' ')
			}
		}
	}
}

// isUnseen reports whether n never shows text to a reader.
func isUnseen(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Svg, atom.Template, atom.Head, atom.Title, atom.Meta, atom.Link,
		atom.Iframe, atom.Noembed, atom.Noframes, atom.Canvas, atom.Video, atom.Audio, atom.Source,
		atom.Select, atom.Datalist, atom.Map, atom.Rp:
		return true
	}
	return n.Type == html.CommentNode || n.Type == html.DoctypeNode
}

// hasText reports whether n holds more than white space.
func hasText(n *html.Node) bool {
	if n.Type == html.TextNode {
		return strings.TrimSpace(n.Data) != ""
	}
	if isUnseen(n) {
		return false
	}
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		if hasText(c) {
			return true
		}
	}
	return false
}

// inSentence reports whether n has loose text beside it.
func inSentence(n *html.Node) bool {
	isWords := func(n *html.Node) bool { return n != nil && n.Type == html.TextNode && hasText(n) }
	return isWords(n.PrevSibling) || isWords(n.NextSibling)
}

// length measures text in bytes that are not white space. A CJK character
// counts three, which is about as many letters as say the same in English.
func length(s string) (n int) {
	for i := range len(s) {
		if s[i] > ' ' {
			n++
		}
	}
	return n
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func hasWord(s string) bool { return strings.ContainsFunc(s, isWordRune) }

func firstRune(s string) rune { r, _ := utf8.DecodeRuneInString(s); return r }

func lastRune(s string) rune { r, _ := utf8.DecodeLastRuneInString(s); return r }

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
