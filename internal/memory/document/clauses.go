package document

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Clauses say when a lesson arrives and what it forbids. They stand in its text,
// in round brackets: (path: `api/*.yaml`, `gen/**`; check: `make check-client`).
type Clauses struct {
	Paths      []string `json:"paths,omitempty"`
	Commands   []string `json:"commands,omitempty"`
	Errors     []string `json:"errors,omitempty"`
	Never      []string `json:"never,omitempty"`
	NeverEdit  []string `json:"never_edit,omitempty"`
	NeverWrite []string `json:"never_write,omitempty"`
	Checks     []string `json:"checks,omitempty"`
}

// ClauseNames are as written in a lesson, in the order of Clauses.Lists.
var ClauseNames = [...]string{"path", "command", "error", "never", "never edit", "never write", "check"}

// Lists returns the values of each clause.
func (c *Clauses) Lists() [len(ClauseNames)]*[]string {
	return [...]*[]string{&c.Paths, &c.Commands, &c.Errors, &c.Never, &c.NeverEdit, &c.NeverWrite, &c.Checks}
}

// Scoped reports whether the lesson waits for its moment, and so stays out of the brief.
func (c Clauses) Scoped() bool { return len(c.Paths)+len(c.Commands)+len(c.Errors) > 0 }

// Acts reports whether the lesson denies or checks something.
func (c Clauses) Acts() bool {
	return len(c.Never)+len(c.NeverEdit)+len(c.NeverWrite)+len(c.Checks) > 0
}

// With returns the clauses of both, each value once.
func (c Clauses) With(other Clauses) Clauses {
	var both Clauses
	for i, list := range both.Lists() {
		for _, value := range slices.Concat(*c.Lists()[i], *other.Lists()[i]) {
			if !slices.Contains(*list, value) {
				*list = append(*list, value)
			}
		}
	}
	return both
}

// After returns a lesson's text: the statement, then the clauses.
func (c Clauses) After(statement string) string {
	var written []string
	for i, list := range c.Lists() {
		var values []string
		for _, value := range *list {
			values = append(values, codeSpan(value))
		}
		if len(values) > 0 {
			written = append(written, ClauseNames[i]+": "+strings.Join(values, ", "))
		}
	}
	if len(written) == 0 {
		return statement
	}
	gap := " "
	// Nothing may follow a closing fence on its line.
	if strings.HasSuffix(statement, "```") || strings.HasSuffix(statement, "~~~") {
		gap = "\n"
	}
	return statement + gap + "(" + strings.Join(written, "; ") + ")"
}

// SplitClauses parts a lesson's text into what it says and its clauses. What looks
// like a clause but cannot be read stays in the statement, and err describes it.
func SplitClauses(text string) (statement string, clauses Clauses, err error) {
	kept := 0 // where the text starts that is not in statement yet
	for rest := text; ; {
		at := strings.IndexByte(rest, '(')
		if at < 0 {
			return strings.TrimSpace(statement + text[kept:]), clauses, err
		}
		if tick := strings.IndexByte(rest[:at], '`'); tick >= 0 {
			at = tick
		}
		next := rest[at+1:]
		if rest[at] == '`' {
			// Brackets in code are code.
			next = strings.TrimLeft(next, "`")
			if _, after, closed := cutCodeSpan(rest[at:]); closed {
				next = after
			}
		} else if looksLikeClause(next) {
			read, after, problem := readClauses(next, clauses)
			if problem == "" {
				statement += strings.TrimRightFunc(text[kept:len(text)-len(rest)+at], unicode.IsSpace)
				clauses, rest = read, after
				kept = len(text) - len(rest)
				continue
			}
			group, _, _ := strings.Cut(next, ")")
			err = fmt.Errorf("cannot read (%.80s): %s", Unwrap(group), problem)
		}
		rest = next
	}
}

// cutClauseName reads the word or two that text has before a colon.
func cutClauseName(text string) (name, rest string, found bool) {
	const longest = 24
	end := strings.IndexFunc(text[:min(len(text), longest)], func(r rune) bool { return r == ':' || r == '`' || r == ')' })
	if end < 0 || text[end] == ')' {
		return "", text, false
	}
	name = strings.TrimSpace(text[:end])
	rest = text[end:]
	if !slices.Contains(ClauseNames[:], name) {
		words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(" \t\n-_*", r) })
		name = strings.TrimSuffix(strings.Join(words, " "), "s")
	}
	return name, rest, true
}

// looksLikeClause also holds for a name with one slip in it, if code follows.
func looksLikeClause(text string) bool {
	name, rest, found := cutClauseName(text)
	value, hasColon := strings.CutPrefix(rest, ":")
	if !found || !hasColon {
		return false
	}
	if slices.Contains(ClauseNames[:], name) {
		return true
	}
	isNear := func(known string) bool { return oneSlipApart(name, known) || strings.HasPrefix(name, known+" ") }
	return strings.HasPrefix(strings.TrimSpace(value), "`") && slices.ContainsFunc(ClauseNames[:], isNear)
}

// oneSlipApart reports whether two words differ in at most two neighbouring letters.
func oneSlipApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || max(len(a), len(b)) <= 1
}

// readClauses adds those from the start of text up to the closing bracket, or says what is wrong with them.
func readClauses(text string, clauses Clauses) (all Clauses, rest, problem string) {
	var list *[]string
	for rest = text; ; {
		name, after, _ := cutClauseName(rest)
		value, isNamed := strings.CutPrefix(after, ":")
		if i := slices.Index(ClauseNames[:], name); isNamed && i >= 0 {
			list = clauses.Lists()[i]
			rest = strings.TrimLeftFunc(value, unicode.IsSpace)
		} else if isNamed {
			return all, "", fmt.Sprintf("%q is none of %s", name, strings.Join(ClauseNames[:], ", "))
		} else if name == "or" || name == "and" {
			rest = after
		}
		code, after, closed := cutCodeSpan(rest)
		if !closed || code == "" {
			return all, "", "put each value between backticks, and end with a round bracket"
		}
		*list = append(*list, code)
		rest = strings.TrimLeft(after, ",; \t\n")
		if after, done := strings.CutPrefix(rest, ")"); done {
			return clauses, after, ""
		}
	}
}
