package host

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/safefile"
)

// SharesRules reports whether the project keeps one copy of the instructions, in
// AGENTS.md. Every host can reach that file, and several add together all that
// they find, so it does unless each of the hosts loads a file of its own.
func SharesRules(root string, hosts []Host) bool {
	return slices.ContainsFunc(hosts, func(h Host) bool { return h.Rules == Agents || h.skips(root, h.Rules) })
}

// RulesFile is the file that holds this host's instructions in a project with these hosts.
func (h Host) RulesFile(root string, hosts []Host) string {
	if SharesRules(root, hosts) {
		return Agents
	}
	return h.Rules
}

// Bridge is the file that sends this host to AGENTS.md, or "": the first of
// Bridges that the user keeps and that gives no other host the rules twice, else the last.
func (h Host) Bridge(root string, hosts []Host, usersOwn func(name string) bool) string {
	for i, name := range h.Bridges {
		repeated := slices.ContainsFunc(hosts, func(other Host) bool { return other.Repeats == name })
		if h.skips(root, name) || repeated {
			continue
		}
		if i == len(h.Bridges)-1 || usersOwn(name) {
			return name
		}
	}
	return ""
}

// skips reports whether the file counts only at a repository's root, and the project is below one.
func (h Host) skips(root, name string) bool {
	if name != h.GitRootOnly {
		return false
	}
	top, inGit := config.GitRoot(root)
	return inGit && top != root
}

// shadowed reports whether a file of Shadows keeps the host, started in dir, from loading AGENTS.md.
func (h Host) shadowed(dir string) bool {
	home, _ := os.UserHomeDir()
	for _, name := range h.Shadows {
		personal := dir == home && path.Dir(name) != "."
		if !personal && exists(dir, name) {
			return true
		}
	}
	return len(h.Shadows) > 0 && filepath.Dir(dir) != dir && h.shadowed(filepath.Dir(dir))
}

// Loaded returns the project's files that this host puts in its prompt when it is started at the root.
func (h Host) Loaded(root string) []string { return h.LoadedFrom(root, root) }

// LoadedFrom is Loaded for a host that is started in dir, which is root or a folder below it.
func (h Host) LoadedFrom(root, dir string) []string {
	reach := Everything
	if dir != root {
		reach = h.Subfolder
	}
	if reach == Nothing {
		return nil
	}
	project := os.DirFS(root)
	var files []string
	for _, choice := range h.Loads {
		if h.skips(root, choice) || choice == Agents && h.shadowed(dir) {
			continue
		}
		files = append(files, firstMatches(root, choice)...)
	}
	// Of a link that git checked out as text, the host reads only the target's name.
	files = slices.DeleteFunc(files, func(name string) bool { return safefile.IsTextLink(root, name) })
	if !h.Imports || reach == NoImports {
		return files
	}
	// The list grows as it is read, so imports of imports are followed too.
	for i := 0; i < len(files); i++ {
		text, _ := fs.ReadFile(project, files[i])
		for _, name := range Imported(files[i], string(text)) {
			readable := fs.ValidPath(name) && isFile(filepath.Join(root, name)) && !safefile.IsTextLink(root, name)
			if readable && !slices.Contains(files, name) {
				files = append(files, name)
			}
		}
	}
	return files
}

// Includes reports whether one of the loaded files is the named one, under any name.
func Includes(root string, loaded []string, name string) bool {
	wanted, _ := os.Stat(filepath.Join(root, safefile.ThroughTextLinks(root, name)))
	return slices.ContainsFunc(loaded, func(name string) bool {
		info, _ := os.Stat(filepath.Join(root, name))
		return os.SameFile(info, wanted)
	})
}

// firstMatches returns the files of the first of the patterns, joined by "|", that has any.
func firstMatches(root, patterns string) []string {
	for pattern := range strings.SplitSeq(patterns, "|") {
		matches, _ := fs.Glob(os.DirFS(root), pattern)
		matches = slices.DeleteFunc(matches, func(name string) bool { return !isFile(filepath.Join(root, name)) })
		if len(matches) > 0 {
			return matches
		}
	}
	return nil
}

// Imported lists the files, from the root, that the text of a file imports with @path outside code.
func Imported(file, text string) []string {
	var paths []string
	for i, prose := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "```") {
		if i%2 == 1 {
			continue
		}
		for word := range strings.FieldsSeq(prose) {
			if name, ok := strings.CutPrefix(word, "@"); ok && name != "" {
				paths = append(paths, path.Join(path.Dir(file), name))
			}
		}
	}
	return paths
}
