package browser

import (
	"strconv"

	"github.com/devinify/devinify/internal/base/plain"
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

// quoted matches text in double quotes, with backslash escapes, or in single quotes.
const quoted = `"(?:\\.|[^"\\])*"|'[^']*'`

var rolePattern = plain.Pattern(`^\s*([a-z-]+) (` + quoted + `)\s*(?:\[([1-9]\d*)\])?\s*$`)

// ParseRole reads what Role.String writes.
func ParseRole(text string) (Role, bool) {
	match := rolePattern().FindStringSubmatch(text)
	if match == nil {
		return Role{}, false
	}
	nth, _ := strconv.Atoi(match[3])
	return Role{match[1], unquote(match[2]), nth}, true
}
