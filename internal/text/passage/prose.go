package passage

import (
	"iter"
	"strings"
)

// Prose yields the blocks of Markdown that are not code blocks.
func Prose(markdown string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for b := range blocks(markdown) {
			if !b.code && !yield(markdown[b.start:b.end]) {
				return
			}
		}
	}
}

// WithoutLinks replaces each link by its text, and each image by its description. Code stays as it is.
func WithoutLinks(markdown string) string {
	var kept strings.Builder
	kept.Grow(len(markdown))
	done := 0
	for b := range blocks(markdown) {
		// A long line is several blocks, and a link may lie across two of them.
		if b.code {
			kept.WriteString(withoutLinks(markdown[done:b.start]) + markdown[b.start:b.end])
			done = b.end
		} else if b.end == len(markdown) || markdown[b.end-1] == '\n' {
			kept.WriteString(withoutLinks(markdown[done:b.end]))
			done = b.end
		}
	}
	return kept.String()
}
