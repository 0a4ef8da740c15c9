package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/base/secret"
)

// IsSecretName reports whether a variable holds a credential.
func IsSecretName(name string) bool {
	return secret.IsName(name) && name == strings.ToUpper(name) || name == "DATABASE_URL"
}

// CutAssignment splits a NAME=value argument, as env and make take.
func CutAssignment(word string) (name, value string, ok bool) {
	name, value, found := strings.Cut(word, "=")
	return name, value, found && syntax.ValidName(name)
}

// Outside is the value of a variable that the line has not set.
func (w *Walker) Outside(name string) string {
	if IsSecretName(name) {
		return Secret
	}
	return cmp.Or(w.Known[name], Unknown)
}

// Get is for package expand.
func (x *expander) Get(name string) expand.Variable {
	if value := x.scope.vars[name]; value.Set {
		return value
	}
	switch name {
	case "IFS":
		return expand.Variable{}
	case "PWD":
		return text(x.scope.Dirs[0])
	case "?", "$", "#", "RANDOM", "SECONDS", "LINENO", "UID", "EUID", "PIPESTATUS":
		return text(SomeNumber)
	case "!":
		return text(ownJob)
	case "*":
		return x.Get("@")
	}
	arguments := x.scope.vars["@"]
	if n, _ := strconv.Atoi(name); n > 0 && arguments.Kind == expand.Indexed && !slices.ContainsFunc(arguments.List, IsUnknown) {
		if n > len(arguments.List) {
			return expand.Variable{}
		}
		return text(arguments.List[n-1])
	}
	return text(x.Outside(name))
}

// Set is for package expand.
func (x *expander) Set(name string, value expand.Variable) error {
	x.assign(name, value, false, true)
	return nil
}

// Each is for package expand, which needs it only for expansions that are refused here.
func (*expander) Each(func(string, expand.Variable) bool) {}

func (x *expander) assign(name string, value expand.Variable, exported, lasting bool) {
	x.Handler.Assign(name, value.Str+strings.Join(value.List, " "), x.scope, lasting)
	value.Exported = exported || x.scope.vars[name].Exported
	x.scope = x.scope.with(name, value)
}

func (x *expander) assignment(node *syntax.Assign, exported, lasting bool) {
	value := text(x.single(node.Value, expand.AssignValue))
	if node.Array != nil {
		value = expand.Variable{Set: true, Kind: expand.Indexed}
		for _, element := range node.Array.Elems {
			value.List = append(value.List, x.fields(cmp.Or(element.Value, &syntax.Word{}))...)
		}
	}
	if node.Index != nil {
		x.substitute(node.Index)
	}
	if node.Index != nil || node.Append {
		value = text(Taint(x.Get(node.Name.Value).Str, value.Str))
	}
	x.assign(node.Name.Value, value, exported, lasting)
}

// declare follows export, local, declare and their kin.
func (w *Walker) declare(node *syntax.DeclClause, s *Scope) *Scope {
	x := &expander{Walker: w, scope: s}
	exports, names := node.Variant.Value == "export", 0
	for _, arg := range slices.Concat(node.Assigns, node.Args) {
		if arg.Name != nil {
			names++
			if !arg.Naked {
				x.assignment(arg, exports, true)
			} else if exports {
				x.scope = x.scope.With(arg.Name.Value, x.Get(arg.Name.Value).Str, true)
			}
			continue
		}
		for _, word := range x.fields(arg.Value) {
			if strings.Trim(word, "-aArxg") != "" {
				w.Handler.Ask(source(node), "shows or sets variables in a way that the guard does not follow")
			}
			exports = exports || strings.Contains(word, "x")
		}
	}
	if names == 0 {
		w.Handler.Ask(source(node), "prints the environment, which holds credentials")
	}
	return x.scope
}
