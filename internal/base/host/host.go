// Package host describes the IDE agents that devinify sets up, one row of a
// table each: the files it loads, where it keeps hooks and MCP servers, and its
// limits. Whatever differs between hosts is data here, so the packages that
// write, read or protect those files hold no list of hosts.
//
// Paths are relative to the project root, with forward slashes.
package host

import (
	"fmt"
	"slices"
	"strings"
)

// The files that can hold devinify's instructions.
const (
	CursorRules   = ".cursorrules"
	WindsurfRules = ".windsurfrules"
	Agents        = "AGENTS.md"
)

// Cursor is the name of the host that most needs code of its own.
const Cursor = "cursor"

// Host is one IDE agent.
type Host struct {
	Name  string   // as in --hosts
	Title string   // as its maker calls it
	Signs []string // its own files and folders, which show that a project uses it

	Rules    string   // the file that holds its instructions, unless the project shares them: see SharesRules
	OwnRules []string // other files of its own in which people keep lessons or a plan
	Bridges  []string // its own files that can send it to AGENTS.md: see Bridge

	// Loads are the glob patterns of the files that it puts in every prompt.
	// Of patterns joined by "|", it takes only the first that matches.
	Loads       []string
	GitRootOnly string   // a file of Loads that counts only at the root of a repository
	Shadows     []string // files that keep it from loading AGENTS.md, in the folder where it starts or any above
	Imports     bool     // it expands @path in a file that it loads
	Repeats     string   // a file whose import of AGENTS.md gives it the rules a second time
	Subfolder   Reach    // what it loads when it is started below the project's root
	Limit       Limit

	Skills string // the folder of its Agent Skills

	// Subproject is set if Hooks and MCP are files at the root of a repository, and names the project's folder from there.
	Subproject string

	Hooks     Hooks
	Variables []string // those that give its commands the conversation's ID
	MCP       MCP      // zero if a project cannot give it servers

	Notes    []string // the folders, from the home folder, in which its agent keeps plans, notes and long output
	Settings []string // other files and folders that decide what it may run
	Allow    string   // how a person lets the tools run with no prompt and with network
}

// Reach is how much of a project's rules a host finds from a subfolder.
type Reach int

// The reaches.
const (
	Everything Reach = iota
	NoImports
	Nothing
)

// Limit is the size at which a host cuts its rules. Zero means that none is known.
type Limit struct {
	Bytes int
	Total bool // for all files together, not for each
}

// All returns every host. The caller must not change the rows.
func All() []Host { return table }

// Names lists the values that --hosts takes.
func Names() []string {
	names := make([]string, len(table))
	for i, h := range table {
		names[i] = h.Name
	}
	return names
}

// Named returns the host that goes by name, in any case.
func Named(name string) (Host, error) {
	wanted := strings.ToLower(strings.TrimSpace(name))
	if i := slices.IndexFunc(table, func(h Host) bool { return h.Name == wanted }); i >= 0 {
		return table[i], nil
	}
	return Host{}, fmt.Errorf("unknown host %q: choose from %s", name, strings.Join(Names(), ", "))
}

// Select returns the named hosts in the order given, each once.
func Select(names []string) ([]Host, error) {
	var hosts []Host
	for _, name := range names {
		h, err := Named(name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(hosts, func(seen Host) bool { return seen.Name == h.Name }) {
			hosts = append(hosts, h)
		}
	}
	return hosts, nil
}

// RulesFiles lists the files that hosts load and that people keep sections in.
func RulesFiles() []string {
	var names []string
	for _, h := range table {
		for _, name := range append([]string{h.Rules}, h.OwnRules...) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Protected lists the files and folders, of all hosts, that hold hooks, MCP
// servers or permissions. Whoever writes one can run a program unasked. A
// folder ends in a slash.
func Protected() []string {
	var paths []string
	for _, h := range table {
		paths = append(paths, h.Hooks.File, h.Hooks.OtherFile, h.Hooks.LocalFile, h.MCP.File, h.MCP.OtherFile)
		paths = append(paths, h.Settings...)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}
