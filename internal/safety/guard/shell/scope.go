package shell

import (
	"maps"
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/expand"
)

// A Scope is what is known of the shell at one point of a line. It is never
// changed, only copied. A nil Scope is a point that cannot be reached.
type Scope struct {
	Dirs []string // each folder that the shell may be in. A Handler gets one at a time
	vars map[string]expand.Variable
}

func text(value string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (s *Scope) with(name string, value expand.Variable) *Scope {
	if s == nil {
		return nil
	}
	vars := map[string]expand.Variable{}
	maps.Copy(vars, s.vars)
	vars[name] = value
	return &Scope{s.Dirs, vars}
}

// With gives a variable a value.
func (s *Scope) With(name, value string, exported bool) *Scope {
	variable := text(value)
	variable.Exported = exported || s.vars[name].Exported
	return s.with(name, variable)
}

// Value is what the line has set a variable to, or empty.
func (s *Scope) Value(name string) string { return s.vars[name].Str }

// In changes the folder.
func (s *Scope) In(dir string) *Scope { return &Scope{[]string{dir}, s.vars} }

// WithArguments sets $1 and those after it.
func (s *Scope) WithArguments(args ...string) *Scope {
	return s.with("@", expand.Variable{Set: true, Kind: expand.Indexed, List: args})
}

// ForChild is the scope of a new shell, which inherits only what was exported.
func (s *Scope) ForChild() *Scope {
	vars := maps.Clone(s.vars)
	maps.DeleteFunc(vars, func(_ string, value expand.Variable) bool { return !value.Exported })
	return &Scope{s.Dirs, vars}
}

// Exported names the variables that the line passes on to a program.
func (s *Scope) Exported() []string { return slices.Sorted(maps.Keys(s.ForChild().vars)) }

// merge is what is known after either of two branches has run.
func merge(a, b *Scope) *Scope {
	if a == nil || a == b {
		return b
	}
	if b == nil {
		return a
	}
	dirs := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Dirs, b.Dirs))))
	if len(dirs) > maxFolders || slices.Contains(dirs, Unknown) {
		dirs = []string{Unknown}
	}
	vars := map[string]expand.Variable{}
	for _, side := range []*Scope{a, b} {
		for name := range side.vars {
			vars[name] = either(a.vars[name], b.vars[name])
		}
	}
	return &Scope{dirs, vars}
}

func either(a, b expand.Variable) expand.Variable {
	merged := a
	switch {
	case sameValue(a, b):
	case isNumber(a.Str) && isNumber(b.Str):
		merged = text(SomeNumber)
	default:
		merged = text(Taint(slices.Concat(a.List, b.List, []string{a.Str, b.Str})...))
	}
	merged.Exported = a.Exported || b.Exported
	return merged
}

func sameValue(a, b expand.Variable) bool {
	return a.Set == b.Set && a.Str == b.Str && slices.Equal(a.List, b.List)
}

func isNumber(word string) bool {
	_, err := strconv.ParseUint(word, 10, 64)
	return err == nil
}
