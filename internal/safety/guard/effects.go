package guard

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// Effects is what a line is seen to do. Paths are absolute and sorted, and those
// inside the project start with its Root as given. A folder stands for all below
// it. Files that are listed at run time, as by find, appear as FOLDER/*.go.
type Effects struct {
	// Reads are the files and folders that exist, and that the line reads or hands to a tool.
	Reads []string
	// Writes are those that it writes, deletes, moves or reverts. What a compiler or a generator makes is not among them.
	Writes []string
	// EndDir is the folder that the shell is left in if the line succeeds, or empty if that is not known.
	EndDir string

	commands []invocation
}

// Inspect follows a line without judging it. It reads no settings and runs nothing.
func Inspect(project *config.Project, r Request) Effects {
	g := &Guard{project: project, paths: protect.For(project)}
	e := newEvaluation(g, r.Line)
	e.inspecting = true
	// What was seen ahead of a failure still holds.
	_ = e.follow(r)
	return e.effects(r)
}

func (e *evaluation) effects(r Request) Effects {
	reads := slices.DeleteFunc(e.respelled(slices.Concat(e.reads, e.named)), func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	})
	effects := Effects{Reads: e.withGiven(reads, r.Reads), Writes: e.withGiven(e.respelled(e.changed), r.Writes), commands: e.commands}
	if end := cmp.Or(e.end.ok, e.end.failed); end != nil && len(end.dirs) == 1 && !marked(end.dirs[0]) {
		effects.EndDir = strings.Join(e.respelled(end.dirs), "")
	}
	return effects
}

// withGiven adds a file tool's paths.
func (e *evaluation) withGiven(paths, given []string) []string {
	for _, path := range given {
		if !filepath.IsAbs(path) {
			path = filepath.Join(e.start, path)
		}
		paths = append(paths, e.respelled([]string{filepath.Clean(path)})...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Runs reports whether the line runs a command that matches one of patterns and none of their exceptions.
// An exception also covers the commands that its match wraps. No pattern matches devinify itself.
func (e Effects) Runs(patterns ...Pattern) bool {
	matches := func(in *invocation, exception bool) bool {
		return slices.ContainsFunc(patterns, func(p Pattern) bool { return p.exception == exception && p.matches(*in) })
	}
	return slices.ContainsFunc(e.commands, func(in invocation) bool {
		if in.name == "devinify" || !matches(&in, false) {
			return false
		}
		for outer := &in; outer != nil; outer = outer.wrapper {
			if matches(outer, true) {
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
		if in.dir != "" && !slices.Contains(dirs, in.dir) {
			dirs = append(dirs, in.dir)
		}
	}
	return dirs
}

// Within returns the effects without the commands that run outside a folder. The paths all stay.
func (e Effects) Within(dir string) Effects {
	e.commands = slices.DeleteFunc(slices.Clone(e.commands), func(in invocation) bool { return !safefile.Within(dir, in.dir) })
	return e
}

// respelled turns resolved paths into those of Effects.
func (e *evaluation) respelled(paths []string) []string {
	var all []string
	for _, path := range paths {
		if isUnknown(path) || isStream(path) || filepath.Base(path) == "-" {
			continue
		}
		if strings.Contains(path, anyName) {
			folder, pattern := listing(path)
			path = filepath.Join(folder, pattern)
		}
		if safefile.Within(e.paths.Root, path) {
			path = filepath.Join(e.project.Root, path[len(e.paths.Root):])
		}
		all = append(all, path)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// recordRun tries the deny rules on a command, and records it for Effects.
func (c *call) recordRun(in invocation) {
	for _, rule := range c.deny {
		if rule.matches(in) {
			c.note(alwaysDeny, fmt.Sprintf("is denied by the rule %q", rule))
		}
	}
	dir := c.dir
	for _, chosen := range c.withRole(policy.Dir) {
		dir = c.absolute(chosen)
	}
	if !marked(dir) {
		in.dir = strings.Join(c.respelled([]string{filepath.Clean(dir)}), "")
	}
	in.wrapper = c.wrapper
	c.recorded = &in
	if c.deferred == 0 {
		c.commands = append(c.commands, in)
	}
}

// recordWrite notes, for Effects, a file that the call itself is sure to change.
func (c *call) recordWrite(file string) {
	if c.deferred == 0 {
		c.changed = append(c.changed, c.entryPath(file), c.real(file))
	}
}

// recordRemoval is recordWrite for a name that goes away, which leaves a link's target alone.
func (c *call) recordRemoval(file string) {
	if c.deferred == 0 {
		c.changed = append(c.changed, c.entryPath(file))
	}
}

// entryPath is real, but for a link in the last place, which is not followed.
func (c *call) entryPath(file string) string {
	folder, name := filepath.Split(c.absolute(file))
	if name == "" || name == "." || name == ".." || isUnknown(folder+name) {
		return c.real(file)
	}
	return filepath.Join(c.real(folder), name)
}
