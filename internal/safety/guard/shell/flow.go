package shell

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (w *Walker) list(stmts []*syntax.Stmt, s *Scope, input string) Result {
	defer w.Descend()()
	last := Result{OK: s}
	var output strings.Builder
	for _, stmt := range stmts {
		last = w.branch(last.after(), s, input, stmt)
		w.Spend(len(last.Output) / 1024)
		output.WriteString(last.Output)
	}
	last.Output = output.String()
	return last
}

// branch follows a statement that starts at from. One that seems unreachable is followed too, but leads nowhere.
func (w *Walker) branch(from, fallback *Scope, input string, stmt *syntax.Stmt) Result {
	w.pipeline = nil
	r := w.statement(stmt, cmp.Or(from, fallback), input)
	if from == nil {
		return Result{}
	}
	return r
}

// statement follows stmt once for each folder that the shell may be in.
func (w *Walker) statement(stmt *syntax.Stmt, s *Scope, input string) Result {
	w.Spend(1 + len(s.vars)/16)
	if len(s.Dirs) > 1 {
		var all Result
		for _, dir := range s.Dirs {
			one := w.statement(stmt, s.In(dir), input)
			all = Result{merge(all.OK, one.OK), merge(all.Failed, one.Failed), Taint(all.Output, one.Output)}
		}
		return all
	}
	r := w.redirected(stmt, s, input)
	if stmt.Negated {
		r.OK, r.Failed = r.Failed, r.OK
	}
	if stmt.Background {
		return Ends(s, r.Output)
	}
	return r
}

func (w *Walker) command(command syntax.Command, s *Scope, input string) Result {
	switch node := command.(type) {
	case nil:
		return Ends(s, input)
	case *syntax.CallExpr:
		return w.simple(node, s, input)
	case *syntax.BinaryCmd:
		return w.binary(node, s, input)
	case *syntax.Block:
		return w.list(node.Stmts, s, input)
	case *syntax.Subshell:
		return Ends(s, w.list(node.Stmts, s, input).Output)
	case *syntax.IfClause:
		return w.ifClause(node, s, input)
	case *syntax.CaseClause:
		return w.caseClause(node, s, input)
	case *syntax.ForClause:
		return w.forClause(node, s, input)
	case *syntax.WhileClause:
		return w.whileClause(node, s, input)
	case *syntax.FuncDecl:
		w.declareFunction(node, s)
		return Ends(s, "")
	case *syntax.DeclClause:
		return Ends(w.declare(node, s), "")
	case *syntax.TimeClause:
		return w.statement(cmp.Or(node.Stmt, &syntax.Stmt{}), s, input)
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause:
		return Ends(w.evaluate(node, s), "")
	}
	w.Handler.Ask(source(command), "is shell syntax that the guard does not follow")
	return Ends(s, Unknown)
}

func (w *Walker) simple(node *syntax.CallExpr, s *Scope, input string) Result {
	x := &expander{Walker: w, scope: s, input: input}
	argv := x.fields(node.Args...)
	s = x.scope
	for _, assignment := range node.Assigns {
		x.assignment(assignment, len(argv) > 0, len(argv) == 0)
	}
	if len(argv) == 0 {
		return Ends(x.scope, "")
	}
	w.pipeline = append(w.pipeline, argv[1:]...)
	var r Result
	if f := w.functions[argv[0]]; f != nil {
		r = w.call(f, x.scope.WithArguments(argv[1:]...), input)
	} else {
		r = w.Handler.Run(argv, x.scope, input)
	}
	if slices.Contains([]string{"break", "continue", "return"}, argv[0]) {
		w.jumps = merge(w.jumps, s)
	}
	// Variables set ahead of a command are for that command alone.
	for _, assignment := range node.Assigns {
		name := assignment.Name.Value
		r.OK, r.Failed = r.OK.with(name, s.vars[name]), r.Failed.with(name, s.vars[name])
	}
	return r
}

func (w *Walker) binary(node *syntax.BinaryCmd, s *Scope, input string) Result {
	left := w.statement(node.X, s, input)
	var right Result
	switch node.Op {
	case syntax.AndStmt:
		right = w.branch(left.OK, s, input, node.Y)
		right.Failed = merge(left.Failed, right.Failed)
	case syntax.OrStmt:
		right = w.branch(left.Failed, s, input, node.Y)
		right.OK = merge(left.OK, right.OK)
	default:
		return Ends(s, w.statement(node.Y, s, left.Output).Output)
	}
	// The right side may not run, so what it prints is certain only after a command that cannot fail, such as cd.
	if right.Output != "" && left.Failed != nil {
		right.Output = Taint(right.Output)
	}
	right.Output = left.Output + right.Output
	return right
}

func (w *Walker) ifClause(node *syntax.IfClause, s *Scope, input string) Result {
	condition := w.list(node.Cond, s, input)
	then := w.list(node.Then, cmp.Or(condition.OK, s), input)
	otherwise := Ends(condition.Failed, "")
	if node.Else != nil {
		otherwise = w.ifClause(node.Else, cmp.Or(condition.Failed, s), input)
	}
	return Ends(merge(then.after(), otherwise.after()), Taint(condition.Output, then.Output, otherwise.Output))
}

func (w *Walker) caseClause(node *syntax.CaseClause, s *Scope, input string) Result {
	s = w.evaluate(node.Word, s)
	all := Ends(s, Unknown)
	for _, item := range node.Items {
		for _, pattern := range item.Patterns {
			w.evaluate(pattern, s)
		}
		r := w.list(item.Stmts, s, input)
		if item.Op != syntax.Break {
			s = merge(s, r.after())
		}
		all = Ends(merge(all.OK, r.after()), Taint(all.Output, r.Output))
	}
	return all
}

func (w *Walker) forClause(node *syntax.ForClause, s *Scope, input string) Result {
	loop, overWords := node.Loop.(*syntax.WordIter)
	if !overWords {
		return w.repeat(node.Do, w.evaluate(node.Loop, s), input)
	}
	x := &expander{Walker: w, scope: s}
	items := x.fields(loop.Items...)
	if !loop.InPos.IsValid() {
		items = []string{Unknown}
	}
	// Counting to thousands teaches nothing, and would pass the limit.
	if len(items) > 100 && strings.Trim(strings.Join(items, ""), "0123456789") == "" {
		items = []string{SomeNumber}
	}
	output := Unknown
	for _, item := range items {
		_ = x.Set(loop.Name.Value, text(item))
		follow := w.leavable
		if IsGuess(item) {
			follow = w.repeat // it stands for any number of items
		}
		round := follow(node.Do, x.scope, input)
		x.scope, output = cmp.Or(round.OK, x.scope), Taint(output, round.Output)
	}
	return Ends(x.scope, output)
}

func (w *Walker) whileClause(node *syntax.WhileClause, s *Scope, input string) Result {
	round := slices.Concat(node.Cond, node.Do)
	if !IsList(input) {
		return w.repeat(round, s, input)
	}
	// A list of files from several folders has a line for each.
	for line := range strings.Lines(input) {
		s = w.repeat(round, s, line).OK
	}
	return Ends(s, Unknown)
}

// repeat follows statements that run any number of times, until another round would change nothing.
func (w *Walker) repeat(stmts []*syntax.Stmt, s *Scope, input string) Result {
	for {
		round := w.leavable(stmts, s, input)
		next := merge(s, round.OK)
		if slices.Equal(next.Dirs, s.Dirs) && maps.EqualFunc(next.vars, s.vars, sameValue) {
			return Ends(s, Taint(round.Output))
		}
		s = next
	}
}

// leavable follows statements that break, continue or return can leave part of the way through.
func (w *Walker) leavable(stmts []*syntax.Stmt, s *Scope, input string) Result {
	outer := w.jumps
	w.jumps = nil
	r := w.list(stmts, s, input)
	r = Ends(merge(r.after(), w.jumps), r.Output)
	w.jumps = outer
	return r
}

func (w *Walker) declareFunction(node *syntax.FuncDecl, s *Scope) {
	name := node.Name.Value
	if strings.Contains(source(node.Body), name+" | "+name+" &") {
		w.Handler.Deny(name+"()", "starts copies of itself without end")
	}
	if w.functions[name] != nil || w.Handler.Knows(name) {
		w.Handler.Ask(name+"()", "changes what a command means")
	}
	if w.functions == nil {
		w.functions = map[string]*function{}
	}
	w.functions[name] = &function{body: node.Body, scope: s}
}

func (w *Walker) call(f *function, s *Scope, input string) Result {
	f.called = true
	r := w.leavable([]*syntax.Stmt{f.body}, s, input)
	// What the function set may have been local to it, and its arguments were.
	return Ends(merge(s, r.OK).WithArguments(Unknown), r.Output)
}
