// Package winshell rewrites a line of PowerShell or cmd as bash, so that one walker follows all three.
//
// It knows quotes, escapes, variables, lists, pipes and redirections, which is all that a simple
// command has. Any other syntax is an error, but the commands inside it are still in the result.
package winshell

import (
	"errors"
	"regexp"
	"strings"
	"sync"
)

// A grammar is a shell's syntax.
type grammar struct {
	tokens *regexp.Regexp // its groups are numbered by the constants below
	parts  *regexp.Regexp // of a word: what is quoted, escaped or a variable
	// rewrites turn the few idioms that agents use into simple commands.
	rewrites []rewrite
}

type rewrite struct {
	pattern *regexp.Regexp
	with    string
}

// The kinds of token. Any other text, such as a bracket or a lone quote, is not part of a simple command.
const (
	space = iota + 1
	redirection
	separator
	assignment
	word
)

// The patterns have ´ for a backtick, which Go's raw strings cannot hold.
func compile(pattern string) *regexp.Regexp {
	return regexp.MustCompile("(?is)" + strings.ReplaceAll(pattern, "´", "`"))
}

const (
	powerShellString   = `@'.*?\n'@|@".*?\n"@|'(?:[^']|'')*'|"(?:[^"´]|´.|"")*"`
	powerShellVariable = `\$\{[\w:]*\}|\$[\w:?]+`
	redirections       = `([0-9*]?>>?(?:&\d)?|<)`
)

var powerShell = sync.OnceValue(func() grammar {
	return grammar{
		tokens: compile(`([ \t\f\v]+|´\r?\n|<#.*?#>|#[^\r\n]*)|` + redirections + `|(&&|\|\||[;|&\r\n])|(\$[\w:]+\s*=\s*)|` +
			`((?:` + powerShellString + `|` + powerShellVariable + `|´[^\r\n]|,\s*|[^\s;|&(){}<>'"´])+)|.`),
		parts: compile(powerShellString + `|´.|,\s*|` + powerShellVariable),
		rewrites: []rewrite{
			{compile(`[‘’‚‛]`), `'`}, {compile(`[“”„]`), `"`}, {compile(`[–—―]`), `-`}, {compile(`\pZ`), ` `},
			// Windows PowerShell has no &&, so agents write `a; if ($?) { b }`.
			{compile(`\bif\s*\(\s*(?:!|-not )?\s*(?:\$\?|\$LASTEXITCODE\s+-(?:eq|ne)\s+0)\s*\)\s*\{([^{}]*)\}` +
				`(?:\s*else\s*\{([^{}]*)\})?`), `;$1;$2;`},
			// A filter such as { $_.Name -like '*.go' } only compares.
			{compile(`\|\s*(?:where-object|where|\?)\s*\{(?:\s*(?:\$_(?:\.\w+)*|-[a-z]+|!|\d\w*|'[^']*'|"[^"$´]*"))+\s*\}`),
				`| where-object`},
		},
	}
})

var cmd = sync.OnceValue(func() grammar {
	return grammar{
		tokens: compile(`([ \t\r;]+|\^\r?\n)|` + redirections + `|(&&|\|\||[|&\n])|(\bset\s+\w+=)|((?:"[^"\n]*"?|\^.|[^\s;|&()<>"^])+)|.`),
		parts:  compile(`"[^"]*"?|\^.|,|%[^%\s"]+%`),
		rewrites: []rewrite{
			{compile(`((?:^|[&|(\n])\s*)(?:@|call\s)`), `$1`},
			{compile(`((?:^|[&|(\n])\s*(?:cd|dir))([./\\])`), `$1 $2`},
			{compile(`\bset\s+"(\w+=)`), `set $1"`},
			// What `if` or `for` runs becomes a command of its own.
			{compile(`\bif\s+(?:not\s+)?(?:(?:exist|defined|errorlevel)\s+\S+|\S+\s*==\s*\S+)|\)\s*do\s`), `$0 & `},
		},
	}
})

var errNotSimple = errors.New("is more than a simple command, and the guard follows no more of this shell")

// Options say how to read a line.
type Options struct {
	Cmd      bool                     // the line is for cmd, and not for PowerShell
	Variable func(name string) string // gives a value. Names are in upper case, and the environment's are ENV:NAME
}

// A translation is the bash that has been written so far.
type translation struct {
	Options
	grammar
	strings.Builder
	err error

	started  bool   // the current command has a word
	called   bool   // it follows PowerShell's & or dot, so a string names a program
	previous string // the word just ahead
}

// Translate returns the line as bash. With an error, it returns as much as it could make out.
func Translate(line string, options Options) (string, error) {
	t := &translation{Options: options}
	if options.Cmd {
		t.grammar = cmd()
	} else {
		t.grammar = powerShell()
	}
	for _, r := range t.rewrites {
		line = r.pattern.ReplaceAllString(line, r.with)
	}
	afterWord := false
	for _, match := range t.tokens.FindAllStringSubmatch(line, -1) {
		token := match[0]
		if afterWord && !t.Cmd && strings.ContainsAny(token[:1], "<>`") {
			t.err = errors.New("has a word that touches <, > or the backtick that ends its line. Put a space there")
		}
		afterWord = token == match[word]
		switch token {
		case match[space]:
		case match[redirection]:
			t.WriteString(" " + strings.TrimPrefix(token, "*"))
		case match[separator]:
			t.separate(token)
		case match[assignment]:
			t.assign(token)
		case match[word]:
			t.addWord(token)
		default:
			t.err = errNotSimple
			t.separate(";")
		}
	}
	return t.String(), t.err
}

func (t *translation) separate(token string) {
	if !t.started {
		t.WriteString(" true")
	}
	t.called = token == "&" && !t.started
	if token != "&&" && token != "||" && token != "|" {
		token = ";"
	}
	t.WriteString(" " + token)
	t.started, t.previous = false, ""
}

// assign writes the start of `$env:NAME = ` or `set NAME=`.
func (t *translation) assign(token string) {
	name := strings.Trim(strings.ToUpper(token), "$= \t\r\n")
	name, isEnvironment := strings.CutPrefix(strings.Replace(name, "SET ", "ENV:", 1), "ENV:")
	switch {
	case t.started:
		t.addWord(token)
	case isEnvironment:
		t.WriteString(" export " + strings.TrimSpace(name) + "=")
		t.started, t.previous = true, "="
	case name != "ERRORACTIONPREFERENCE" && name != "PROGRESSPREFERENCE":
		// Some variables change what later commands do, such as $PSDefaultParameterValues.
		t.err = errors.New("sets a variable, which the guard does not follow")
	}
}

func (t *translation) addWord(token string) {
	if !t.Cmd && !t.started {
		if token == "." {
			t.called = true
			return
		}
		// A statement that starts with a string or a variable prints it.
		if !t.called && strings.ContainsAny(token[:1], `$'"@`) {
			t.WriteString(" echo")
		}
	}
	t.started = true
	separator := " "
	if t.previous == "=" {
		separator = ""
	}
	for _, item := range t.items(token) {
		t.WriteString(separator + quote(item))
		// Each item of a list is a value of the flag ahead of it.
		separator = " "
		if strings.HasPrefix(t.previous, "-") {
			separator = " " + quote(t.previous) + " "
		}
	}
	t.previous = token
}
