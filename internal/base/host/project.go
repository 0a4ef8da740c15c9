package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/safefile"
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

// Targets returns every host. For a project below the root of a repository, Cursor comes a second
// time, with the files at that root: its editor reads those of the open folder, and its CLI only these.
func Targets(root string) []Host {
	top, inGit := config.GitRoot(root)
	home, _ := os.UserHomeDir()
	down, _ := filepath.Rel(top, root)
	down = filepath.ToSlash(down)
	// The files in the home folder hold for all projects, and a hook's line cannot quote every name.
	if !inGit || top == root || top == home || strings.ContainsAny(down, "\"'`$\\") {
		return table
	}
	cursor, _ := Named(Cursor)
	up := strings.Repeat("../", strings.Count(down, "/")+1)
	cursor.Subproject, cursor.Hooks.File, cursor.MCP.File = down, up+cursor.Hooks.File, up+cursor.MCP.File
	return append(slices.Clip(table), cursor)
}

// MCPFile is the file that lists this host's MCP servers in the project, or "".
func (h Host) MCPFile(root string) string {
	if h.MCP.OtherFile != "" && exists(root, h.MCP.OtherFile) {
		return h.MCP.OtherFile
	}
	return h.MCP.File
}

// HookFiles are the files, or for Scripts the folder, that hold this host's hooks in the project.
func (h Host) HookFiles(root string) []string {
	top, _, _ := strings.Cut(h.Hooks.File, "/")
	switch {
	case h.Hooks.OtherFile != "" && isFile(filepath.Join(root, top)):
		return []string{h.Hooks.OtherFile}
	case h.Hooks.LocalFile != "" && config.IsRepository(root):
		return []string{h.Hooks.File, h.Hooks.LocalFile}
	}
	return []string{h.Hooks.File}
}

// IsNote reports whether a file is in one of the host's Notes.
func (h Host) IsNote(path string) bool {
	home, _ := os.UserHomeDir()
	return slices.ContainsFunc(h.Notes, func(folder string) bool { return safefile.Within(filepath.Join(home, folder), path) })
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func exists(root, name string) bool {
	return safefile.Taken(filepath.Join(root, filepath.FromSlash(name)))
}
