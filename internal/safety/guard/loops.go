package guard

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (e *evaluation) forClause(node *syntax.ForClause, s *scope, input string) result {
	body := func(s *scope) result { return e.list(node.Do, s, input) }
	loop, overWords := node.Loop.(*syntax.WordIter)
	if !overWords {
		return e.repeat(e.evaluate(node.Loop, s), body)
	}
	x := e.expander(s, "")
	items := x.fields(loop.Items)
	if !loop.InPos.IsValid() || node.Select {
		items = []string{unknown}
	}
	// Counting makes no difference after the first few rounds.
	if len(items) > 3 && !slices.ContainsFunc(items, func(item string) bool { return !isNumber(item) }) {
		items = []string{items[0], anyRounds}
	}
	return e.leavable(func() result {
		r := ends(x.scope, unknown)
		for _, item := range items {
			var round result
			switch {
			case item == anyRounds:
				round = e.repeat(r.ok, body)
			case marked(item):
				round = e.repeat(e.assign(r.ok, loop.Name.Value, text(item), false), body)
			default:
				round = body(e.assign(r.ok, loop.Name.Value, text(item), false))
			}
			r = ends(merge(append(e.exits, cmp.Or(round.after(), r.ok))...), taint(r.output, round.output))
			e.exits = nil
		}
		return r
	})
}

// anyRounds is an item that no list can hold.
const anyRounds = "\x00"

func (e *evaluation) whileClause(node *syntax.WhileClause, s *scope, input string) result {
	// A list of files from several folders has a line for each, and the loop is judged with each.
	first, rest, _ := strings.Cut(input, "\n")
	if rest != "" && strings.Contains(input, anyName) && strings.Count(rest, "\n") < maxFolders {
		r := e.whileClause(node, s, first+"\n")
		return e.whileClause(node, r.ok, rest)
	}
	return e.repeat(s, func(s *scope) result {
		condition := e.list(node.Cond, s, input)
		round := e.list(node.Do, cmp.Or(condition.after(), s), input)
		return ends(merge(condition.after(), round.after()), taint(condition.output, round.output))
	})
}

// repeat judges a round that runs any number of times, until another would teach nothing new.
func (e *evaluation) repeat(s *scope, round func(*scope) result) result {
	for {
		r := e.leavable(func() result { return round(s) })
		next := merge(s, r.after())
		if next.same(s) || !e.spend(1) {
			return ends(s, taint(r.output))
		}
		s = next
	}
}

// leavable judges code that break, continue or return can leave part of the way through.
func (e *evaluation) leavable(judge func() result) result {
	outer := e.exits
	e.exits = nil
	r := judge()
	left := merge(e.exits...)
	// The jump may be out of more than one loop.
	e.exits = outer
	if left != nil {
		e.exits = append(e.exits, left)
	}
	return ends(merge(r.after(), left), r.output)
}

type function struct {
	body            *syntax.Stmt
	declaredIn      *scope
	called, running bool
}

func (e *evaluation) declareFunction(node *syntax.FuncDecl, s *scope) {
	if node.Name == nil {
		e.statement(node.Body, s, unknown)
		return
	}
	name := node.Name.Value
	if e.program(name) != nil || e.functions[name] != nil {
		e.report(alwaysAsk, name+"()", "changes what a command means")
	}
	e.functions[name] = &function{body: node.Body, declaredIn: s}
}

func (e *evaluation) callFunction(f *function, argv []string, s *scope, input string) result {
	if f.running {
		if f.forks() {
			e.report(alwaysDeny, argv[0]+"()", "starts copies of itself without end")
		}
		e.report(alwaysAsk, argv[0]+"()", "calls itself, which the guard does not follow")
		return ends(s, unknown)
	}
	f.called, f.running = true, true
	r := e.leavable(func() result { return e.statement(f.body, s.withArguments(argv[1:]), input) })
	f.running = false
	// What the function set may have been local to it.
	return ends(merge(s, r.after()), r.output)
}

func (f *function) forks() bool {
	for node := range syntax.Preorder(f.body) {
		if stmt, ok := node.(*syntax.Stmt); ok && stmt.Background {
			return true
		}
	}
	return false
}

// uncalledFunctions judges what a later line in the same shell could call.
func (e *evaluation) uncalledFunctions() {
	for _, name := range slices.Sorted(maps.Keys(e.functions)) {
		if f := e.functions[name]; !f.called {
			e.callFunction(f, []string{name, unknown}, f.declaredIn, unknown)
		}
	}
}
