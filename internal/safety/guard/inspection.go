package guard

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// An inspection is one pass over a line. It is the shell.Handler.
type inspection struct {
	*Guard
	disk
	nesting
	walker     *shell.Walker
	judging    bool // false if only the effects are wanted, which spares the costly searches
	disposable bool // see Request
	entries    map[string]*policy.Entry

	findings       []finding
	allowedBecause string // why a finding was set aside
	losses         []loss
	effects        Effects
	branch         string // the git branch that the line has checked out, if any
	previousBranch string
}

// nesting is what a command inherits from those that run it.
type nesting struct {
	language Shell
	wrapper  *invocation
	indirect bool // it may run later, elsewhere or with more arguments than the line shows
	stored   bool // the line only stores it, as a plan's check, so it has no effects yet
	confined bool // it runs in the sandbox, which has its own /tmp
}

// follow walks the request, and returns its effects.
func (in *inspection) follow(r Request) Effects {
	in.disk = newDisk(protect.For(in.project).Snapshot())
	in.entries = map[string]*policy.Entry{}
	in.confined = r.Confined
	// A check is given a file that lists the changed paths, and the commit that they are compared with.
	changed := filepath.Join(os.TempDir(), "devinify-changed")
	in.written[in.Real(changed)] = "./" + shell.AnyName + "\n"
	in.walker = &shell.Walker{Handler: in, Files: in.written, Known: map[string]string{
		"HOME": in.Home, "TMPDIR": os.TempDir(), "PATH": os.Getenv("PATH"),
		"USER": os.Getenv("USER"), "SHELL": os.Getenv("SHELL"),
		"DEVINIFY_CHANGED": changed, "DEVINIFY_BASE": shell.SomeNumber,
	}}
	start := &shell.Scope{Dirs: []string{filepath.Clean(absolute(in.Root, r.Dir))}}
	in.walk(r, start)
	return in.effects.spelledFrom(in.Root, in.project.Root)
}

// walk turns a panic into a finding, since a host would read a crash as an answer. What was seen before it holds.
func (in *inspection) walk(r Request, start *shell.Scope) {
	defer func() {
		if failure := recover(); failure == shell.ErrTooLarge { //nolint:errorlint // it is a panic's value
			in.Ask(r.Line, shell.ErrTooLarge.Error())
		} else if failure != nil {
			in.Ask(r.Line, fmt.Sprint("is a line that the guard could not follow: ", failure))
		}
	}()
	for _, name := range r.Reads {
		in.effects.Reads = append(in.effects.Reads, filepath.Clean(absolute(start.Dirs[0], name)))
	}
	for _, name := range r.Writes {
		in.pseudoCommand(start, "edit", name).change(name)
	}
	in.disposable = r.Disposable && r.Confined
	result := in.script(r.Shell, r.Line, start, "")
	if end := cmp.Or(result.OK, result.Failed); end != nil && len(end.Dirs) == 1 && !shell.IsGuess(end.Dirs[0]) {
		in.effects.EndDir = end.Dirs[0]
	}
	in.stored = true
	in.walker.UncalledFunctions()
}

// policyOf returns the policy for a program, or for $NAME, or nil.
func (in *inspection) policyOf(name string) *policy.Entry {
	entry, cached := in.entries[name]
	if !cached {
		in.walker.Spend(10)
		entry = policy.Lookup("", name)
		in.entries[name] = entry
	}
	return entry
}

// Knows is for the walker.
func (in *inspection) Knows(name string) bool { return in.policyOf(name) != nil }

// Ask is for the walker.
func (in *inspection) Ask(source, reason string) {
	in.findings = append(in.findings, finding{alwaysAsk, shorten(source), reason})
}

// Deny is for the walker.
func (in *inspection) Deny(source, reason string) {
	in.findings = append(in.findings, finding{alwaysDeny, shorten(source), reason})
}

// Assign judges the setting of a variable, since some choose a program or a host.
func (in *inspection) Assign(name, value string, s *shell.Scope, lasting bool) {
	entry := in.policyOf("$" + name)
	if entry == nil || !lasting && entry.Has(policy.Lasting) {
		return
	}
	defer in.restore(in.nesting)
	in.stored = true
	c := in.pseudoCommand(s, name+"="+value)
	c.noteReason(alwaysAsk, entry.Reason)
	for _, param := range entry.Operands {
		c.apply(policy.Arg{Param: param, Value: value})
	}
}

func (in *inspection) restore(outer nesting) { in.nesting = outer }

// Read judges the redirection <.
func (in *inspection) Read(name string, s *shell.Scope) string {
	c := in.pseudoCommand(s, "<", name)
	c.checkWindowsPath(name)
	c.read(name)
	return c.content(name)
}

// Write judges the other redirections.
func (in *inspection) Write(o shell.Output, s *shell.Scope) {
	c := in.pseudoCommand(s, ">", o.Path)
	c.checkWindowsPath(o.Path)
	before := len(in.losses)
	c.receive(o.Path, o.Content, o.Appends)
	// The shell empties the file first, so `sort a > a` is a mistake even with a copy.
	if o.AlsoRead && slices.ContainsFunc(in.losses[before:], func(l loss) bool { return l.need != optional }) {
		c.ask("empties " + c.show(c.resolve(o.Path)) + " before it is read")
	}
}

// pseudoCommand stands for a redirection, an assignment or a file tool, which is judged as an argument is.
func (in *inspection) pseudoCommand(s *shell.Scope, words ...string) *command {
	entry := &policy.Entry{Pure: true}
	return &command{inspection: in, Args: &policy.Args{Program: entry, Entry: entry}, argv: words, scope: s, dir: s.Dirs[0]}
}

// script follows a line in any of the shells.
func (in *inspection) script(language Shell, line string, s *shell.Scope, input string) shell.Result {
	defer in.restore(in.nesting)
	in.language = language
	if language != Bash && strings.TrimSpace(line) != "" {
		line = in.fromWindows(line)
	}
	return in.walker.Script(line, s, input)
}
