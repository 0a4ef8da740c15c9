package guard

import (
	"strings"
	"unicode"
)

// sql lets through statements that only look.
func (c *call) sql(statements string) {
	if isUnknown(statements) {
		c.runTime(statements, false)
		return
	}
	for line := range strings.FieldsFuncSeq(strings.ToLower(statements), func(r rune) bool { return r == ';' || r == '\n' }) {
		words := strings.FieldsFunc(line, func(r rune) bool { return !strings.ContainsRune(`_.\!`, r) && !unicode.IsLetter(r) })
		for i, word := range words {
			isCommand := i == 0 && word[0] == '.' || word[0] == '\\'
			if inList("changing-sql", word) || isCommand && !inList("looking-sql", word) {
				c.note(particular, "changes a database")
				return
			}
		}
	}
}
