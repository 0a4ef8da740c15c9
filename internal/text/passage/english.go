package passage

import (
	"bytes"
	"strings"
	"unicode"
)

// stem cuts the common English endings off a lower-case word, in place, so that
// "copies", "copied" and "copying" all meet "copy". But for a final e or y, the
// stem is a prefix of the word, which lets a scan look for it in raw text.
func stem(word []byte) []byte {
	switch n := len(word); {
	case n <= 3:
		return word
	case n > 4 && (ends(word, "ies") || ends(word, "ied")):
		word = append(word[:n-3], 'y')
	case ends(word, "sses") || ends(word, "xes") || ends(word, "shes"):
		word = word[:n-2]
	case ends(word, "s") && !ends(word, "ss") && !ends(word, "us") && !ends(word, "is"):
		word = word[:n-1]
	}
	if n := len(word); ends(word, "ing") && hasVowel(word[:n-3]) {
		word = afterTense(word[:n-3])
	} else if ends(word, "ed") && !ends(word, "eed") && hasVowel(word[:n-2]) {
		word = afterTense(word[:n-2])
	}
	if n := len(word); n >= 7 && (ends(word, "tion") || ends(word, "sion")) {
		word = word[:n-3]
	} else if n >= 7 && ends(word, "tor") {
		word = word[:n-2]
	}
	for _, ending := range [...]string{"ally", "ly", "ate", "at", "ment", "er"} {
		if rest := len(word) - len(ending); rest >= 5 && ends(word, ending) {
			word = word[:rest]
			break
		}
	}
	// The e tells "pipe" from "pip" and "state" from "stat"; after a longer stem it tells nothing.
	if n := len(word); n > 3 && ends(word, "e") && !isShort(word[:n-1]) {
		word = word[:n-1]
	}
	return word
}

// afterTense undoes the spelling changes of "running" and "piping".
func afterTense(word []byte) []byte {
	n := len(word)
	if n > 3 && word[n-1] == word[n-2] && strings.IndexByte("bdgmnprt", word[n-1]) >= 0 {
		return word[:n-1]
	}
	if isShort(word) || string(word) == "us" {
		return append(word, 'e')
	}
	return word
}

// isShort reports whether a stem is one syllable that ends in one vowel and one consonant.
func isShort(word []byte) bool {
	n := len(word)
	return n >= 3 && strings.IndexByte("aeiouwxy", word[n-1]) < 0 && hasVowel(word[n-2:n-1]) && !hasVowel(word[:n-2])
}

func hasVowel(word []byte) bool { return bytes.ContainsAny(word, "aeiouy") }

func ends(word []byte, ending string) bool {
	return len(word) >= len(ending) && string(word[len(word)-len(ending):]) == ending
}

// isFiller reports whether a word only holds a question together. In capitals
// it is taken for a keyword, as in "NOT IN".
func isFiller(word string) bool {
	if len(word) > 1 && word == strings.ToUpper(word) && word != strings.ToLower(word) {
		return false
	}
	switch strings.ToLower(word) {
	case "a", "about", "an", "and", "are", "as", "at", "be", "been", "but", "by", "can", "could", "did", "do", "does",
		"for", "from", "has", "have", "how", "i", "if", "in", "into", "is", "it", "its", "me", "my", "of", "on", "or",
		"s", "should", "so", "t", "than", "that", "the", "their", "them", "then", "there", "these", "they", "this", "to",
		"was", "we", "were", "what", "when", "where", "which", "who", "why", "will", "with", "would", "you", "your",
		"如何", "怎么", "怎样", "什么", "为什":
		return true
	}
	// Japanese particles and endings.
	return !strings.ContainsFunc(word, func(r rune) bool { return !unicode.Is(unicode.Hiragana, r) })
}
