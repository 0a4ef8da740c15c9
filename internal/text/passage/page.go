package passage

import (
	"strings"
	"unicode/utf8"
)

// Window is one page of a text. Its numbers count characters.
type Window struct {
	Text       string
	Start, End int // End is the offset of the next page
	Total      int
}

// More reports whether text remains after this page.
func (w Window) More() bool { return w.End < w.Total }

// Page returns at most limit characters of text from offset on, or all the rest
// if limit is 0. It ends between paragraphs or lines, and outside a code block,
// where that leaves the page at least half full. Past the end, the page is empty.
func Page(text string, offset, limit int) Window {
	total := utf8.RuneCountInString(text)
	offset = min(max(offset, 0), total)
	start := byteOffset(text, offset)
	end := len(text)
	if limit > 0 && limit < total-offset {
		end = start + byteOffset(text[start:], limit)
		end = bestCut(text, start+(end-start+1)/2, end)
	}
	return Window{text[start:end], offset, offset + utf8.RuneCountInString(text[start:end]), total}
}

func byteOffset(text string, characters int) int {
	for i := range text {
		if characters == 0 {
			return i
		}
		characters--
	}
	return len(text)
}

// bestCut returns the least harmful place to end a page, from earliest to latest.
func bestCut(text string, earliest, latest int) int {
	cut, afterHeading := 0, false
	for b := range blocks(text) {
		if b.start > latest {
			break
		}
		if !afterHeading {
			cut = b.start
		}
		afterHeading = b.level > 0
	}
	if cut >= earliest {
		return cut
	}
	return earliest + breakPoint(text[earliest:latest])
}

// breakPoint returns the end of the last line, sentence or word in text, or else its length.
func breakPoint(text string) int {
	for _, mark := range [...]string{"\n", ". ", "。", " "} {
		if i := strings.LastIndex(text, mark); i >= 0 {
			return i + len(mark)
		}
	}
	return len(text)
}

// DefaultBudget is how many characters an answer has unless the caller says otherwise. Every host shows that much uncut.
const DefaultBudget = 8000
