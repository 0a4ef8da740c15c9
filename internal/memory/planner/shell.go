package planner

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/safety/guard"
)

// Request describes a line that is to run in this machine's shell.
func Request(line, dir string) guard.Request {
	request := guard.Request{Line: line, Dir: dir}
	if proc.FindShell().PowerShell {
		request.Shell = guard.PowerShell
	}
	return request
}

var errNegatedPipeline = errors.New("would pass whenever the first command of its pipeline fails. " +
	`Write ! A | B as: out=$(A) && ! B <<<"$out"`)

// shellFor returns the arguments that run a check, so that a failure anywhere in a pipeline fails it.
func shellFor(check string) ([]string, error) {
	shell := proc.FindShell()
	file, err := syntax.NewParser().Parse(strings.NewReader(check), "")
	if shell.PowerShell || err != nil || !strings.Contains(check, "|") {
		return shell.Argv(check), nil
	}
	if len(file.Stmts) > 0 {
		dropTail(file.Stmts[len(file.Stmts)-1])
	}
	for node := range syntax.Preorder(file) {
		stmt, isStmt := node.(*syntax.Stmt)
		if !isStmt {
			continue
		}
		pipe, isBinary := stmt.Cmd.(*syntax.BinaryCmd)
		if !isBinary || pipe.Op != syntax.Pipe && pipe.Op != syntax.PipeAll {
			continue
		}
		if stmt.Negated {
			return nil, errNegatedPipeline
		}
		pipe.Y = readingAll(pipe.Y)
	}
	var line strings.Builder
	err = syntax.NewPrinter().Print(&line, file)
	return shell.Argv("set -o pipefail; " + line.String()), err
}

// dropTail has a closing "| tail" pass everything on. Only the end of the output is shown anyway, and
// the end alone can say that no tests ran, as cargo's does for a crate with no examples.
func dropTail(stmt *syntax.Stmt) {
	chain, isChain := stmt.Cmd.(*syntax.BinaryCmd)
	switch {
	case !isChain:
	case chain.Op == syntax.AndStmt:
		dropTail(chain.Y)
	case chain.Op == syntax.Pipe && programOf(chain.Y) == "tail" && len(chain.Y.Redirs) == 0:
		chain.Y.Cmd = &syntax.CallExpr{Args: []*syntax.Word{{Parts: []syntax.WordPart{&syntax.Lit{Value: "cat"}}}}}
	}
}

func programOf(stmt *syntax.Stmt) string {
	if command, isSimple := stmt.Cmd.(*syntax.CallExpr); isSimple && len(command.Args) > 0 {
		return command.Args[0].Lit()
	}
	return ""
}

// readingAll has head and grep read the rest of their input. Otherwise the command
// before them is killed, which would fail a check by chance and hide its own result.
func readingAll(stage *syntax.Stmt) *syntax.Stmt {
	if !slices.Contains([]string{"head", "grep", "rg"}, programOf(stage)) {
		return stage
	}
	group, _ := syntax.NewParser().Parse(strings.NewReader("{ : && cat >/dev/null; }"), "")
	group.Stmts[0].Cmd.(*syntax.Block).Stmts[0].Cmd.(*syntax.BinaryCmd).X = stage
	return group.Stmts[0]
}
