package passage

import "strings"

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

func codeSpanLength(text string) int {
	ticks := len(text) - len(strings.TrimLeft(text, "`"))
	if inner := strings.Index(text[ticks:], text[:ticks]); inner >= 0 {
		return inner + 2*ticks
	}
	return ticks
}

// targetLength returns the length of the "(address)" that text starts with, or 0.
func targetLength(text string) int {
	if !strings.HasPrefix(text, "(") {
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
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}
