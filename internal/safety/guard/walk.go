package guard

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/base/plain"
)

// A result is what is known once a statement has run.
type result struct {
	ok, failed *scope
	output     string
}

func ends(s *scope, output string) result { return result{s, s, output} }

func (r result) after() *scope { return merge(r.ok, r.failed) }

// script judges shell source. Here and below, input is what arrives on stdin.
func (e *evaluation) script(source string, s *scope, input string) result {
	if len(source) > MaxLineBytes {
		e.spend(maxSteps + 1)
		return ends(s, unknown)
	}
	// The parser takes a carriage return for a space, and bash for a letter. At the end of every line they come to the same.
	returns := strings.Count(source, "\r")
	onlyEndLines := returns == 0 || returns == strings.Count(source, "\r\n") && returns == strings.Count(source, "\n")
	if !onlyEndLines || plain.ContainsAny(source, "\x00", "\\\r") {
		e.report(alwaysAsk, source, "holds a NUL byte or a stray carriage return, which shells read in different ways")
	}
	// A shell runs the lines ahead of a syntax error, so they are judged too.
	var stmts []*syntax.Stmt
	var failure error
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(source)) {
		if failure != nil {
			continue
		}
		failure = err
		if err == nil {
			stmts = append(stmts, stmt)
		}
	}
	if failure != nil {
		e.report(alwaysAsk, source, "cannot be parsed as bash: "+shorten(failure.Error()))
	}
	return e.list(stmts, s, input)
}

func (e *evaluation) list(stmts []*syntax.Stmt, s *scope, input string) result {
	last := result{ok: s}
	var output strings.Builder
	for _, stmt := range stmts {
		last = e.branch(last.after(), s, func(s *scope) result { return e.statement(stmt, s, input) })
		if e.spend(len(last.output) / 1024) {
			output.WriteString(last.output)
		}
	}
	last.output = output.String()
	return last
}

// branch judges code that starts at from. Code that seems unreachable is judged too, but leads nowhere.
func (e *evaluation) branch(from, fallback *scope, judge func(*scope) result) result {
	if from == nil {
		judge(fallback)
		return result{}
	}
	return judge(from)
}

func (e *evaluation) statement(stmt *syntax.Stmt, s *scope, input string) result {
	defer e.ascend()
	if len(s.vars) > maxVariables {
		e.spend(maxSteps)
	}
	if !e.descend() {
		return ends(s, unknown)
	}
	if len(s.dirs) > 1 {
		return e.inEachFolder(s, func(s *scope) result { return e.statement(stmt, s, input) })
	}
	if !e.piped[stmt] {
		defer func(outer int) { e.pipelineStart = outer }(e.pipelineStart)
		e.pipelineStart = len(e.reads)
	}
	streams := e.redirect(stmt, s, input)
	r := e.command(stmt.Cmd, s, streams.input)
	r.output = e.deliver(streams, r.output)
	if stmt.Negated {
		r.ok, r.failed = r.failed, r.ok
	}
	if stmt.Background {
		return ends(s, r.output)
	}
	return r
}

// inEachFolder judges code once for each folder that the shell may be in.
func (e *evaluation) inEachFolder(s *scope, judge func(*scope) result) result {
	if len(s.dirs) == 1 {
		return judge(s)
	}
	var all result
	for _, dir := range s.dirs {
		one := judge(s.in(dir))
		all = result{merge(all.ok, one.ok), merge(all.failed, one.failed), taint(all.output, one.output)}
	}
	return all
}

func (e *evaluation) command(command syntax.Command, s *scope, input string) result {
	switch node := command.(type) {
	case nil:
		return ends(s, input)
	case *syntax.CallExpr:
		return e.simple(node, s, input)
	case *syntax.BinaryCmd:
		return e.chain(node, s, input)
	case *syntax.Block:
		return e.list(node.Stmts, s, input)
	case *syntax.Subshell:
		return ends(s, e.list(node.Stmts, s, input).output)
	case *syntax.IfClause:
		return e.ifClause(node, s, input)
	case *syntax.CaseClause:
		return e.caseClause(node, s, input)
	case *syntax.ForClause:
		return e.forClause(node, s, input)
	case *syntax.WhileClause:
		return e.whileClause(node, s, input)
	case *syntax.FuncDecl:
		e.declareFunction(node, s)
		return ends(s, "")
	case *syntax.DeclClause:
		return ends(e.declare(node, s), "")
	case *syntax.TimeClause:
		if node.Stmt == nil {
			return ends(s, "")
		}
		return e.statement(node.Stmt, s, input)
	case *syntax.CoprocClause:
		e.statement(node.Stmt, s, unknown)
		return ends(s, "")
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause:
		return ends(e.evaluate(node, s), "")
	default:
		e.report(alwaysAsk, source(node), "is shell syntax that the guard does not follow")
		return ends(s, unknown)
	}
}

// chain follows a && b || c | d from the left, without recursion, since a long chain is no deep nesting.
func (e *evaluation) chain(node *syntax.BinaryCmd, s *scope, input string) result {
	links := []*syntax.BinaryCmd{node}
	for {
		first := links[len(links)-1].X
		inner, ok := first.Cmd.(*syntax.BinaryCmd)
		if !ok || first.Negated || len(first.Redirs) > 0 {
			break
		}
		links = append(links, inner)
	}
	left := e.statement(links[len(links)-1].X, s, input)
	for _, link := range slices.Backward(links) {
		next := func(s *scope) result { return e.statement(link.Y, s, input) }
		switch link.Op {
		case syntax.AndStmt:
			right := e.branch(left.ok, s, next)
			left = result{right.ok, merge(left.failed, right.failed), joinOutputs(left, right)}
		case syntax.OrStmt:
			right := e.branch(left.failed, s, next)
			left = result{merge(left.ok, right.ok), right.failed, maybe(left.output, right.output)}
		default:
			e.piped[link.Y] = true
			left = ends(s, e.statement(link.Y, s, left.output).output)
		}
	}
	return left
}

func joinOutputs(left, right result) string {
	if left.failed == nil {
		return left.output + right.output
	}
	return maybe(left.output, right.output)
}

// maybe is the output of a statement that runs, followed by that of one that may not.
func maybe(certain, possible string) string {
	if possible == "" {
		return certain
	}
	return taint(certain, possible)
}

func (e *evaluation) ifClause(node *syntax.IfClause, s *scope, input string) result {
	condition := e.list(node.Cond, s, input)
	then := e.branch(condition.ok, s, func(s *scope) result { return e.list(node.Then, s, input) })
	otherwise := ends(condition.failed, "")
	if node.Else != nil {
		otherwise = e.branch(condition.failed, s, func(s *scope) result { return e.ifClause(node.Else, s, input) })
	}
	return ends(merge(then.after(), otherwise.after()), taint(condition.output, then.output, otherwise.output))
}

func (e *evaluation) caseClause(node *syntax.CaseClause, s *scope, input string) result {
	s = e.evaluate(node.Word, s)
	all, from := ends(s, unknown), s
	for _, item := range node.Items {
		for _, pattern := range item.Patterns {
			e.evaluate(pattern, s)
		}
		r := e.list(item.Stmts, from, input)
		all = ends(merge(all.ok, r.after()), taint(all.output, r.output))
		if item.Op != syntax.Break {
			from = all.ok
		}
	}
	return all
}

// source prints a node for a message.
func source(node syntax.Node) string {
	var printed strings.Builder
	_ = syntax.NewPrinter(syntax.SingleLine(true)).Print(&printed, node)
	return printed.String()
}
