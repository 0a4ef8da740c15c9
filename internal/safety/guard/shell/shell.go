// Package shell follows a line of bash as the shell would, and runs nothing.
//
// It hands each command to a Handler with its arguments expanded, in the folder and with
// the variables that it would have. Every branch is taken, and a loop is repeated until
// another round would change nothing. A marker stands for whatever is known only at run time.
package shell

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/base/plain"
)

// MaxLineBytes is the size of the longest line that is followed.
const MaxLineBytes = 1 << 20

const (
	maxSteps   = 100_000 // commands, arguments and folder entries looked at
	maxDepth   = 100     // of nested statements, wrappers and function calls
	maxFolders = 16      // that one command might run in
)

// ErrTooLarge is what a Walker panics with when a line is past its limits. The caller recovers.
var ErrTooLarge = errors.New("is too large or too deeply nested to judge: split it up")

// A Handler is told what a line does. Here and below, input is what arrives on stdin.
type Handler interface {
	// Run is called for each command that is no function of the line's.
	Run(argv []string, s *Scope, input string) Result
	// Knows reports whether name is a program, which a function must not hide.
	Knows(name string) bool
	// Assign is called for a variable that is set: for one command, or lastingly.
	Assign(name, value string, s *Scope, lasting bool)
	// Read is called for the redirection <, and returns what is known of the file's content.
	Read(path string, s *Scope) string
	// Write is called for the other redirections.
	Write(o Output, s *Scope)
	// Ask and Deny report source that cannot be followed, or that is harmful by its syntax alone.
	Ask(source, reason string)
	Deny(source, reason string)
}

// A Result is what is known once a statement has run.
type Result struct {
	OK, Failed *Scope
	Output     string
}

// Ends is the result of a statement that leaves the same scope whether or not it fails.
func Ends(s *Scope, output string) Result { return Result{s, s, output} }

func (r Result) after() *Scope { return merge(r.OK, r.Failed) }

// A Walker follows one line, with the scripts that its commands run.
type Walker struct {
	Handler    Handler
	Known      map[string]string // the variables that every shell is taken to have
	Files      map[string]string // what the line puts in files, by path. <(command) adds to it
	LooseGlobs bool              // wildcards ignore case and match hidden files, as on Windows

	steps, depth int
	functions    map[string]*function
	jumps        *Scope   // where break, continue and return have left the innermost loop or function
	pipeline     []string // the arguments and input files of the current pipeline so far
}

type function struct {
	body   *syntax.Stmt
	scope  *Scope // where it is declared
	called bool
}

// Spend counts work against the limit.
func (w *Walker) Spend(steps int) {
	w.steps += steps
	if w.steps > maxSteps || w.depth > maxDepth {
		panic(ErrTooLarge)
	}
}

// Descend enters one more level of nesting, and returns the function that leaves it.
func (w *Walker) Descend() (ascend func()) {
	w.depth++
	w.Spend(1)
	return func() { w.depth-- }
}

// Script follows shell source.
func (w *Walker) Script(source string, s *Scope, input string) Result {
	if len(source) > MaxLineBytes {
		panic(ErrTooLarge)
	}
	// The parser takes a carriage return for a space, and bash for a letter. At the end of every line they agree.
	lineEnds := strings.Count(source, "\r\n")
	isMixed := lineEnds != strings.Count(source, "\r") || lineEnds > 0 && lineEnds != strings.Count(source, "\n")
	if isMixed || plain.ContainsAny(source, "\x00", "\\\r") {
		w.Handler.Ask(source, "holds a NUL byte or a stray carriage return, which shells read in different ways")
	}
	// A shell runs the lines ahead of a syntax error, so they are followed too.
	var stmts []*syntax.Stmt
	var failure error
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(source)) {
		failure = cmp.Or(failure, err)
		if failure == nil {
			stmts = append(stmts, stmt)
		}
	}
	if failure != nil {
		w.Handler.Ask(source, "cannot be parsed as bash: "+plain.Shorten(failure.Error(), 100))
	}
	return w.list(stmts, s, input)
}

// UncalledFunctions follows the functions that only a later line in the same shell could call.
func (w *Walker) UncalledFunctions() {
	for _, name := range slices.Sorted(maps.Keys(w.functions)) {
		if f := w.functions[name]; !f.called {
			w.call(f, f.scope.WithArguments(Unknown), Unknown)
		}
	}
}

// source prints a node for a message.
func source(node syntax.Node) string {
	var printed strings.Builder
	_ = syntax.NewPrinter(syntax.SingleLine(true)).Print(&printed, node)
	return printed.String()
}
