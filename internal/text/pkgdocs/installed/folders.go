package installed

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// foldersAbove returns dir and its parents, nearest first.
func foldersAbove(dir string) []string {
	folders := []string{dir}
	for dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
	}
	return folders
}

// The parts of a monorepo lie near its top, and the search must stay quick wherever it starts.
const (
	maxProjectDepth   = 4
	maxProjectFolders = 3000
)

// projectFolders returns the folders below root that hold a project of their own, such as a workspace's members.
func projectFolders(root string) []string {
	manifests := []string{"package.json", "go.mod", "Cargo.lock", "pyproject.toml", "Pipfile", "requirements.txt", ".venv", "venv"}
	skipped := []string{"node_modules", "vendor", "target", "testdata", "fixtures", "venv", "dist", "build"}
	var found []string
	level, seen := []string{root}, 0
	for range maxProjectDepth + 1 {
		var below []string
		for _, dir := range level[:min(len(level), maxProjectFolders-seen)] {
			seen++
			entries, _ := os.ReadDir(dir)
			if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return slices.Contains(manifests, e.Name()) }) {
				found = append(found, dir)
			}
			for _, e := range entries {
				if e.IsDir() && !strings.HasPrefix(e.Name(), ".") && !slices.Contains(skipped, e.Name()) {
					below = append(below, filepath.Join(dir, e.Name()))
				}
			}
		}
		level = below
	}
	return found
}

// namesIn returns the sorted names in a folder, or none if it cannot be read.
func namesIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// subfolders returns the paths of what a folder holds, each joined with rest. Unlike a glob, it takes any folder's name literally.
func subfolders(dir string, rest ...string) []string {
	var paths []string
	for _, name := range namesIn(dir) {
		paths = append(paths, filepath.Join(dir, name, filepath.Join(rest...)))
	}
	return paths
}

func absolute(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	return path
}
