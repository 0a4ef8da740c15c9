package memory

import (
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory/document"
)

// searchable is text in lower case, with single spaces and no colours. Of a long text it keeps both ends.
func searchable(text string) string {
	const kept = 128 << 10
	if len(text) > 2*kept {
		text = text[:kept] + " " + text[len(text)-kept:]
	}
	return document.Unwrap(strings.ToLower(plain.WithoutTerminalCodes(text)))
}

// A haystack is a text that hundreds of patterns are tried on. It notes each run of
// three bytes in it, so that most patterns fail without a search.
type haystack struct {
	text string
	runs [1 << 16]bool
}

func runAt(text string, i int) uint16 {
	return uint16(text[i])*1021 + uint16(text[i+1])*31 + uint16(text[i+2])
}

func newHaystack(text string) *haystack {
	h := &haystack{text: text}
	for i := range len(h.text) - 2 {
		h.runs[runAt(h.text, i)] = true
	}
	return h
}

func (h *haystack) mayHave(part string) bool {
	for i := range len(part) - 2 {
		if !h.runs[runAt(part, i)] {
			return false
		}
	}
	return true
}

func (h *haystack) has(pattern string) bool {
	for part := range strings.SplitSeq(strings.Trim(pattern, "* "), "*") {
		if !h.mayHave(part) {
			return false
		}
	}
	return containsPattern(h.text, pattern)
}

// containsPattern lets each * stand for a few lines at most, so that words far apart in a long log make no match.
func containsPattern(text, pattern string) bool {
	const maxGap = 400
	first, rest, _ := strings.Cut(strings.Trim(pattern, "* "), "*")
	for first != "" {
		_, after, found := strings.Cut(text, first)
		if !found {
			break
		}
		text = after
		for part := range strings.SplitSeq(rest, "*") {
			at := strings.Index(after[:min(len(after), maxGap+len(part))], part)
			if at < 0 {
				found = false
				break
			}
			after = after[at+len(part):]
		}
		if found {
			return true
		}
	}
	return false
}
