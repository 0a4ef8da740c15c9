package guard

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// A Pattern describes a command by its first words, in which * stands for anything.
//
// It is generous about spelling: the program may have any path, it and its subcommand may go by
// an alias, flags may come in any order or under their other name, and other arguments may stand
// between its words. It is strict about meaning: a subcommand must be in its place, and
// a message or a piece of code is never taken for a flag or an operand.
type Pattern struct {
	text    string
	words   []string // without the variables
	program string   // the first word, without its folder
	name    string   // and as the policy knows it
	args    []string // the words that follow that name

	variables []string // as NAME=VALUE, which the line must set for the command
	exception bool
}

// ParsePattern reads a pattern such as "git push --force". One that starts with ! is an exception to the others.
func ParsePattern(text string) (Pattern, error) {
	words, exception := strings.CutPrefix(text, "!")
	p, err := splitPattern(words)
	p.text, p.exception = text, exception
	if err != nil {
		return Pattern{}, fmt.Errorf("%q %w", text, err)
	}
	return p, nil
}

func (p Pattern) String() string { return p.text }

var errNotOneCommand = errors.New(`is not the words of one command, such as "git push"`)

// No one escapes a letter, so such a backslash is part of a Windows path.
var pathBackslash = plain.Pattern(`\\([\w.])`)

func splitPattern(text string) (Pattern, error) {
	p := Pattern{text: text}
	if strings.Contains(text, `\`) {
		text = pathBackslash().ReplaceAllString(text, "/$1")
	}
	if strings.ContainsAny(text, "'\"\\`$~#{}()<>|&;") {
		for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
			if err != nil {
				return Pattern{}, errNotOneCommand
			}
			value, err := patternWord(word)
			if err != nil {
				return Pattern{}, errNotOneCommand
			}
			p.words = append(p.words, value)
		}
	} else {
		p.words = strings.Fields(text)
	}
	for len(p.words) > 0 && isAssignment(p.words[0]) {
		p.variables = append(p.variables, p.words[0])
		p.words = p.words[1:]
	}
	if len(p.words) == 0 {
		return Pattern{}, errors.New("names no program")
	}
	p.program, p.name, p.args = fileName(p.words[0]), programName(p.words[0]), p.words[1:]
	if alias := policy.ProgramAlias(p.name); len(alias) > 0 {
		p.program, p.name, p.args = alias[0], alias[0], slices.Concat(alias[1:], p.args)
	}
	return p, nil
}

func isAssignment(word string) bool {
	name, _, found := strings.Cut(word, "=")
	return found && syntax.ValidName(name)
}

// isSetBy reports whether a command's variables include all that the pattern names.
func (p Pattern) isSetBy(variables []string) bool {
	return !slices.ContainsFunc(p.variables, func(want string) bool {
		return !slices.ContainsFunc(variables, func(variable string) bool { return plain.Wildcard(want, variable) })
	})
}

// patternWord removes quotes and expands ~, as happens to the command that the pattern is for.
func patternWord(word *syntax.Word) (string, error) {
	home, _ := os.UserHomeDir()
	fields, err := expand.Fields(&expand.Config{Env: expand.ListEnviron("HOME=" + home), NoUnset: true}, word)
	if err != nil {
		return "", err
	}
	if len(fields) != 1 {
		return "", errNotOneCommand
	}
	return fields[0], nil
}

// An invocation is a command in the form in which patterns are tried on it.
type invocation struct {
	program  string   // as written, without its folder
	name     string   // as the policy knows it
	aliases  []string // if it is one of a Windows shell's own commands, which ignore case
	words    []string // subcommands, operands, and the values of flags that name something
	flags    []string // under each of their names, and as NAME=VALUE if they have a value
	anchored bool     // the first word is a subcommand

	variables []string // that the line sets for it, as NAME=VALUE

	dir     string
	wrapper *invocation       // the command that runs it, if any
	pushes  func() [][]string // for git push, its words with each branch that it changes spelled out
}

func (c *command) invocation() *invocation {
	in := &invocation{program: fileName(c.argv[0]), name: c.name, anchored: c.Program.HasSubcommands(), wrapper: c.wrapper}
	in.dir = filepath.Clean(c.workDir())
	for _, name := range c.scope.Exported() {
		in.variables = append(in.variables, name+"="+c.scope.Value(name))
	}
	in.words = slices.Concat(c.Subcommands, c.Words(), c.Rest)
	if len(in.words) == 0 && policy.InList("installs-alone", c.name) && !c.asksForHelp() && !c.HasFlag("-v") {
		in.words = []string{"install"}
	}
	for _, arg := range c.Values {
		if !slices.Contains([]policy.Role{policy.Text, policy.Pattern, policy.Shell, policy.Code}, arg.Role) {
			in.words = append(in.words, arg.Value)
		}
	}
	// What follows a script or a -- is for another program, whose flags count too.
	in.flags = slices.Clone(c.Spellings)
	for _, word := range in.words {
		in.flags = append(in.flags, spellings(word)...)
	}
	if c.isWindowsOwn {
		in.aliases = c.Program.Names
		in.words = strings.Split(strings.ToLower(strings.Join(in.words, "\x00")), "\x00")
		for _, f := range c.Flags {
			in.flags = append(in.flags, f.Names...)
		}
	}
	if c.name == "git" && slices.Equal(c.Subcommands, []string{"push"}) {
		in.pushes = sync.OnceValue(push{c.Args, in.dir, c.branch}.destinations)
	}
	return in
}

func (p Pattern) matches(in *invocation) bool {
	if !p.isSetBy(in.variables) {
		return false
	}
	// python stands for python3.12, and python3 does too, but python2 does not.
	isVersionOf := p.name == in.name && strings.HasPrefix(in.program, p.program)
	isNamed := func(name string) bool { return plain.Wildcard(p.program, name) }
	if !isVersionOf && !isNamed(in.name) && !isNamed(in.program) && !slices.ContainsFunc(in.aliases, isNamed) {
		return false
	}
	if p.matchesArguments(*in) {
		return true
	}
	if in.pushes == nil || len(p.args) < 2 || p.args[0] != "push" || !slices.ContainsFunc(p.args[1:], isOperand) {
		return false
	}
	return slices.ContainsFunc(in.pushes(), func(words []string) bool {
		return p.matchesArguments(invocation{words: words, flags: in.flags})
	})
}

func isOperand(word string) bool { return !strings.HasPrefix(word, "-") }

func (p Pattern) matchesArguments(in invocation) bool {
	anchored, flag := in.anchored, ""
	for _, want := range p.args {
		previous := flag
		flag = ""
		if in.aliases != nil {
			want = windowsFlags(strings.ToLower(want), true)[0]
		}
		matches := true
		switch {
		case want == "*":
			anchored = false
		case !isOperand(want):
			flag, matches = want, in.hasFlag(want)
		case previous != "" && in.hasValue(previous):
			matches = in.hasFlag(previous + "=" + want)
		case anchored && previous == "":
			anchored = false
			matches = len(in.words) > 0 && sameWord(policy.SubcommandName(in.name, want), in.words[0])
		default:
			matches = in.hasWord(want) || in.hasWord(policy.SubcommandName(in.name, want))
		}
		if !matches {
			return false
		}
	}
	return true
}

func sameWord(want, word string) bool {
	return plain.Wildcard(want, word) || word != "" && path.Clean(want) == path.Clean(word)
}

func (in invocation) hasWord(want string) bool {
	return slices.ContainsFunc(in.words, func(word string) bool { return sameWord(want, word) })
}

func (in invocation) hasValue(name string) bool {
	return slices.ContainsFunc(in.flags, func(flag string) bool { return strings.HasPrefix(flag, name+"=") })
}

func (in invocation) hasFlag(want string) bool {
	if slices.ContainsFunc(in.flags, func(flag string) bool { return plain.Wildcard(want, flag) }) {
		return true
	}
	if name, value, found := strings.Cut(want, "="); found {
		// The value of a flag that the policy does not list is taken for an operand.
		return slices.Contains(in.flags, name) && !in.hasValue(name) && in.hasWord(value)
	}
	letters := spellings(want)[1:]
	missing := func(letter string) bool { return !slices.Contains(in.flags, letter) }
	return len(letters) > 0 && !slices.ContainsFunc(letters, missing)
}

// spellings returns a flag and those that it may stand for: -r and -f for -rf, and --a for --a=b.
func spellings(arg string) []string {
	if !strings.HasPrefix(arg, "-") {
		return nil
	}
	all := []string{arg}
	if name, _, found := strings.Cut(arg, "="); found {
		return append(all, name)
	}
	if !strings.HasPrefix(arg, "--") && !strings.Contains(arg, " ") {
		for _, letter := range arg[1:] {
			all = append(all, "-"+string(letter))
		}
	}
	return all
}
