package passage

import (
	"slices"
	"strings"
)

// withoutLinks replaces each link in a block of prose by its text, and each image by its description.
func withoutLinks(text string) string {
	if !strings.Contains(text, "](") {
		return text
	}
	kept := make([]byte, 0, len(text))
	var open []int // where in kept each unclosed [ stands
	for i := 0; i < len(text); {
		width := 1
		switch text[i] {
		case '\\':
			width = min(2, len(text)-i)
		case '`':
			width = codeSpanLength(text[i:])
		case '[':
			open = append(open, len(kept))
		case ']':
			if len(open) == 0 {
				break
			}
			start := open[len(open)-1]
			open = open[:len(open)-1]
			if target := targetLength(text[i+1:]); target > 0 {
				label := kept[start+1:]
				if start > 0 && kept[start-1] == '!' {
					start--
				}
				kept = append(kept[:start], label...)
				i += 1 + target
				continue
			}
		}
		kept = append(kept, text[i:i+width]...)
		i += width
	}
	return string(kept)
}

func looksLikeURL(text string) bool {
	starts := []string{"https://", "http://", "file://", "mailto:", "#", "/", "./", "../"}
	if slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(text, start) }) {
		return true
	}
	first := text[:max(0, strings.IndexAny(text[:min(len(text), 200)], ") #"))]
	return strings.Contains(first, "/") || strings.HasSuffix(first, ".md") || strings.HasSuffix(first, ".html")
}

func codeSpanLength(text string) int {
	ticks := len(text) - len(strings.TrimLeft(text, "`"))
	if inner := strings.Index(text[ticks:], text[:ticks]); inner >= 0 {
		return inner + 2*ticks
	}
	return ticks
}

// targetLength returns the length of the "(URL)" that text starts with, or 0. It must look
// like a URL, or the call in handlers[name](request) would pass for a link.
func targetLength(text string) int {
	if !strings.HasPrefix(text, "(") || !looksLikeURL(strings.TrimPrefix(text[1:], "<")) {
		return 0
	}
	depth := 0
	for i := 0; i < len(text) && text[i] != '\n'; i++ {
		switch text[i] {
		case '\\':
			i++
		case '(':
			depth++
		case ')':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// linkListShare returns how much of a text is lines that are only links, as in an index or a table of contents.
func linkListShare(text string) float64 {
	total := 0
	for line := range strings.Lines(text) {
		if entry := strings.Trim(line, " \t\n-*|.0123456789"); strings.HasPrefix(entry, "[") && strings.HasSuffix(entry, ")") {
			total += len(line)
		}
	}
	return float64(total) / float64(max(len(text), 1))
}
