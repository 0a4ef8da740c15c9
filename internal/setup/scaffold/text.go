package scaffold

import "strings"

const byteOrderMark = "\ufeff"

// newline is the line end that text begins with.
func newline(text string) string {
	if i := strings.IndexByte(text, '\n'); i > 0 && text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// inStyleOf gives part, which has LF line ends, those of text.
func inStyleOf(text, part string) string { return strings.ReplaceAll(part, "\n", newline(text)) }

// appendPart adds whole lines to text, after a blank one. A text with no final
// newline still has none, which is how cutPart can give it back exactly.
func appendPart(text, part string) string {
	switch {
	case strings.TrimPrefix(text, byteOrderMark) == "":
		return text + part
	case strings.HasSuffix(text, "\n"):
		return text + inStyleOf(text, "\n"+part)
	}
	return text + inStyleOf(text, "\n\n"+strings.TrimSuffix(part, "\n"))
}

// prependPart puts whole lines ahead of text, but after its byte order mark and front matter.
func prependPart(text, part string) string {
	body := strings.TrimPrefix(text, byteOrderMark)
	if rest, found := strings.CutPrefix(body, inStyleOf(text, "---\n")); found {
		if _, end, closed := findLines(rest, "---\n"); closed && strings.HasSuffix(rest[:end], "\n") {
			body = rest[end:]
		}
	}
	return text[:len(text)-len(body)] + inStyleOf(text, part+"\n") + body
}

// cutPart takes out the whole lines from start to end, and a blank line that set them apart.
func cutPart(text string, start, end int) string {
	head, tail := text[:start], text[end:]
	if shorter := trimNewline(head); strings.HasSuffix(shorter, "\n") && (tail == "" || startsBlank(tail)) {
		head = shorter
	} else if startsBlank(tail) {
		_, tail, _ = strings.Cut(tail, "\n")
	}
	if end == len(text) && !strings.HasSuffix(text, "\n") {
		head = trimNewline(head)
	}
	return head + tail
}

func startsBlank(text string) bool {
	return strings.HasPrefix(text, "\n") || strings.HasPrefix(text, "\r\n")
}

func trimNewline(text string) string {
	if shorter, found := strings.CutSuffix(text, "\n"); found {
		return strings.TrimSuffix(shorter, "\r")
	}
	return text
}

// words is text without its spacing, which git and formatters change.
func words(text string) string {
	return strings.Join(strings.Fields(strings.TrimPrefix(text, byteOrderMark)), " ")
}

// findLines returns the span of the first whole lines of text that equal part, whatever their line ends.
func findLines(text, part string) (start, end int, found bool) {
	start = len(text) - len(strings.TrimPrefix(text, byteOrderMark))
	for line := range strings.Lines(text[start:]) {
		end, found = start, true
		for wanted := range strings.Lines(part) {
			next, _, _ := strings.Cut(text[end:], "\n")
			if found = strings.TrimSpace(next) == strings.TrimSpace(wanted); !found {
				break
			}
			end = min(end+len(next)+1, len(text))
		}
		if found {
			return start, end, true
		}
		start += len(line)
	}
	return 0, 0, false
}
