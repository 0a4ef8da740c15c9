package warm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/web/browser"
)

// A line of a snapshot reads: - ROLE "NAME" [STATE]... [ref=REF]: TEXT

// node is such a line taken apart.
type node struct{ role, name, text string }

func parseNode(line string) node {
	rest := strings.TrimPrefix(strings.TrimSpace(line), "- ")
	end := strings.IndexAny(rest+" ", " :")
	parsed := node{role: rest[:end]}
	rest = strings.TrimPrefix(rest[end:], " ")
	if quoted, err := strconv.QuotedPrefix(rest); err == nil {
		parsed.name, _ = strconv.Unquote(quoted)
		rest = rest[len(quoted):]
	}
	_, parsed.text, _ = strings.Cut(rest, ": ")
	if text, err := strconv.Unquote(parsed.text); err == nil && parsed.text[0] == '"' {
		parsed.text = text
	}
	return parsed
}

// isField reports whether a node's text is what was typed into it.
func (n node) isField() bool {
	return slices.Contains([]string{"textbox", "searchbox", "combobox", "spinbutton", "slider"}, n.role)
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// subtreeEnd returns the number of the first line after an element's own and its descendants'.
func subtreeEnd(lines []string, at int) int {
	end := at + 1
	for end < len(lines) && indentOf(lines[end]) > indentOf(lines[at]) {
		end++
	}
	return end
}

// parentsOf gives each line's parent, or -1.
func parentsOf(lines []string) []int {
	parents := make([]int, len(lines))
	for i, line := range lines {
		parent := i - 1
		for parent >= 0 && indentOf(lines[parent]) >= indentOf(line) {
			parent = parents[parent]
		}
		parents[i] = parent
	}
	return parents
}

// nameAt returns what a person would call an element: its name, or else the first text in it.
func (t *tree) nameAt(at int) string {
	for i := at; i < len(t.lines) && (i == at || indentOf(t.lines[i]) > indentOf(t.lines[at])); i++ {
		switch parsed := parseNode(t.lines[i]); {
		case parsed.name != "" || parsed.isField():
			return parsed.name
		case parsed.text != "" && !strings.HasPrefix(parsed.role, "/"):
			return parsed.text
		}
	}
	return ""
}

// withRole returns the lines of the elements that have a role and a REF, in page order.
func (t *tree) withRole(role string) []int {
	var found []int
	for i, line := range t.lines {
		if strings.HasPrefix(line[indentOf(line):], "- "+role+" ") && refIn(line) != "" {
			found = append(found, i)
		}
	}
	return found
}

func (t *tree) named(role browser.Role) []int {
	candidates := t.withRole(role.Role)
	exact := slices.DeleteFunc(slices.Clone(candidates), func(at int) bool { return t.nameAt(at) != role.Name })
	if len(exact) > 0 {
		return exact
	}
	return slices.DeleteFunc(candidates, func(at int) bool { return !plain.Wildcard(role.Name, t.nameAt(at)) })
}

// find returns the REF of the element that has a role and name, or "".
func (t *tree) find(role browser.Role) string {
	matches := t.named(role)
	if index := max(role.Nth-1, 0); index < len(matches) {
		return refIn(t.lines[matches[index]])
	}
	return ""
}

// roleOf is the inverse of find.
func (t *tree) roleOf(ref string) browser.Role {
	at := t.targets[ref].line
	role := browser.Role{Role: parseNode(t.lines[at]).role, Name: t.nameAt(at)}
	if name := []rune(role.Name); len(name) > maxNameLength {
		role.Name = string(name[:maxNameLength]) + "*"
	}
	if matches := t.named(role); len(matches) > 1 {
		role.Nth = slices.Index(matches, at) + 1
	}
	return role
}

const maxNameLength = 60

// label names an element in an answer.
func (t *tree) label(ref string) string {
	at := t.targets[ref].line
	role, name := parseNode(t.lines[at]).role, t.nameAt(at)
	if name == "" {
		return role
	}
	return role + " " + strconv.Quote(plain.Shorten(name, maxNameLength))
}

// alternatives ends a sentence with the names that elements of a role do have.
func (t *tree) alternatives(role string) string {
	var names []string
	for _, at := range t.withRole(role) {
		names = append(names, strconv.Quote(plain.Shorten(t.nameAt(at), maxNameLength)))
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("; the page has %s %s", role, plain.Shorten(strings.Join(slices.Compact(names), ", "), 300))
}

// filledField is a field that has text.
type filledField struct {
	ref, text string
	line      int // where the text is: the field's own line, or one below it
}

func (t *tree) filledFields() []filledField {
	var fields []filledField
	for i, line := range t.lines {
		if !parseNode(line).isField() {
			continue
		}
		for at, end := i, subtreeEnd(t.lines, i); at < end; at++ {
			if inner := parseNode(t.lines[at]); inner.text != "" && (at == i || inner.role == "text") {
				fields = append(fields, filledField{refIn(line), inner.text, at})
			}
		}
	}
	return fields
}

// hide masks a field's text, also in the names of the rows, cells and labels around it, which repeat it.
func (t *tree) hide(field filledField) {
	line := t.lines[field.line]
	_, afterName, _ := strings.Cut(line, strconv.Quote(parseNode(line).name))
	if afterName == "" {
		afterName = line
	}
	_, text, _ := strings.Cut(afterName, ": ")
	// Its length is what the screen shows, and tells one edit from the next.
	t.lines[field.line] = strings.TrimSuffix(line, text) + strings.Repeat("•", min(len([]rune(field.text)), 40))
	parents := parentsOf(t.lines)
	for at := parents[field.line]; at >= 0; at = parents[at] {
		if around := parseNode(t.lines[at]); around.name != "" && !around.isField() {
			masked := strings.ReplaceAll(around.name, field.text, mask)
			t.lines[at] = strings.Replace(t.lines[at], strconv.Quote(around.name), strconv.Quote(masked), 1)
		}
	}
}
