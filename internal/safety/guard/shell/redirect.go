package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// An Output is a stream that is sent to a file.
type Output struct {
	Path, Content string
	Appends       bool
	AlsoRead      bool // its pipeline takes the same file in, as in `sort a > a`
}

// redirected follows a statement's command, with its redirections.
func (w *Walker) redirected(stmt *syntax.Stmt, s *Scope, input string) Result {
	var stdout []Output
	for _, r := range stmt.Redirs {
		x := &expander{Walker: w, scope: s, input: input}
		if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc {
			input = x.hereText(r)
			if HoldsSecret(input) {
				w.Handler.Ask(r.Op.String()+source(r.Word), "passes on a credential")
			}
			continue
		}
		for _, file := range x.fields(r.Word) {
			o := Output{Path: file, Content: Unknown, Appends: r.Op == syntax.AppOut || r.Op == syntax.AppAll}
			switch {
			case r.Op == syntax.DplIn:
				input = Taint(input)
			case r.Op == syntax.DplOut && strings.Trim(file, "-0123456789") == "":
			case r.Op == syntax.RdrIn:
				input = w.Handler.Read(file, s)
				w.pipeline = append(w.pipeline, file)
			case r.N == nil || r.N.Value == "1":
				stdout = append(stdout, o)
			default:
				w.Handler.Write(o, s)
			}
		}
	}
	result := w.command(stmt.Cmd, s, input)
	printed := result.Output
	for _, o := range stdout {
		o.Content = printed
		o.AlsoRead = slices.ContainsFunc(w.pipeline, func(word string) bool { return path.Clean(word) == path.Clean(o.Path) })
		w.Handler.Write(o, s)
		if o.Path != "/dev/stdout" {
			result.Output = ""
		}
	}
	return result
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
