package warm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/browser"
)

const maxNameLength = 60

// nameOf returns what a person would call an element: its name, or else the first text in it.
func (t *tree) nameOf(n *node) string {
	for _, inner := range t.nodes[n.at:n.end] {
		switch {
		case inner.name != "" || inner.isField():
			return inner.name
		case inner.value != "" && !strings.HasPrefix(inner.role, "/"):
			return inner.value
		}
	}
	return ""
}

func (t *tree) withRole(role string) []*node {
	return where(t.nodes, func(n *node) bool { return n.role == role && n.ref != "" })
}

func (t *tree) named(role browser.Role) []*node {
	candidates := t.withRole(role.Role)
	if exact := where(candidates, func(n *node) bool { return t.nameOf(n) == role.Name }); len(exact) > 0 {
		return exact
	}
	return where(candidates, func(n *node) bool { return plain.Wildcard(role.Name, t.nameOf(n)) })
}

// find returns the element that has a role and name, or nil. Unless it is numbered, one in a dialog comes first.
func (t *tree) find(role browser.Role) *node {
	matches := t.named(role)
	if role.Nth == 0 {
		matches = dialogsFirst(matches, 1)
	}
	if index := max(role.Nth-1, 0); index < len(matches) {
		return matches[index]
	}
	return nil
}

// roleOf is the inverse of find.
func (t *tree) roleOf(n *node) browser.Role {
	role := browser.Role{Role: n.role, Name: t.nameOf(n)}
	if name := []rune(role.Name); len(name) > maxNameLength {
		role.Name = string(name[:maxNameLength]) + "*"
	}
	if matches := t.named(role); len(matches) > 1 {
		role.Nth = slices.Index(matches, n) + 1
	}
	return role
}

// label names an element in an answer.
func (t *tree) label(n *node) string {
	return strings.TrimSuffix(n.role+" "+t.quotedName(n), ` ""`)
}

func (t *tree) quotedName(n *node) string {
	return strconv.Quote(plain.Shorten(t.nameOf(n), maxNameLength))
}

// alternatives ends a sentence with the names that elements of a role do have.
func (t *tree) alternatives(role string) string {
	var names []string
	for _, n := range t.withRole(role) {
		names = append(names, t.quotedName(n))
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("; the page has %s %s", role, plain.Shorten(strings.Join(slices.Compact(names), ", "), 300))
}
