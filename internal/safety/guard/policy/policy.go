// Package policy holds what the guard knows about programs, and reads a command's arguments
// as its program would: which are subcommands, flags and operands, and the role of each.
//
// The knowledge is in the .txt files beside this one, and README.md gives their
// grammar. Only the clauses of the programs that a line runs are ever parsed.
package policy

import (
	"cmp"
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
	Shell       string // "powershell" or "cmd" for those shells' own commands
	pure        bool
}

type index struct {
	clauses []Clause
	texts   map[string]string // the lists, reasons and aliases, by their names with %, ! or =
}

var load = sync.OnceValue(func() index {
	clauses := make([]Clause, 0, 1024)
	entries, _ := files.ReadDir(".")
	for _, entry := range entries {
		clauses = appendClauses(clauses, entry.Name())
	}
	all := index{clauses: clauses[:0], texts: make(map[string]string, 256)}
	for _, clause := range clauses {
		if !strings.ContainsAny(clause.Programs[:1], "%!=") {
			all.clauses = append(all.clauses, clause)
			continue
		}
		for name := range strings.SplitSeq(clause.Subcommands, "|") {
			all.texts[clause.Programs+" "+name] = strings.TrimSpace(clause.Body)
		}
	}
	return all
})

func appendClauses(clauses []Clause, file string) []Clause {
	content, _ := files.ReadFile(file)
	shell := map[string]string{"powershell.txt": "powershell", "cmd.txt": "cmd"}[file]
	pure := false
	for line := range strings.Lines(string(content)) {
		switch line[0] {
		case '#', '\r', '\n':
		case '[':
			pure = strings.HasPrefix(line, "[pure]")
		case ' ':
			clauses[len(clauses)-1].Body += line
		default:
			head, body, _ := strings.Cut(line, " :")
			programs, subcommands, _ := strings.Cut(head, " ")
			clauses = append(clauses, Clause{programs, subcommands, body, shell, pure})
		}
	}
	return clauses
}

// Clauses returns every clause for a program or a variable.
func Clauses() []Clause { return load().clauses }

// Lookup returns the policy for a program, or for setting the variable $NAME, or nil.
// With a shell's name it looks among that shell's own commands. The result is for one goroutine.
func Lookup(shell, name string) *Entry {
	var root *Entry
	for _, clause := range Clauses() {
		if clause.Shell != shell || !clause.isFor(name) {
			continue
		}
		if root == nil {
			root = &Entry{Pure: true, Names: strings.Split(clause.Programs, "|")}
		}
		for _, entry := range root.descendants(strings.Fields(clause.Subcommands)) {
			entry.Pure = clause.pure
			entry.unparsed = append(entry.unparsed, clause.Body)
		}
	}
	return root.parsed()
}

func (c Clause) isFor(name string) bool {
	// Only variables have wildcards, and the quick test spares most clauses the split.
	if c.Programs[0] != '$' && !strings.Contains(c.Programs, name) {
		return false
	}
	return slices.ContainsFunc(strings.Split(c.Programs, "|"), func(pattern string) bool { return plain.Wildcard(pattern, name) })
}

// ProgramAlias returns the words that a program's name stands for, such as docker compose for docker-compose.
func ProgramAlias(name string) []string { return strings.Fields(load().texts["="+name+" "]) }

// SubcommandName returns the usual name of a program's subcommand, such as install for npm's i.
func SubcommandName(program, word string) string {
	return cmp.Or(load().texts["="+program+" "+word], word)
}

// Reason returns the wording of a reason, which follows the command that it is about.
func Reason(name string) string { return load().texts["!"+name+" "] }

// InList reports whether word matches a pattern in a list.
func InList(name, word string) bool {
	for pattern := range strings.FieldsSeq(load().texts["%"+name+" "]) {
		if plain.Wildcard(pattern, word) {
			return true
		}
	}
	return false
}
