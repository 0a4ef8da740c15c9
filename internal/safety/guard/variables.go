package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// assign judges the setting of a variable, since some choose a program or a
// host. Unless it is for one command only, it outlasts the line.
func (e *evaluation) assign(s *scope, name string, value expand.Variable, oneCommand bool) *scope {
	entry := e.program("$" + name)
	if entry != nil && (!oneCommand || !entry.Has(policy.Lasting)) {
		c := e.newCall([]string{name + "=" + value.Str}, s, "")
		c.root, c.entry = entry, entry
		c.outcome(alwaysAsk, entry.Outcome)
		for _, param := range entry.Operands {
			c.applyDeferred(argument{param, value.Str + strings.Join(value.List, " ")})
		}
	}
	value.Exported = value.Exported || oneCommand
	return s.with(name, value)
}

func (x *expander) assignment(node *syntax.Assign, oneCommand bool) {
	value := text(x.single(node.Value, expand.AssignValue))
	if node.Array != nil {
		value = expand.Variable{Set: true, Kind: expand.Indexed}
		for _, element := range node.Array.Elems {
			if element.Index != nil || element.Value == nil {
				x.prepare(element)
				value = text(unknown)
				continue
			}
			value.List = append(value.List, x.fields([]*syntax.Word{element.Value})...)
		}
	}
	switch old := x.Get(node.Name.Value); {
	case node.Index != nil:
		x.prepare(node.Index)
		value = text(taint(value.Str))
	case node.Append && old.Kind == value.Kind:
		value.Str, value.List = old.Str+value.Str, slices.Concat(old.List, value.List)
	case node.Append:
		value = text(taint(old.Str, value.Str))
	}
	x.scope = x.assign(x.scope, node.Name.Value, value, oneCommand)
}

// declare follows export, local, declare and their kin.
func (e *evaluation) declare(node *syntax.DeclClause, s *scope) *scope {
	x := e.expander(s, "")
	for _, prefix := range node.Assigns {
		x.assignment(prefix, false)
	}
	exports, names := node.Variant.Value == "export", 0
	for _, arg := range node.Args {
		if arg.Name != nil {
			names++
			if !arg.Naked {
				x.assignment(arg, false)
			}
			if exports {
				x.export(arg.Name.Value)
			}
			continue
		}
		for _, word := range x.fields([]*syntax.Word{arg.Value}) {
			name, value, _ := strings.Cut(word, "=")
			switch {
			case syntax.ValidName(name):
				names++
				x.scope = e.assign(x.scope, name, text(value), false)
				x.export(name)
			case strings.Trim(word, "-aArxg") == "":
				exports = exports || strings.Contains(word, "x")
			default:
				e.report(alwaysAsk, source(node), "shows or sets variables in a way that the guard does not follow")
			}
		}
	}
	if names == 0 {
		e.report(askUnlessExactRule, source(node), "prints the environment, which holds credentials")
	}
	return x.scope
}

func (x *expander) export(name string) {
	value := x.Get(name)
	value.Exported = true
	x.scope = x.scope.with(name, value)
}

// cutAssignment splits a NAME=value argument, as env and make take.
func cutAssignment(word string) (name, value string, ok bool) {
	name, value, found := strings.Cut(word, "=")
	return name, value, found && syntax.ValidName(name)
}

// searchPath judges a new PATH: what it adds must be a folder of installed programs.
func (c *call) searchPath(value string) {
	current := filepath.SplitList(os.Getenv("PATH"))
	for _, dir := range filepath.SplitList(value) {
		if !slices.Contains(current, dir) && !c.isProgramFolder(dir) {
			c.note(alwaysAsk, "changes which programs commands run")
		}
	}
}

// passedSettings judges the variables that reach one of our own tools.
func (c *call) passedSettings() {
	var names []string
	for name, value := range c.scope.vars {
		if value.Exported && !slices.Contains([]string{"NO_COLOR", "CI", "TERM", "LANG", "LC_ALL", "TZ", "COLUMNS", "PATH"}, name) {
			names = append(names, name)
		}
	}
	if len(names) > 0 {
		c.note(alwaysAsk, "is given "+slices.Min(names)+", and a setting can choose the host that gets your keys")
	}
}
