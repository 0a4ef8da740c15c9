package guard

import (
	"path/filepath"
	"slices"

	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// Effects is what a request is seen to do. Paths are absolute and sorted, and those
// inside the project start with its Root as given. A folder stands for all below
// it. Files that are listed at run time, as by find, appear as FOLDER/*.go.
type Effects struct {
	// Reads are the files and folders that exist, and that the line reads or hands to a tool.
	Reads []string
	// Writes are those that it writes, deletes, moves or reverts. What a compiler or a generator makes is not among them.
	Writes []string
	// EndDir is the folder that the shell is left in if the line succeeds, or empty if that is not known.
	EndDir string

	commands []*invocation
}

// Runs reports whether the line runs a command that matches one of patterns and none of their exceptions.
// An exception also covers the commands that its match wraps. No pattern matches devinify itself.
func (e Effects) Runs(patterns ...Pattern) bool {
	matches := func(in *invocation, exception bool) bool {
		return slices.ContainsFunc(patterns, func(p Pattern) bool { return p.exception == exception && p.matches(in) })
	}
	return slices.ContainsFunc(e.commands, func(in *invocation) bool {
		if in.name == "devinify" || !matches(in, false) {
			return false
		}
		for ; in != nil; in = in.wrapper {
			if matches(in, true) {
				return false
			}
		}
		return true
	})
}

// RunsNothing reports whether there is no command for a pattern to match.
func (e Effects) RunsNothing() bool { return len(e.commands) == 0 }

// Dirs returns the folders that the line's commands are known to run in.
func (e Effects) Dirs() []string {
	var dirs []string
	for _, in := range e.commands {
		if !shell.Marked(in.dir) && !slices.Contains(dirs, in.dir) {
			dirs = append(dirs, in.dir)
		}
	}
	return dirs
}

// Within returns the effects without the commands that run outside a folder. The paths all stay.
func (e Effects) Within(dir string) Effects {
	e.commands = slices.DeleteFunc(slices.Clone(e.commands), func(in *invocation) bool { return !safefile.Within(dir, in.dir) })
	return e
}

func (in *inspection) recordRead(path string) {
	if !in.stored && !isStream(path) && safefile.Taken(path) {
		in.effects.Reads = append(in.effects.Reads, path)
	}
}

func (in *inspection) recordWrite(paths ...string) {
	for _, path := range paths {
		if folder, pattern := listing(path); shell.IsList(path) {
			path = filepath.Join(folder, pattern)
		}
		if !in.stored && !shell.IsUnknown(path) && !isStream(path) && filepath.Base(path) != "-" {
			in.effects.Writes = append(in.effects.Writes, path)
		}
	}
}

// spelledFrom puts the project's root as the caller spells it in place of the resolved one.
func (e Effects) spelledFrom(resolved, root string) Effects {
	respell := func(path string) string {
		if safefile.Within(resolved, path) {
			return filepath.Join(root, path[len(resolved):])
		}
		return path
	}
	for _, paths := range []*[]string{&e.Reads, &e.Writes} {
		for i, path := range *paths {
			(*paths)[i] = respell(path)
		}
		slices.Sort(*paths)
		*paths = slices.Compact(*paths)
	}
	for _, in := range e.commands {
		in.dir = respell(in.dir)
	}
	e.EndDir = respell(e.EndDir)
	return e
}
