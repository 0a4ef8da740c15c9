package policy

import (
	"cmp"
	"slices"
	"strings"
)

// An Arg is an operand or a flag's value, with its role.
type Arg struct {
	Param
	Value string
}

// Args are a command's arguments as its program would read them.
type Args struct {
	Program, Entry *Entry // the program's policy, and its subcommand's
	Subcommands    []string
	Operands       []Arg
	Values         []Arg    // of flags
	Flags          []Flag   // those that were given and that the policy lists
	Spellings      []string // every flag, under each name that means the same, and as NAME=VALUE
	Rest           []string // a command or a script, and its arguments
	RestParam      Param
	Doubtful       string // an unlisted flag, whose value may have been taken for a subcommand or a command

	words []string // yet to be read
	known []Flag
}

// HasFlag reports whether a flag was given, or one that the policy judges alike.
func (a *Args) HasFlag(name string) bool {
	return slices.Contains(a.Spellings, name) ||
		slices.ContainsFunc(a.Flags, func(f Flag) bool { return slices.Contains(f.Names, name) })
}

// Of returns the values and operands that have one of roles.
func (a *Args) Of(roles ...Role) []string {
	var values []string
	for _, arg := range slices.Concat(a.Values, a.Operands) {
		if slices.Contains(roles, arg.Role) {
			values = append(values, arg.Value)
		}
	}
	return values
}

// Words returns the operands, whatever their roles.
func (a *Args) Words() []string {
	var words []string
	for _, operand := range a.Operands {
		words = append(words, operand.Value)
	}
	return words
}

// Parse reads the arguments of a program that has this entry. piped says that it has input.
func (e *Entry) Parse(name string, words []string, piped bool) *Args {
	a := &Args{Program: e, Entry: e, words: words, known: e.Flags}
	if e.Has(DashlessFlags) && len(words) > 0 && !strings.HasPrefix(words[0], "-") {
		// The file's name follows the whole group, wherever f stands in it.
		before, after, hasFile := strings.Cut(words[0], "f")
		if hasFile {
			after += "f"
		}
		a.words = slices.Concat([]string{"-" + before + after}, words[1:])
	}
	operands := a.readWords(name)
	params, variadic := a.params()
	readsInput := piped && a.Entry.Stdin.Role != ""
	if a.Entry.Default != "" && len(operands) == variadic && !readsInput {
		operands = append(operands, a.Entry.Default)
	}
	extra := max(len(operands)-len(params), 0)
	for i, operand := range operands {
		if i > variadic {
			i = max(variadic, i-extra)
		}
		a.Operands = append(a.Operands, Arg{params[i], operand})
	}
	return a
}

func (a *Args) next() string {
	word := a.words[0]
	a.words = a.words[1:]
	return word
}

func (a *Args) takeRest(first string, param Param) {
	a.Rest, a.RestParam = append([]string{first}, a.words...), param
	a.words = nil
}

// readWords takes the flags and subcommands, and returns the operands.
func (a *Args) readWords(name string) (operands []string) {
	var unlisted string
	var flagsEnded bool
	for len(a.words) > 0 {
		word, before := a.next(), unlisted
		unlisted = ""
		if !flagsEnded && !a.Entry.Has(NoFlags) && len(word) > 1 && word[0] == '-' {
			flagsEnded = word == "--"
			a.Spellings = append(a.Spellings, word)
			unlisted = a.readFlags(word)
			continue
		}
		if a.Entry.Has(PlusFlags) && strings.HasPrefix(word, "+") {
			a.Flags = slices.DeleteFunc(a.Flags, func(f Flag) bool { return f.Names[0] == "-"+word[1:] })
			continue
		}
		usual := SubcommandName(name, word)
		if child := a.Entry.subcommand(usual); child != nil && len(operands) == 0 {
			if a.Entry.Has(LeadingFlags) {
				a.known = nil
			}
			a.known = slices.Concat(child.Flags, a.known)
			a.Entry = child
			a.Subcommands = append(a.Subcommands, usual)
			a.Doubtful = cmp.Or(before, a.Doubtful)
			continue
		}
		params, _ := a.params()
		if param := params[min(len(operands), len(params)-1)]; param.Role.TakesRest() {
			a.takeRest(word, param)
			a.Doubtful = cmp.Or(before, a.Doubtful)
		} else {
			operands = append(operands, word)
		}
	}
	return operands
}

// params returns the operands' roles as the flags so far have changed them, and which one repeats.
func (a *Args) params() (params []Param, variadic int) {
	params, variadic = slices.Clone(a.Entry.Operands), a.Entry.Variadic
	switch {
	case len(params) > 0:
	case a.Entry.HasSubcommands() && a.Entry.Reason == "":
		params = []Param{{Role: Subcommand}}
	default:
		params = []Param{{Role: Loose}}
	}
	var first, last, reverts bool
	for _, f := range a.Flags {
		params[0] = cmp.Or(f.Leads, params[0])
		// In `git restore --worktree --staged`, the second flag does not take back the first.
		if !reverts {
			params[variadic] = cmp.Or(f.Recasts, params[variadic])
		}
		first, last, reverts = first || f.First, last || f.Last, reverts || f.Recasts.Role == Revert
	}
	if first && len(params) > 1 {
		params, variadic = params[1:], max(variadic-1, 0)
	}
	if last && len(params) > 1 {
		params = params[:len(params)-1]
	}
	return params, min(variadic, len(params)-1)
}
