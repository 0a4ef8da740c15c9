package guard

import (
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// sql lets through statements that only look.
func (c *call) sql(statements string) {
	if isUnknown(statements) {
		c.needsValue()
		return
	}
	for line := range strings.FieldsFuncSeq(strings.ToLower(statements), func(r rune) bool { return r == ';' || r == '\n' }) {
		words := strings.FieldsFunc(line, func(r rune) bool { return !strings.ContainsRune(`_.\!`, r) && !unicode.IsLetter(r) })
		for i, word := range words {
			isCommand := i == 0 && word[0] == '.' || word[0] == '\\'
			if policy.InList("changing-sql", word) || isCommand && !policy.InList("looking-sql", word) {
				c.note(askUnlessExactRule, "changes a database")
				return
			}
		}
	}
}
