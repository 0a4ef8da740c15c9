package memory

import (
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/memory/document"
)

// remedies returns the code that a lesson tells its reader to use, as in "Run `uv run pytest`".
// That is an exception to what the lesson forbids, unless it is the very thing.
func (l Lesson) remedies(forbidden []string) []string {
	if hasWord(l.Heading, "never", "not", "t", "no", "avoid") {
		return nil
	}
	// Every second part is code.
	parts := strings.Split(l.Statement(), "`")
	var remedies []string
	lead := ""
	for i := 1; i < len(parts)-1; i += 2 {
		lead += parts[i-1]
		lead = lead[strings.LastIndexAny(lead, ".:;")+1:]
		recommends := hasWord(lead, "use", "run", "prefer", "call", "with", "via", "through")
		// The "t" is that of "don't".
		warns := hasWord(lead, "never", "not", "t", "no", "avoid", "without", "instead", "than", "over", "if", "when")
		code := strings.TrimSpace(parts[i])
		extends := slices.ContainsFunc(forbidden, func(value string) bool { return code != value && strings.Contains(code, value) })
		if recommends && !warns && extends {
			remedies = append(remedies, code)
		}
	}
	return remedies
}

func hasWord(text string, words ...string) bool {
	return slices.ContainsFunc(strings.Fields(document.WordsOf(text)), func(word string) bool { return slices.Contains(words, word) })
}
