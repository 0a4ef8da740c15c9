package guard

import (
	"strings"

	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

const (
	MaxSourceFiles  = maxSourceFiles
	MaxListedCopies = maxListedCopies
)

// Written returns what a line is seen to put in the project's files.
func (g *Guard) Written(line string) map[string]string {
	in := &inspection{Guard: g}
	in.follow(Request{Line: line})
	files := map[string]string{}
	for path, content := range in.written {
		if in.inProject(path) && !shell.Marked(path) {
			files[path] = content
		}
	}
	return files
}

// Judges reports whether the guard has a case for a role.
func (g *Guard) Judges(param policy.Param) bool {
	in := &inspection{Guard: g}
	in.follow(Request{})
	c := in.pseudoCommand(&shell.Scope{Dirs: []string{in.Root}}, "x")
	c.Entry.Operands = []policy.Param{param}
	c.apply(policy.Arg{Param: param, Value: "x"})
	return !strings.Contains(in.verdict().Reason, policy.Reason("broken-policy"))
}
