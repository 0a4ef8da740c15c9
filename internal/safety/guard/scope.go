package guard

import (
	"maps"
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/expand"
)

// A scope is what is known of the shell at one point of a line. It is never
// changed, only copied. A nil scope is a point that cannot be reached.
type scope struct {
	dirs []string // each folder that the shell may be in
	vars map[string]expand.Variable
}

func text(value string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (s *scope) with(name string, value expand.Variable) *scope {
	vars := make(map[string]expand.Variable, len(s.vars)+1)
	maps.Copy(vars, s.vars)
	value.Exported = value.Exported || s.vars[name].Exported
	vars[name] = value
	return &scope{s.dirs, vars}
}

func (s *scope) in(dir string) *scope {
	if len(s.dirs) == 1 && s.dirs[0] == dir {
		return s
	}
	return &scope{[]string{dir}, s.vars}
}

// withArguments sets $1 and those after it.
func (s *scope) withArguments(args []string) *scope {
	return s.with("@", expand.Variable{Set: true, Kind: expand.Indexed, List: args})
}

// forChild is the scope of a new shell, which inherits only what was exported.
func (s *scope) forChild() *scope {
	vars := maps.Clone(s.vars)
	maps.DeleteFunc(vars, func(_ string, value expand.Variable) bool { return !value.Exported })
	return &scope{s.dirs, vars}
}

// merge is what is known after one of several branches has run.
func merge(scopes ...*scope) *scope {
	var merged *scope
	for _, s := range scopes {
		switch {
		case merged == nil:
			merged = s
		case s != nil && s != merged:
			merged = mergeTwo(merged, s)
		}
	}
	return merged
}

func mergeTwo(a, b *scope) *scope {
	dirs := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.dirs, b.dirs))))
	if len(dirs) > maxFolders || slices.Contains(dirs, unknown) {
		dirs = []string{unknown}
	}
	vars := make(map[string]expand.Variable, len(a.vars))
	for _, side := range []*scope{a, b} {
		for name := range side.vars {
			vars[name] = either(a.vars[name], b.vars[name])
		}
	}
	return &scope{dirs, vars}
}

func either(a, b expand.Variable) expand.Variable {
	exported := a.Exported || b.Exported
	if !sameValue(a, b) && (!isNumber(a.Str) || !isNumber(b.Str)) {
		a = text(taint(slices.Concat(a.List, b.List, []string{a.Str, b.Str})...))
	}
	a.Exported = exported
	return a
}

func sameValue(a, b expand.Variable) bool {
	return a.Set == b.Set && a.Str == b.Str && slices.Equal(a.List, b.List)
}

func (s *scope) same(other *scope) bool {
	return s == other || slices.Equal(s.dirs, other.dirs) && maps.EqualFunc(s.vars, other.vars, sameValue)
}

func isNumber(word string) bool {
	_, err := strconv.ParseUint(word, 10, 64)
	return err == nil
}

// restored gives a variable the value that it has in an earlier scope.
func (s *scope) restored(name string, earlier *scope) *scope {
	if s == nil {
		return nil
	}
	vars := maps.Clone(s.vars)
	if value, ok := earlier.vars[name]; ok && vars != nil {
		vars[name] = value
	} else {
		delete(vars, name)
	}
	return &scope{s.dirs, vars}
}
