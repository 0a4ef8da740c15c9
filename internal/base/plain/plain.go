// Package plain makes text fit to be shown in a message or on a terminal.
package plain

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable drops the control characters with which a stranger's text could drive a
// terminal. A carriage return stays only as part of a line end.
func Printable(text string) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	var kept []byte
	from := 0
	for i := range len(text) {
		b := text[i]
		if b >= ' ' && b != 0x7f && b != 0xc2 || b == '\n' || b == '\t' || strings.HasPrefix(text[i:], "\r\n") {
			continue
		}
		if r, width := utf8.DecodeRuneInString(text[i:]); unicode.IsControl(r) {
			kept = append(kept, text[from:i]...)
			if r == '\r' {
				kept = append(kept, '\n')
			}
			from = i + width
		}
	}
	if from == 0 {
		return text
	}
	return string(append(kept, text[from:]...))
}

// OneLine leaves single spaces in place of white space and control characters.
func OneLine(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return strings.Join(words, " ")
}

// FirstLine is the first line of text that is not blank, without the space around it.
func FirstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}

// Shorten cuts text to at most limit characters, the last of which then marks the cut.
func Shorten(text string, limit int) string {
	if characters := []rune(text); len(characters) > limit {
		return string(characters[:limit-1]) + "…"
	}
	return text
}

// Count is a number with its noun, as in "1 row" and "2 rows".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// OutOf is a count of progress, as in "3 of 10". A total of 0 is unknown.
func OutOf(done, total int) string {
	if total <= 0 {
		return strconv.Itoa(done)
	}
	return fmt.Sprintf("%d of %d", done, total)
}

// ContainsAny reports whether text holds any of parts.
func ContainsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// Unescaped undoes a URL's percent signs, unless they are not valid.
func Unescaped(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}
