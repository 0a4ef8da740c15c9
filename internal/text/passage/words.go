package passage

import (
	"iter"
	"unicode"
	"unicode/utf8"
)

// class sorts characters by their part in a word.
type class uint8

const (
	separator class = iota
	lower           // also letters without case, and accents
	upper
	digit
	underscore
	unspaced // a script written without spaces, or with endings glued on
)

func classify(r rune) class {
	switch {
	case 'a' <= r && r <= 'z':
		return lower
	case 'A' <= r && r <= 'Z':
		return upper
	case '0' <= r && r <= '9':
		return digit
	case r == '_':
		return underscore
	case r < utf8.RuneSelf:
		return separator
	case r >= 0x0E00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)):
		return unspaced
	case unicode.IsUpper(r):
		return upper
	case unicode.IsLetter(r) || unicode.IsMark(r):
		return lower
	}
	return separator
}

// classAt returns the class and width of the character at i; the end of the text is a separator.
func classAt(text string, i int) (class, int) {
	if i >= len(text) {
		return separator, 0
	}
	r, width := utf8.DecodeRuneInString(text[i:])
	return classify(r), width
}

func classBefore(text string, i int) class {
	r, _ := utf8.DecodeLastRuneInString(text[:i])
	return classify(r)
}

func (c class) inWord() bool { return c == lower || c == upper || c == digit }

// startsWord reports whether a word starts at i. An identifier holds several:
// parseHTTPHeader and parse_http_header both hold parse, http and header.
func startsWord(text string, i int) bool {
	here, width := classAt(text, i)
	if !here.inWord() {
		return false
	}
	before := classBefore(text, i)
	if !before.inWord() {
		return true
	}
	if here != upper {
		return false
	}
	if before != upper {
		return true
	}
	// The last capital of HTTPHeader starts a word; that of URLs does not.
	next, nextWidth := classAt(text, i+width)
	afterNext, _ := classAt(text, i+width+nextWidth)
	return next == lower && (text[i+width] != 's' || afterNext == lower)
}

// wordEnd returns the end of the word that starts at i.
func wordEnd(text string, i int) int {
	_, width := classAt(text, i)
	for i += width; ; i += width {
		var here class
		here, width = classAt(text, i)
		if !here.inWord() || here == upper && startsWord(text, i) {
			return i
		}
	}
}

// identifierEnd returns the end of the run of words that starts at i, without trailing underscores.
func identifierEnd(text string, i int) int {
	for end := i; ; {
		here, width := classAt(text, i)
		i += width
		if here.inWord() {
			end = i
		} else if here != underscore {
			return end
		}
	}
}

// token is a unit of matching, as it stands in a text.
type token struct {
	text     string
	compound bool // a whole identifier, whose words follow as tokens of their own
}

// tokens yields the words of a text. Unspaced scripts yield overlapping pairs of characters.
func tokens(text string) iter.Seq[token] {
	return func(yield func(token) bool) {
		for i, identifier := 0, 0; i < len(text); {
			here, width := classAt(text, i)
			switch {
			case here == unspaced:
				if next, nextWidth := classAt(text, i+width); next == unspaced {
					if !yield(token{text: text[i : i+width+nextWidth]}) {
						return
					}
				} else if classBefore(text, i) != unspaced && !yield(token{text: text[i : i+width]}) {
					return
				}
			case here.inWord():
				width = wordEnd(text, i) - i
				if i >= identifier {
					identifier = identifierEnd(text, i)
					if identifier > i+width && !yield(token{text[i:identifier], true}) {
						return
					}
				}
				if !yield(token{text: text[i : i+width]}) {
					return
				}
			}
			i += width
		}
	}
}

// normalize appends the form in which words are compared: lower case, without an ending.
func normalize(buffer []byte, word string) []byte {
	for _, r := range word {
		buffer = utf8.AppendRune(buffer, unicode.ToLower(r))
	}
	return stem(buffer)
}
