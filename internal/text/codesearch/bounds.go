package codesearch

import (
	"path"
	"strings"
)

// The sizes of a passage. It is cut at blank lines and by indentation, which serves for any language.
const (
	typicalPassageBytes = 600
	maxPassageBytes     = 1400
	maxLeadBytes        = 600 // before its first hit
)

// passageAround returns the passage that holds the hit at a byte offset, and
// starts at floor or later: a whole declaration with its comment, or a whole
// section of prose, if that is short enough, and else whole paragraphs or lines.
func passageAround(text string, floor, at int, prose bool) (start, end int) {
	earliest := max(floor, at-maxLeadBytes)
	start = bestBreak(text, earliest, at, prose, true)
	if start < 0 || (earliest == floor && !startsUnit(text, start, prose)) {
		start = earliest
	}
	latest := min(len(text), start+maxPassageBytes)
	end = bestBreak(text, at, latest, prose, false)
	if end < 0 || (latest == len(text) && !startsUnit(text, end, prose)) {
		end = latest
	}
	return start, end
}

// bestBreak returns a line's start after from and up to to, or -1. It takes the
// start of a unit that is nearest to the hit; failing that, the start of a
// paragraph, or of any line, that is farthest from it.
func bestBreak(text string, from, to int, prose, beforeHit bool) int {
	const anyLine, paragraph, unit = 1, 2, 3
	best, bestKind := -1, 0
	for i := from; ; {
		length := strings.IndexByte(text[i:to], '\n')
		if length < 0 {
			return best
		}
		i += length + 1
		kind := anyLine
		switch {
		case startsUnit(text, i, prose):
			kind = unit
		case followsBlankLine(text, i):
			kind = paragraph
		}
		if kind == unit && !beforeHit {
			return i
		}
		laterWins := kind == unit || !beforeHit
		if kind > bestKind || (kind == bestKind && laterWins) {
			best, bestKind = i, kind
		}
	}
}

func followsBlankLine(text string, i int) bool {
	return strings.HasSuffix(text[:i], "\n\n") || strings.HasSuffix(text[:i], "\n\r\n")
}

// startsUnit reports whether a heading, a top-level block or a method starts at i.
func startsUnit(text string, i int, prose bool) bool {
	if i == len(text) || !followsBlankLine(text, i) {
		return false
	}
	if prose {
		return text[i] == '#'
	}
	isTopLevel := text[i] > ' ' && text[i] != '}'
	return isTopLevel || declares(text[i:])
}

func isProse(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".md" || extension == ".mdx" || extension == ".markdown"
}

// isDeclared reports whether what follows before is part of a heading, or of the name in a declaration.
func isDeclared(before string, prose bool) bool {
	const longestLead = 80
	before = before[max(0, len(before)-longestLead):]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	if prose {
		return strings.HasPrefix(line, "#")
	}
	// A Go method's receiver is the one bracket that comes before a name.
	return declares(line) && !strings.ContainsAny(strings.TrimPrefix(line, "func ("), "(={:")
}

func declares(line string) bool {
	const longestLead = 40
	trimmed := strings.TrimLeft(line[:min(len(line), longestLead)], " \t")
	switch keyword, _, isFollowed := strings.Cut(trimmed, " "); keyword {
	case "func", "type", "def", "class", "fn", "fun", "function", "async", "export", "pub", "public", "private", "protected",
		"static", "struct", "interface", "enum", "trait", "impl", "module":
		return isFollowed
	case "const", "var", "let":
		return isFollowed && strings.HasPrefix(line, keyword)
	}
	return false
}
