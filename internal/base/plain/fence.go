package plain

import "strings"

// Fenced is code as a Markdown block, behind a fence that nothing in the code can close.
func Fenced(code, language string) string {
	longest, run := 2, 0
	for i := range len(code) {
		run++
		if code[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + code + "\n" + fence
}
