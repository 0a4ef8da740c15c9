package guard

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// A Pattern describes a command by its first words, in which * stands for anything.
//
// It is generous about spelling: the program may have any path, flags may come
// in any order or under their other name, and other arguments may stand between
// its words. It is strict about meaning: a subcommand must be in its place, and
// a message or a piece of code is never taken for a flag or an operand.
type Pattern struct {
	text    string
	words   []string
	program string // the first word, without its folder
	name    string // and as the policy knows it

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
	if name, _, found := strings.Cut(p.words[0], "="); found && syntax.ValidName(name) {
		return Pattern{}, fmt.Errorf("%q must start with a program, and not with a variable", text)
	}
	return p, nil
}

func (p Pattern) String() string { return p.text }

var errNotOneCommand = errors.New(`is not the words of one command, such as "git push"`)

// No one escapes a letter, so such a backslash is part of a Windows path.
var pathBackslash = lazy(`\\([\w.])`)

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
	if len(p.words) == 0 {
		return Pattern{}, errors.New("is empty")
	}
	p.program = fileName(p.words[0])
	p.name = programName(p.words[0])
	return p, nil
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
	dir         string      // empty if it is not known
	wrapper     *invocation // the command that runs it, if any
	program     string      // as written, without its folder
	name        string      // as the policy knows it
	words       []string    // subcommands, operands, and the values of flags that name something
	flags       []string    // under each of their names, and as NAME=VALUE if they have a value
	anchored    bool        // the first word is a subcommand
	ignoresCase bool        // it is one of a Windows shell's own commands, whose flags are in lower case here
}

// bareInvocation is for a program whose arguments no policy describes.
func bareInvocation(argv []string) invocation {
	in := invocation{program: fileName(argv[0]), name: programName(argv[0]), words: argv[1:]}
	for _, arg := range argv[1:] {
		in.flags = append(in.flags, spellings(arg)...)
	}
	return in
}

func (c *call) invocation() invocation {
	if c.root == nil {
		return bareInvocation(c.argv)
	}
	in := invocation{program: fileName(c.argv[0]), name: programName(c.argv[0])}
	in.anchored = c.root.HasSubcommands()
	in.flags = slices.Clone(c.synonyms)
	in.words = slices.Clone(c.subcommands)
	in.words = append(in.words, c.operandValues()...)
	in.words = append(in.words, c.rest...)
	for _, arg := range c.values {
		isProse := slices.Contains([]policy.Role{policy.Text, policy.Pattern, policy.Shell, policy.Code}, arg.Role)
		if !isProse {
			in.words = append(in.words, arg.value)
		}
	}
	// What follows a script or a -- is for another program, whose flags count too.
	for _, word := range in.words {
		in.flags = append(in.flags, spellings(word)...)
	}
	return in
}

func (p Pattern) matches(in invocation) bool {
	if len(p.words) == 0 || !p.matchesProgram(in) {
		return false
	}
	anchored, flag := in.anchored, ""
	for _, want := range p.words[1:] {
		previous := flag
		flag = ""
		if in.ignoresCase {
			want = foldWindowsWord(want)
		}
		switch {
		case want == "*":
			anchored = false
		case strings.HasPrefix(want, "-"):
			flag = want
			if !in.hasFlag(want) {
				return false
			}
		case previous != "" && in.hasValue(previous):
			if !in.hasFlag(previous + "=" + want) {
				return false
			}
		case anchored && previous == "":
			anchored = false
			if len(in.words) == 0 || !sameWord(want, in.words[0]) {
				return false
			}
		case !in.hasWord(want):
			return false
		}
	}
	return true
}

// foldWindowsWord spells -Recurse and /S as a Windows command's invocation has them.
func foldWindowsWord(word string) string {
	if len(word) == 2 && word[0] == '/' {
		word = "-" + word[1:]
	}
	return strings.ToLower(word)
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

// matchesProgram lets python stand for python3.12, and python3 too, but not python2.
func (p Pattern) matchesProgram(in invocation) bool {
	isVersionOf := p.name == in.name && strings.HasPrefix(in.program, p.program)
	return isVersionOf || plain.Wildcard(p.program, in.name) || plain.Wildcard(p.program, in.program)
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
