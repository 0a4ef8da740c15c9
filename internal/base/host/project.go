package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	case h.Hooks.LocalFile != "" && exists(root, ".git"):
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
