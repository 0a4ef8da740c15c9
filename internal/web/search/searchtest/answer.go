package searchtest

import (
	"strings"
	"unicode"
)

// Holds reports whether Markdown holds the words of an answer. It compares letters and digits alone.
func Holds(markdown, answer string) bool {
	letters := func(text string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, text)
	}
	return strings.Contains(letters(markdown), letters(answer))
}
