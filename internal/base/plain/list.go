package plain

import "strings"

// IsOneOf reports whether word is among the words of a list.
func IsOneOf(word, list string) bool {
	for listed := range strings.FieldsSeq(list) {
		if word == listed {
			return true
		}
	}
	return false
}
