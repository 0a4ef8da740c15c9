package dom

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/marker"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Printable drops control characters, which a terminal would obey, and
// invisible ones that only steer layout. That also frees them for use as marks
// while rendering.
func Printable(s string) string {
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

// OneLine is s on one printable line.
func OneLine(s string) string { return strings.Join(strings.Fields(Printable(s)), " ") }

// TextOf is the text that a reader sees in n, on one line.
func TextOf(n *html.Node) string {
	var text strings.Builder
	WriteText(&text, n)
	return OneLine(text.String())
}

// WriteText writes the text that a reader sees in n, with its white space.
func WriteText(text *strings.Builder, n *html.Node) {
	switch {
	case n.Type == html.TextNode:
		text.WriteString(n.Data)
	case IsUnseen(n):
	default:
		for c := n.FirstChild; c != nil; c = c.NextSibling {
			apart := c.DataAtom == atom.Br || IsBlock(c)
			if apart {
				text.WriteByte(' ')
			}
			if script := ScriptText(c); script != "" {
				text.WriteString(script)
			} else {
				WriteText(text, c)
			}
			if apart {
				text.WriteByte(' ')
			}
		}
	}
}

// IsUnseen reports whether n never shows text to a reader.
func IsUnseen(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Svg, atom.Template, atom.Head, atom.Title, atom.Meta, atom.Link,
		atom.Iframe, atom.Noembed, atom.Noframes, atom.Canvas, atom.Video, atom.Audio, atom.Source,
		atom.Select, atom.Datalist, atom.Map, atom.Rp, atom.Rt:
		return true
	}
	return n.Type == html.CommentNode || n.Type == html.DoctypeNode
}

// HasText reports whether n holds more than white space.
func HasText(n *html.Node) bool {
	if n.Type == html.TextNode {
		return strings.TrimSpace(n.Data) != ""
	}
	if IsUnseen(n) {
		return false
	}
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		if HasText(c) {
			return true
		}
	}
	return false
}

// InSentence reports whether n has loose text beside it.
func InSentence(n *html.Node) bool {
	isWords := func(n *html.Node) bool { return n != nil && n.Type == html.TextNode && HasText(n) }
	return isWords(n.PrevSibling) || isWords(n.NextSibling)
}

// Length measures text in bytes that are not white space. A CJK character
// counts three, which is about as many letters as say the same in English.
func Length(s string) (n int) {
	for i := range len(s) {
		if s[i] > ' ' {
			n++
		}
	}
	return n
}

// IsWordRune reports whether r is a letter or a digit.
func IsWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// HasWord reports whether s holds a letter or a digit.
func HasWord(s string) bool { return strings.ContainsFunc(s, IsWordRune) }

// FirstRune is the first character of s.
func FirstRune(s string) rune { r, _ := utf8.DecodeRuneInString(s); return r }

// LastRune is the last character of s.
func LastRune(s string) rune { r, _ := utf8.DecodeLastRuneInString(s); return r }

// HasAnyPrefix reports whether s starts with any of prefixes.
func HasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// LowerText is TextOf in lower case.
func LowerText(n *html.Node) string { return strings.ToLower(TextOf(n)) }

// Source is the text of an element that holds nothing else, such as a script.
func Source(n *html.Node) string {
	if n.FirstChild == nil {
		return ""
	}
	return n.FirstChild.Data
}

// MinProse is the length of a short sentence.
const MinProse = 60

// NameWords splits a name at punctuation, digits and capitals, into lower-case words.
func NameWords(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for i := 0; i <= len(name); i++ {
			isLetter := i < len(name) && 'a' <= name[i]|0x20 && name[i]|0x20 <= 'z'
			if isLetter && (i == start || name[i] >= 'a' || name[i-1] < 'a') {
				continue
			}
			if i > start && !yield(strings.ToLower(name[start:i])) {
				return
			}
			start = i
			if !isLetter {
				start++
			}
		}
	}
}
