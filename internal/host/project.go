package host

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Default returns the hosts whose own files the project has, then Cursor and Windsurf.
func Default(root string) []Host {
	var found, fallback []Host
	for _, h := range table {
		switch {
		case slices.ContainsFunc(h.Signs, func(sign string) bool { return exists(root, sign) }):
			found = append(found, h)
		case h.Rules != Agents:
			fallback = append(fallback, h)
		}
	}
	return append(found, fallback...)
}

// MCPFile is the file that lists this host's MCP servers in the project, or "".
func (h Host) MCPFile(root string) string {
	if h.MCP.OtherFile != "" && exists(root, h.MCP.OtherFile) {
		return h.MCP.OtherFile
	}
	return h.MCP.File
}

// Loaded returns the project's files that this host is known to put in its
// prompt, imported ones included. MayLoad is not among them.
func (h Host) Loaded(root string) []string {
	project := os.DirFS(root)
	var files []string
	add := func(name string) bool {
		info, err := fs.Stat(project, name)
		found := err == nil && info.Mode().IsRegular()
		if found && !slices.Contains(files, name) {
			files = append(files, name)
		}
		return found
	}
	for _, choice := range h.Loads {
		for pattern := range strings.SplitSeq(choice, "|") {
			matches, _ := fs.Glob(project, pattern)
			if len(slices.DeleteFunc(matches, func(name string) bool { return !add(name) })) > 0 {
				break
			}
		}
	}
	// The list grows as it is read, so imports of imports are followed too.
	for i := 0; h.Imports && i < len(files); i++ {
		text, _ := fs.ReadFile(project, files[i])
		for _, imported := range Imported(string(text)) {
			add(path.Join(path.Dir(files[i]), imported))
		}
	}
	return files
}

// Imported lists the paths that text imports with @path, outside code.
func Imported(text string) []string {
	var paths []string
	for i, prose := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "```") {
		if i%2 == 1 {
			continue
		}
		for word := range strings.FieldsSeq(prose) {
			if name, ok := strings.CutPrefix(word, "@"); ok && name != "" {
				paths = append(paths, path.Clean(name))
			}
		}
	}
	return paths
}

// exists does not count the sticky folders with which a running sandbox holds the places of absent files.
func exists(root, name string) bool {
	info, err := os.Lstat(filepath.Join(root, filepath.FromSlash(name)))
	return err == nil && info.Mode()&fs.ModeSticky == 0
}
