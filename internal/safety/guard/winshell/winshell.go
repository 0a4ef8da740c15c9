// Package winshell splits a line of PowerShell or cmd into commands and words.
//
// It knows quotes, escapes, variables, lists, pipes and redirections, which is
// all that a simple command has. It understands no expression or statement:
// what stands in brackets is handed over as a Group, with the commands in it.
package winshell

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxDepth = 50

// A Join says how a command follows the one before it.
type Join int

// The ways to join commands.
const (
	Then Join = iota // a semicolon, cmd's &, or a new line
	And
	Or
	Pipe
)

// A Command is one simple command.
type Command struct {
	Join      Join
	Assigns   string // in PowerShell, the variable that takes its result
	IsValue   bool   // in PowerShell, it starts with a string or a variable, and so runs no program
	Words     []Word
	Redirects []Redirect
	Groups    []Group // all that are in its words and redirections
}

// A Word is an argument, without its quotes.
type Word struct {
	Items  []string // more than one for a list, such as a,b
	Source string   // as written
	Quoted bool     // it starts with a quote, and so is no flag
}

// Text returns the word as a program gets it.
func (w Word) Text() string { return strings.Join(w.Items, ",") }

// A Redirect connects a stream to a file.
type Redirect struct {
	Path    string
	Input   bool
	Appends bool
}

// A Group is what stands in round or curly brackets.
type Group struct {
	Source   string // with the brackets
	Commands []Command
}

// Options say how to read a line.
type Options struct {
	Cmd      bool                     // the line is for cmd, and not for PowerShell
	Variable func(name string) string // gives a variable's value. Those of the environment are named env:NAME
	Unknown  string                   // the value of a Group
}

// Parse returns a line's commands. With an error, it returns those that it could make out.
func Parse(line string, options Options) ([]Command, error) {
	if !options.Cmd {
		line = strings.Map(plainPunctuation, line)
	}
	p := &parser{Options: options, rest: line}
	commands := p.commands(0)
	return commands, p.err
}

// plainPunctuation turns typographic quotes, dashes and spaces into the plain ones, which they are to PowerShell.
func plainPunctuation(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case strings.ContainsRune("‘’‚‛", r):
		return '\''
	case strings.ContainsRune("“”„", r):
		return '"'
	case strings.ContainsRune("–—―", r):
		return '-'
	case unicode.IsSpace(r):
		return ' '
	}
	return r
}

type parser struct {
	Options
	rest   string
	depth  int
	groups []Group // of the current command
	err    error
}

func (p *parser) fail(message string) {
	if p.err == nil {
		p.err = errors.New(message)
	}
}

// take consumes prefix, if that comes next.
func (p *parser) take(prefix string) bool {
	rest, found := strings.CutPrefix(p.rest, prefix)
	p.rest = rest
	return found
}

// takeWhile consumes the bytes that are in set, and returns them.
func (p *parser) takeWhile(set string) string {
	rest := strings.TrimLeft(p.rest, set)
	taken := p.rest[:len(p.rest)-len(rest)]
	p.rest = rest
	return taken
}

// takeUntil consumes the text ahead of end, and end too.
func (p *parser) takeUntil(end string) string {
	text, rest, found := strings.Cut(p.rest, end)
	if !found {
		p.fail("the closing " + strings.TrimSpace(end) + " is missing")
	}
	p.rest = rest
	return text
}

func (p *parser) nextIs(set string) bool {
	return p.rest != "" && strings.IndexByte(set, p.rest[0]) >= 0
}

// commands reads up to a closing bracket, or to the end if closer is 0.
func (p *parser) commands(closer byte) []Command {
	var commands []Command
	join := Then
	for {
		command := p.command()
		if len(command.Words) > 0 || len(command.Redirects) > 0 {
			command.Join = join
			commands = append(commands, command)
			join = Then
		}
		switch {
		case p.rest == "":
			if closer != 0 {
				p.fail("the closing " + string(closer) + " is missing")
			}
			return commands
		case p.rest[0] == closer:
			p.rest = p.rest[1:]
			return commands
		case p.take("&&"):
			join = And
		case p.take("||"):
			join = Or
		case p.take("|"):
			join = Pipe
		default:
			if p.nextIs(")}") {
				p.fail("a bracket closes that was not opened")
			}
			p.rest = p.rest[1:]
		}
	}
}

func (p *parser) command() Command {
	outer := p.groups
	p.groups = nil
	var command Command
	p.skipSpace()
	if p.Cmd {
		p.takeWhile("@")
	} else {
		command.Assigns = p.assignment()
		command.IsValue = p.nextIs(`$'"@`)
		p.skipCallOperator()
	}
	for p.skipSpace(); p.rest != "" && !p.atEnd(); p.skipSpace() {
		if p.atRedirect() {
			command.Redirects = append(command.Redirects, p.redirect()...)
		} else {
			command.Words = append(command.Words, p.word())
		}
	}
	command.Groups, p.groups = p.groups, outer
	return command
}

func (p *parser) atEnd() bool {
	if p.Cmd {
		return p.nextIs("&|\n") || p.depth > 0 && p.nextIs(")")
	}
	return p.nextIs("&|;\r\n)}")
}

func (p *parser) spaces() string {
	if p.Cmd {
		return " \t\r;"
	}
	return " \t\f\v"
}

// skipSpace also skips comments, and line ends that are escaped.
func (p *parser) skipSpace() {
	for {
		p.takeWhile(p.spaces())
		switch {
		case p.take(p.escape()+"\n") || p.take(p.escape()+"\r\n"):
		case !p.Cmd && p.take("<#"):
			p.takeUntil("#>")
		case !p.Cmd && p.nextIs("#"):
			p.rest = strings.TrimLeftFunc(p.rest, func(r rune) bool { return r != '\n' && r != '\r' })
		default:
			return
		}
	}
}

// assignment consumes `$NAME =`, and returns the name.
func (p *parser) assignment() string {
	start := p.rest
	if p.take("$") {
		name := p.takeWhile(nameBytes)
		p.skipSpace()
		if name != "" && p.take("=") {
			p.skipSpace()
			return name
		}
	}
	p.rest = start
	return ""
}

func (p *parser) skipCallOperator() {
	if !strings.HasPrefix(p.rest, "&&") && !p.take("&") {
		p.take(". ")
	}
}

func (p *parser) atRedirect() bool {
	return p.nextIs("<>") || p.nextIs("0123456789*") && strings.HasPrefix(p.rest[1:], ">")
}

// redirect returns nothing for one stream that joins another.
func (p *parser) redirect() []Redirect {
	p.takeWhile("0123456789*")
	r := Redirect{Input: p.take("<")}
	r.Appends = p.takeWhile(">") == ">>"
	if p.take("&") {
		p.takeWhile("0123456789")
		return nil
	}
	p.skipSpace()
	r.Path = p.word().Text()
	if r.Path == "" {
		p.fail("a redirection has no file")
		return nil
	}
	return []Redirect{r}
}
