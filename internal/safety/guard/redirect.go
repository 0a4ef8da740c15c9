package guard

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// streams are where a statement's redirections lead.
type streams struct {
	input    string
	targets  []target // the files that take stdout
	diverted bool     // stdout does not reach the pipe
}

type target struct {
	*call
	path    string
	appends bool
}

func (e *evaluation) redirect(stmt *syntax.Stmt, s *scope, input string) streams {
	streams := streams{input: input}
	for _, r := range stmt.Redirs {
		x := e.expander(s, input)
		if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc {
			streams.input = x.hereText(r)
			if holdsSecret(streams.input) {
				e.report(alwaysAsk, r.Op.String()+source(r.Word), "passes on a credential")
			}
			continue
		}
		for _, path := range x.fields([]*syntax.Word{r.Word}) {
			c := e.newCall([]string{r.Op.String(), path}, s, "")
			streams.open(c, r, path)
			// A program that is given the file's name probably reads it.
			if hasArgument(stmt, path) {
				e.reads = append(e.reads, c.real(path))
			}
		}
	}
	return streams
}

func hasArgument(stmt *syntax.Stmt, value string) bool {
	command, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && slices.ContainsFunc(command.Args, func(arg *syntax.Word) bool { return arg.Lit() == value })
}

func (s *streams) open(c *call, r *syntax.Redirect, path string) {
	duplicates := r.Op == syntax.DplIn || r.Op == syntax.DplOut
	isDescriptor := path == "-" || isNumber(strings.TrimSuffix(path, "-"))
	switch {
	case duplicates && isDescriptor:
		if r.Op == syntax.DplIn {
			s.input = taint(s.input)
		}
	case r.Op == syntax.RdrIn:
		c.read(path)
		s.input = c.content(path)
	default:
		c.write(path)
		c.recordWrite(path)
		appends := r.Op == syntax.AppOut || r.Op == syntax.AppAll
		if r.N == nil || r.N.Value == "1" {
			s.targets = append(s.targets, target{c, path, appends})
			s.diverted = !strings.HasPrefix(path, "/dev/") || path == "/dev/null"
		} else if !appends && r.Op != syntax.RdrInOut {
			c.replace(path, unknown)
		}
	}
}

// deliver sends a statement's output to its files, and returns what is left for the pipe.
func (e *evaluation) deliver(s streams, output string) string {
	for _, target := range s.targets {
		target.receive(target.path, output, target.appends)
	}
	if s.diverted {
		return ""
	}
	return output
}

func (x *expander) hereText(r *syntax.Redirect) string {
	if r.Op == syntax.WordHdoc {
		return x.single(r.Word, expand.Literal) + "\n"
	}
	if delimiter := r.Word.Lit(); r.Hdoc != nil && (delimiter == "" || strings.Contains(delimiter, `\`)) {
		return r.Hdoc.Lit()
	}
	return x.single(r.Hdoc, expand.Document)
}
