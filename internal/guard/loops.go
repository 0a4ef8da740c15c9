package guard

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (t *trial) forClause(node *syntax.ForClause, s *scope, input string) result {
	body := func(s *scope) result { return t.list(node.Do, s, input) }
	loop, overWords := node.Loop.(*syntax.WordIter)
	if !overWords {
		return t.repeat(t.evaluate(node.Loop, s), body)
	}
	x := t.expander(s, "")
	items := x.fields(loop.Items)
	if !loop.InPos.IsValid() || node.Select {
		items = []string{unknown}
	}
	// Counting makes no difference after the first few rounds.
	if len(items) > 3 && !slices.ContainsFunc(items, func(item string) bool { return !isNumber(item) }) {
		items = []string{items[0], anyRounds}
	}
	return t.leavable(func() result {
		r := ends(x.scope, unknown)
		for _, item := range items {
			var round result
			if item == anyRounds {
				round = t.repeat(r.ok, body)
			} else if s := t.assign(r.ok, loop.Name.Value, text(item), false); marked(item) {
				round = t.repeat(s, body)
			} else {
				round = body(s)
			}
			r = ends(merge(append(t.exits, cmp.Or(round.after(), r.ok))...), blur(r.output, round.output))
			t.exits = nil
		}
		return r
	})
}

// anyRounds is an item that no list can hold.
const anyRounds = "\x00"

func (t *trial) whileClause(node *syntax.WhileClause, s *scope, input string) result {
	// A list of files from several folders has a line for each, and the loop is judged with each.
	if first, rest, _ := strings.Cut(input, "\n"); rest != "" && strings.Contains(input, anyName) && strings.Count(rest, "\n") < maxFolders {
		r := t.whileClause(node, s, first+"\n")
		return t.whileClause(node, r.ok, rest)
	}
	return t.repeat(s, func(s *scope) result {
		condition := t.list(node.Cond, s, input)
		round := t.list(node.Do, cmp.Or(condition.after(), s), input)
		return ends(merge(condition.after(), round.after()), blur(condition.output, round.output))
	})
}

// repeat judges a round that runs any number of times, until another would teach nothing new.
func (t *trial) repeat(s *scope, round func(*scope) result) result {
	for {
		r := t.leavable(func() result { return round(s) })
		next := merge(s, r.after())
		if next.same(s) || !t.spend(1) {
			return ends(s, blur(r.output))
		}
		s = next
	}
}

// leavable judges code that break, continue or return can leave part of the way through.
func (t *trial) leavable(judge func() result) result {
	outer := t.exits
	t.exits = nil
	r := judge()
	left := merge(t.exits...)
	// The jump may be out of more than one loop.
	if t.exits = outer; left != nil {
		t.exits = append(t.exits, left)
	}
	return ends(merge(r.after(), left), r.output)
}

type function struct {
	body            *syntax.Stmt
	declaredIn      *scope
	called, running bool
}

func (t *trial) declareFunction(node *syntax.FuncDecl, s *scope) {
	if node.Name == nil {
		t.statement(node.Body, s, unknown)
		return
	}
	name := node.Name.Value
	if t.program(name) != nil || t.functions[name] != nil {
		t.find(fixed, name+"()", "changes what a command means")
	}
	t.functions[name] = &function{body: node.Body, declaredIn: s}
}

func (t *trial) callFunction(f *function, argv []string, s *scope, input string) result {
	if f.running {
		if f.forks() {
			t.find(forbidden, argv[0]+"()", "starts copies of itself without end")
		}
		t.find(fixed, argv[0]+"()", "calls itself, which the guard does not follow")
		return ends(s, unknown)
	}
	f.called, f.running = true, true
	r := t.leavable(func() result { return t.statement(f.body, s.withArguments(argv[1:]), input) })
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
func (t *trial) uncalledFunctions() {
	for _, name := range slices.Sorted(maps.Keys(t.functions)) {
		if f := t.functions[name]; !f.called {
			t.callFunction(f, []string{name, unknown}, f.declaredIn, unknown)
		}
	}
}
