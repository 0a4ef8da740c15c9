// Package policy holds what the guard knows about programs: the role of each
// argument, and which commands and flags need a person's approval.
//
// The knowledge is in the .txt files beside this one, and README.md gives their
// grammar. Only the clauses of the programs that a line runs are ever parsed.
package policy

import (
	"embed"
	"slices"
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/base/plain"
)

//go:embed *.txt
var files embed.FS

// A Clause is one rule as it is written.
type Clause struct {
	Programs    string // names, with | between them
	Subcommands string // likewise, with a space between levels
	Body        string
	File        string // its file's name, without .txt
	pure        bool
}

type index struct {
	clauses []Clause
	texts   map[string]string // the lists and reasons, by their names with % or !
}

var load = sync.OnceValue(func() index {
	clauses := make([]Clause, 0, 1024)
	entries, _ := files.ReadDir(".")
	for _, entry := range entries {
		content, _ := files.ReadFile(entry.Name())
		clauses = appendClauses(clauses, strings.TrimSuffix(entry.Name(), ".txt"), string(content))
	}
	all := index{clauses: clauses[:0], texts: make(map[string]string, 128)}
	for _, clause := range clauses {
		if clause.Programs[0] == '%' || clause.Programs[0] == '!' {
			all.texts[clause.Programs] = strings.TrimSpace(clause.Body)
		} else {
			all.clauses = append(all.clauses, clause)
		}
	}
	return all
})

func appendClauses(clauses []Clause, file, content string) []Clause {
	pure := false
	for line := range strings.Lines(content) {
		switch line[0] {
		case '#', '\r', '\n':
		case '[':
			pure = strings.HasPrefix(line, "[pure]")
		case ' ':
			clauses[len(clauses)-1].Body += line
		default:
			head, body, _ := strings.Cut(line, " :")
			programs, subcommands, _ := strings.Cut(head, " ")
			clauses = append(clauses, Clause{programs, subcommands, body, file, pure})
		}
	}
	return clauses
}

// Clauses returns every clause for a program or a variable.
func Clauses() []Clause { return load().clauses }

// The files for the commands that only one shell has.
const (
	powerShellFile = "powershell"
	cmdFile        = "cmd"
)

// Program returns the policy for a program, or nil. The result is for one goroutine.
func Program(name string) *Entry {
	return collect(func(c Clause) bool { return c.isFor(name) && c.File != powerShellFile && c.File != cmdFile })
}

// PowerShell is Program for PowerShell's own commands.
func PowerShell(name string) *Entry {
	return collect(func(c Clause) bool { return c.File == powerShellFile && c.isFor(name) })
}

// Cmd is Program for cmd's own commands.
func Cmd(name string) *Entry {
	return collect(func(c Clause) bool { return c.File == cmdFile && c.isFor(name) })
}

func (c Clause) isFor(program string) bool {
	return c.Programs[0] != '$' && strings.Contains(c.Programs, program) && slices.Contains(c.names(), program)
}

// Variable returns the policy for setting a variable, or nil.
func Variable(name string) *Entry {
	matches := func(pattern string) bool { return plain.Wildcard(pattern[1:], name) }
	return collect(func(c Clause) bool { return c.Programs[0] == '$' && slices.ContainsFunc(c.names(), matches) })
}

func (c Clause) names() []string { return strings.Split(c.Programs, "|") }

// collect merges the clauses that apply into one tree.
func collect(applies func(Clause) bool) *Entry {
	var root *Entry
	for _, clause := range Clauses() {
		if !applies(clause) {
			continue
		}
		if root == nil {
			root = &Entry{Pure: true, Aliases: clause.names()}
		}
		for _, entry := range root.descendants(strings.Fields(clause.Subcommands)) {
			entry.Pure = clause.pure
			entry.unparsed = append(entry.unparsed, clause.Body)
		}
	}
	if root != nil {
		root.parsePending()
	}
	return root
}

// Reason returns the wording of a reason, which follows the command that it is about.
func Reason(name string) string { return load().texts["!"+name] }

// List returns the items of a list.
func List(name string) []string { return strings.Fields(load().texts["%"+name]) }

// InList reports whether word matches a pattern in a list.
func InList(name, word string) bool {
	for pattern := range strings.FieldsSeq(load().texts["%"+name]) {
		if plain.Wildcard(pattern, word) {
			return true
		}
	}
	return false
}
