package browser

import (
	"strconv"
	"strings"
)

// Role names an element as a person would, so that the name outlasts the page.
// It is written `button "Delete"`, or `button "Delete" [2]` for the second such element.
type Role struct {
	Role, Name string // a * in Name stands for any text
	Nth        int    // from 1; 0 for the first
}

func (r Role) String() string {
	text := r.Role + " " + strconv.Quote(r.Name)
	if r.Nth > 0 {
		text += " [" + strconv.Itoa(r.Nth) + "]"
	}
	return text
}

// ParseRole reads what Role.String writes.
func ParseRole(text string) (Role, bool) {
	word, rest, _ := strings.Cut(strings.TrimSpace(text), " ")
	quoted, err := strconv.QuotedPrefix(rest)
	if err != nil || !isRoleWord(word) || quoted[0] != '"' {
		return Role{}, false
	}
	role := Role{Role: word}
	role.Name, _ = strconv.Unquote(quoted)
	rest = strings.TrimSpace(rest[len(quoted):])
	if rest == "" {
		return role, true
	}
	role.Nth = parseNth(rest)
	return role, role.Nth > 0
}

func isRoleWord(word string) bool {
	return word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz-") == ""
}

// parseNth returns the number in "[2]", or 0.
func parseNth(word string) int {
	inner, opens := strings.CutPrefix(word, "[")
	inner, closes := strings.CutSuffix(inner, "]")
	if n, err := strconv.Atoi(inner); err == nil && opens && closes && n > 0 {
		return n
	}
	return 0
}
