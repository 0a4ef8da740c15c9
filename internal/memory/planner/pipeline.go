package planner

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// With pipefail alone, `yes | head` would fail. Forgiving SIGPIPE alone would pass `make test | head`,
// whose tests are killed before they can fail. So a stage that stops reading lets the one before
// it run on, into nothing, and only one that is still writing after that is forgiven.
const (
	pipelinePrelude = `set -o pipefail; `
	drain           = `head -c 16000000 | head -n 200000 >/dev/null || true; `
)

// An edit replaces the text from start up to end.
type edit struct {
	start, end uint
	text       string
}

// strictPipelines rewrites a line of bash so that a failure anywhere in a pipeline fails it.
func strictPipelines(line string) string {
	if !strings.Contains(line, "|") {
		return line
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return line
	}
	var edits []edit
	inner := map[*syntax.Stmt]bool{}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Stmt:
			if !inner[node] {
				edits = append(edits, wrapStages(stagesOf(node, inner), node.Negated)...)
			}
		case *syntax.CallExpr:
			edits = append(edits, intoNestedShell(node)...)
		}
	}
	if len(edits) == 0 {
		return line
	}
	// From the end, so that earlier offsets hold.
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(cmp.Compare(b.start, a.start), cmp.Compare(b.end, a.end)) })
	for _, e := range edits {
		line = line[:e.start] + e.text + line[e.end:]
	}
	return pipelinePrelude + line
}

// stagesOf returns the commands of a pipeline, or the statement itself, and marks the statements that it looks into.
func stagesOf(stmt *syntax.Stmt, inner map[*syntax.Stmt]bool) []*syntax.Stmt {
	pipe, isBinary := stmt.Cmd.(*syntax.BinaryCmd)
	if !isBinary || pipe.Op != syntax.Pipe && pipe.Op != syntax.PipeAll {
		return []*syntax.Stmt{stmt}
	}
	inner[pipe.X], inner[pipe.Y] = true, true
	return append(stagesOf(pipe.X, inner), stagesOf(pipe.Y, inner)...)
}

func wrapStages(stages []*syntax.Stmt, negated bool) []edit {
	if len(stages) == 1 {
		return nil
	}
	var edits []edit
	for i, stage := range stages {
		atExit := "s=$?; "
		if i > 0 && !slices.ContainsFunc(stages[:i], isEndless) {
			atExit += drain
		}
		switch {
		case i == len(stages)-1:
			atExit += "exit $s"
		case negated:
			// `! make test | grep FAIL` would pass because make failed.
			atExit += "exit 0"
		default:
			atExit += "exit $((s == 141 ? 0 : s))"
		}
		// The trap runs also under `set -e`. The subshell takes the SIGPIPE of a builtin such as echo.
		start, end := extent(stage)
		edits = append(edits, edit{start, start, "{ trap '" + atExit + "' EXIT; ( "}, edit{end, end, " ); }"})
	}
	return edits
}

// isEndless holds for a stage that only a closed pipe ends, so that there is no result to wait for: `tail -f`, `docker logs -f`, `while true`.
func isEndless(stage *syntax.Stmt) bool {
	for node := range syntax.Preorder(stage) {
		switch node := node.(type) {
		case *syntax.WhileClause:
			if !node.Until && len(node.Cond) == 1 && hasWord(node.Cond[0].Cmd, "true", ":") {
				return true
			}
		case *syntax.CallExpr:
			if hasWord(node, "tail", "logs", "journalctl") && hasWord(node, "-f", "-F", "--follow") {
				return true
			}
		}
	}
	return false
}

func hasWord(command syntax.Command, words ...string) bool {
	call, isCall := command.(*syntax.CallExpr)
	return isCall && slices.ContainsFunc(call.Args, func(arg *syntax.Word) bool { return slices.Contains(words, arg.Lit()) })
}

// extent is a command with its redirections, and without a "!" before it or a ";" after it.
func extent(stmt *syntax.Stmt) (start, end uint) {
	var nodes []syntax.Node
	if stmt.Cmd != nil {
		nodes = append(nodes, stmt.Cmd)
	}
	for _, redirect := range stmt.Redirs {
		nodes = append(nodes, redirect)
	}
	start = nodes[0].Pos().Offset()
	for _, node := range nodes {
		start = min(start, node.Pos().Offset())
		end = max(end, node.End().Offset())
	}
	return start, end
}

// intoNestedShell gives the script of `sh -c 'SCRIPT'` the same treatment, also with more options or after `timeout`.
func intoNestedShell(call *syntax.CallExpr) []edit {
	args := call.Args
	if len(args) > 2 && args[0].Lit() == "timeout" {
		args = args[2:]
	}
	if len(args) == 0 || !slices.Contains([]string{"sh", "bash"}, path.Base(args[0].Lit())) {
		return nil
	}
	at := slices.IndexFunc(args, takesScript)
	if at < 0 || at == len(args)-1 {
		return nil
	}
	shell, word := args[0], args[at+1]
	script, isLiteral := literal(word)
	strict := strictPipelines(script)
	quoted, err := syntax.Quote(strict, syntax.LangBash)
	if !isLiteral || strict == script || err != nil {
		return nil
	}
	return []edit{{shell.Pos().Offset(), shell.End().Offset(), "bash"}, {word.Pos().Offset(), word.End().Offset(), quoted}}
}

// takesScript holds for -c, alone or among other letters.
func takesScript(option *syntax.Word) bool {
	letters, isOption := strings.CutPrefix(option.Lit(), "-")
	return isOption && !strings.HasPrefix(letters, "-") && strings.Contains(letters, "c")
}

// literal returns the text of a word that is all in quotes and expands nothing.
func literal(word *syntax.Word) (string, bool) {
	if len(word.Parts) != 1 {
		return "", false
	}
	switch part := word.Parts[0].(type) {
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	case *syntax.DblQuoted:
		text := (&syntax.Word{Parts: part.Parts}).Lit()
		return text, !strings.Contains(text, `\`)
	}
	return "", false
}
