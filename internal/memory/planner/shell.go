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

// readingAll has head and grep read the rest of their input. Otherwise the command
// before them is killed, which would fail a check by chance and hide its own result.
func readingAll(stage *syntax.Stmt) *syntax.Stmt {
	call, isCall := stage.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 || !slices.Contains([]string{"head", "grep", "rg"}, call.Args[0].Lit()) {
		return stage
	}
	group, _ := syntax.NewParser().Parse(strings.NewReader("{ : && cat >/dev/null; }"), "")
	group.Stmts[0].Cmd.(*syntax.Block).Stmts[0].Cmd.(*syntax.BinaryCmd).X = stage
	return group.Stmts[0]
}
