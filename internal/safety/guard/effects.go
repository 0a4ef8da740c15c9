package guard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
)

// Effects is what a line is seen to do. Paths are absolute and sorted, and those
// inside the project start with its Root as given. A folder stands for all below
// it. Files that are listed at run time, as by find, appear as FOLDER/*.go.
type Effects struct {
	// Reads are the files and folders that exist, and that the line reads or hands to a tool.
	Reads []string
	// Writes are those that it writes, deletes, moves or reverts. What a compiler or a generator makes is not among them.
	Writes []string

	commands []invocation
}

// Inspect follows a line without judging it. It reads no settings and runs nothing.
func Inspect(project *config.Project, r Request) Effects {
	g := &Guard{project: project, paths: protect.For(project)}
	e := newEvaluation(g, r.Line)
	e.inspecting = true
	// What was seen ahead of a failure still holds.
	_ = e.follow(r)
	reads := slices.DeleteFunc(e.respelled(slices.Concat(e.reads, e.named)), func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	})
	return Effects{Reads: reads, Writes: e.respelled(e.changed), commands: e.commands}
}

// Runs reports whether the line runs a command that matches p. No pattern matches devinify itself.
func (e Effects) Runs(p Pattern) bool {
	return slices.ContainsFunc(e.commands, func(in invocation) bool { return in.name != "devinify" && p.matches(in) })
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
