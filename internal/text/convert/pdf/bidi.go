package pdf

import (
	"cmp"
	"slices"
	"unicode"
)

func isRightToLeft(c char) bool {
	return c.rune >= 0x590 && unicode.IsLetter(c.rune) &&
		unicode.In(c.rune, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana)
}

func isLeftToRight(c char) bool {
	return unicode.IsDigit(c.rune) || unicode.IsLetter(c.rune) && !isRightToLeft(c)
}

// inReadingOrder orders a line with Arabic or Hebrew by where its words and letters stand.
// PDFium's own order depends on how the file draws them, and often has words backwards.
func inReadingOrder(line []char) []char {
	if !slices.ContainsFunc(line, isRightToLeft) {
		return line
	}
	byPosition := func(a, b char) int { return cmp.Compare(a.Left+a.Right, b.Left+b.Right) }
	words, balance := wordsOf(line), 0
	for _, c := range line {
		if isRightToLeft(c) {
			balance++
		} else if unicode.IsLetter(c.rune) {
			balance--
		}
	}
	for _, word := range words {
		// The parts of a ligature share a box. They come in reading order, so they start out reversed like all else.
		slices.Reverse(word)
		slices.SortStableFunc(word, byPosition)
	}
	slices.SortStableFunc(words, func(a, b []char) int { return byPosition(a[len(a)/2], b[len(b)/2]) })
	var ordered []char
	for _, word := range words {
		ordered = append(append(ordered, addedSpace), word...)
	}
	if balance < 0 {
		reverseRuns(ordered, isRightToLeft, isLeftToRight)
	} else {
		slices.Reverse(ordered)
		reverseRuns(ordered, isLeftToRight, isRightToLeft)
	}
	mirrorBrackets(ordered)
	return ordered
}

// reverseRuns reverses each stretch that begins and ends with one direction's letters, and has none of the other's.
func reverseRuns(line []char, own, other func(char) bool) {
	for start := 0; start < len(line); start++ {
		if !own(line[start]) {
			continue
		}
		end := start
		for i := start; i < len(line) && !other(line[i]); i++ {
			if own(line[i]) {
				end = i
			}
		}
		slices.Reverse(line[start : end+1])
		start = end
	}
}

// mirrorBrackets swaps round brackets that close before they open.
// Files differ in whether they name a bracket by its shape or its meaning.
func mirrorBrackets(line []char) {
	opening := slices.IndexFunc(line, func(c char) bool { return c.rune == '(' })
	closing := slices.IndexFunc(line, func(c char) bool { return c.rune == ')' })
	if closing < 0 || closing > opening {
		return
	}
	for i, c := range line {
		if c.rune == '(' || c.rune == ')' {
			line[i].rune = '(' + ')' - c.rune
		}
	}
}
