package policy

import (
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

// An Entry is the policy for a program, or for one of its subcommands.
type Entry struct {
	Aliases  []string // the programs that share its first clause
	Operands []Param  // in order
	Variadic int      // the index of the operand that repeats
	Flags    []Flag
	Outcome  Outcome
	Prints   Output
	Pure     bool // it changes only what its arguments name, and not its folder

	Stdin   Param  // the role of its input, when no argument has that role
	Default string // the operand that it assumes when it has none
	Alone   string // the reason to ask when it has no operand

	traits   Trait
	name     string
	children []*Entry
	unparsed []string
}

// An Outcome is a finding that needs no look at the arguments. The zero Outcome is none.
type Outcome struct {
	Reason string // a name for the function Reason
	Denies bool
}

// A Flag is one flag, or several that are judged alike.
type Flag struct {
	Names    []string
	Value    Param // its role is None if the flag takes no value
	Attached bool  // the value is optional, so it must be part of the same argument
	Outcome  Outcome
	Waives   bool  // the entry's outcome does not apply
	First    bool  // it stands for the first operand
	Last     bool  // or for the last
	Recasts  Param // the operand that repeats takes this role
	Prints   Output
}

// Has reports whether the entry has a trait.
func (e *Entry) Has(trait Trait) bool { return e.traits&trait != 0 }

// HasSubcommands reports whether any clause names a subcommand of the entry.
func (e *Entry) HasSubcommands() bool { return len(e.children) > 0 }

// Subcommand returns the first subcommand that matches word, or nil.
func (e *Entry) Subcommand(word string) *Entry {
	for _, child := range e.children {
		if plain.Wildcard(child.name, word) {
			child.parsePending()
			return child
		}
	}
	return nil
}

// descendants returns the entries that a path of subcommands names, and makes those that are missing.
func (e *Entry) descendants(subcommands []string) []*Entry {
	if len(subcommands) == 0 {
		return []*Entry{e}
	}
	var found []*Entry
	for name := range strings.SplitSeq(subcommands[0], "|") {
		i := slices.IndexFunc(e.children, func(child *Entry) bool { return child.name == name })
		if i < 0 {
			i = len(e.children)
			e.children = append(e.children, &Entry{name: name, Pure: true})
		}
		found = append(found, e.children[i].descendants(subcommands[1:])...)
	}
	return found
}

// Synonyms returns name and those that mean the same. The policy lists a short name just ahead of its long one.
func (f Flag) Synonyms(name string) []string {
	all := []string{name}
	for range 2 {
		for i := 1; i < len(f.Names); i++ {
			short, long := f.Names[i-1], f.Names[i]
			isPair := len(short) == 2 && short != "--" && strings.HasPrefix(long, "--")
			if isPair && (slices.Contains(all, short) || slices.Contains(all, long)) {
				all = append(all, short, long)
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
