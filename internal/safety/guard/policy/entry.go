package policy

import (
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

// An Entry is the policy for a program, or for one of its subcommands. The zero Entry knows nothing.
type Entry struct {
	Names    []string // the programs that share its first clause, or the subcommand's name
	Operands []Param  // in order
	Variadic int      // the index of the operand that repeats
	Flags    []Flag
	Reason   string // the name of the reason to ask, whatever the arguments
	Denies   bool   // that reason is one to deny
	Prints   Output
	Pure     bool // it changes only what its arguments name, and not its folder
	Traits   []Trait

	Stdin   Param  // the role of its input, when no argument has that role
	Default string // the operand that it assumes when it has none
	Alone   string // the reason to ask when it has no operand

	children []*Entry
	unparsed []string
}

// A Flag is one flag, or several that are judged alike.
type Flag struct {
	Names    []string
	Values   []Param // of the arguments that it takes
	Attached bool    // the value is optional, so it must be part of the same argument
	Reason   string  // the name of the reason to ask
	Waives   bool    // the entry's reason does not apply
	First    bool    // it stands for the first operand
	Last     bool    // or for the last
	Leads    Param   // the first operand takes this role
	Recasts  Param   // the operand that repeats takes this role
	Prints   Output
}

// Has reports whether the entry has a trait.
func (e *Entry) Has(trait Trait) bool { return slices.Contains(e.Traits, trait) }

// HasSubcommands reports whether any clause names a subcommand of the entry.
func (e *Entry) HasSubcommands() bool { return len(e.children) > 0 }

// subcommand returns the first subcommand that matches word, or nil.
func (e *Entry) subcommand(word string) *Entry {
	for _, child := range e.children {
		if plain.Wildcard(child.Names[0], word) {
			return child.parsed()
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
		i := slices.IndexFunc(e.children, func(child *Entry) bool { return child.Names[0] == name })
		if i < 0 {
			i = len(e.children)
			e.children = append(e.children, &Entry{Names: []string{name}, Pure: true})
		}
		found = append(found, e.children[i].descendants(subcommands[1:])...)
	}
	return found
}

// parsed parses the entry's clauses, which most subcommands never need.
func (e *Entry) parsed() *Entry {
	for e != nil && len(e.unparsed) > 0 {
		e.Add(e.unparsed[0])
		e.unparsed = e.unparsed[1:]
	}
	return e
}

// Add adds the tokens of a clause to the entry. It checks no names: a test does.
func (e *Entry) Add(body string) {
	var operands []Param
	variadic := -1
	for token := range strings.FieldsSeq(body) {
		kind, reason, _ := strings.Cut(token, ":")
		switch {
		case token[0] == '-':
			e.Flags = append(e.Flags, parseFlag(token))
		case token[0] == '+':
			e.addOption(token[1:])
		case token[0] == '@':
			e.Prints = Output(token[1:])
		case kind == "ask" || kind == "deny":
			e.Reason, e.Denies = reason, kind == "deny"
		default:
			role, repeats := strings.CutSuffix(token, "...")
			if repeats {
				variadic = len(operands)
			}
			operands = append(operands, parseParam(role))
		}
	}
	if variadic < 0 {
		variadic = len(operands) - 1
	}
	if len(operands) > 0 {
		e.Operands, e.Variadic = operands, variadic
	}
}

func (e *Entry) addOption(text string) {
	name, value, _ := strings.Cut(text, "=")
	switch name {
	case "stdin":
		e.Stdin = parseParam(value)
	case "default":
		e.Default = value
	case "alone":
		e.Alone = value
	default:
		e.Traits = append(e.Traits, Trait(name))
	}
}

func parseParam(text string) Param {
	role, detail, _ := strings.Cut(text, ":")
	return Param{Role(role), detail}
}

func parseFlag(token string) Flag {
	names, signs := cutAtSign(token)
	f := Flag{Names: strings.Split(names, "|")}
	for signs != "" {
		sign := signs[0]
		var value string
		value, signs = cutAtSign(signs[1:])
		switch sign {
		case '=', '?':
			f.Values = append(f.Values, parseParam(value))
			f.Attached = sign == '?'
		case '!':
			f.Reason = value
		case '~':
			f.Waives = true
		case '^':
			f.First = true
		case '$':
			f.Last = true
		case '<':
			f.Leads = parseParam(value)
		case '>':
			f.Recasts = parseParam(value)
		case '@':
			f.Prints = Output(value)
		}
	}
	return f
}

func cutAtSign(text string) (before, rest string) {
	if i := strings.IndexAny(text, "=?!~^$<>@"); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}
