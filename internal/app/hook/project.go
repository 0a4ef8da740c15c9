package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/safefile"
)

// locate finds the folder that the agent is in, and the project that the event is about.
//
// The two part when the agent changes folder. The plan and lessons follow it
// into another project that is set up. The guard stays with the one that the
// host has open, or else a cd would shed its rules and move what counts as inside.
func (h *handler) locate(hookDir string) error {
	started := cmp.Or(h.startDir, os.Getenv(h.host.Hooks.DirVariable))
	folders := slices.Concat([]string{h.startDir}, h.openFolders(), []string{started, hookDir, h.Cwd})
	if !h.isBeforeTool() {
		folders = slices.Insert(folders, 0, h.Cwd)
	}
	for _, folder := range slices.DeleteFunc(folders, func(folder string) bool { return !safefile.IsDir(folder) }) {
		project, err := config.Find(folder)
		if err != nil {
			return err
		}
		if h.project == nil || isSetUp(project) {
			h.project = project
		}
		if isSetUp(project) {
			break
		}
	}
	// A host that names no folder, as Cline, runs its hooks where it runs its commands.
	h.startDir = h.project.Root
	for _, folder := range append(h.openFolders(), hookDir, started) {
		if inside, ok := below(h.project.Root, folder); ok {
			h.startDir = inside
		}
	}
	var err error
	h.dir, err = filepath.Abs(cmp.Or(h.Cwd, h.startDir))
	return err
}

// below spells a folder from root, if it is inside. The two may have been reached through different links.
func below(root, folder string) (string, bool) {
	realRoot, _ := filepath.EvalSymlinks(root)
	folder, _ = filepath.EvalSymlinks(folder)
	relative, err := filepath.Rel(realRoot, folder)
	return filepath.Join(root, relative), err == nil && filepath.IsLocal(relative)
}

// openFolders returns the folders that the host says it has open, with one that holds the agent first.
func (in input) openFolders() []string {
	var folders []string
	for _, root := range slices.Concat(in.WorkspaceRoots, in.ClineRoots) {
		if runtime.GOOS == "windows" {
			root = strings.TrimPrefix(root, "/") // as in /c:/work
		}
		if safefile.Within(root, in.Cwd) {
			folders = slices.Insert(folders, 0, root)
		} else {
			folders = append(folders, root)
		}
	}
	return folders
}

// isSetUp holds where a hook may write. Personal lessons also apply in folders that are no project.
func isSetUp(project *config.Project) bool { return safefile.IsDir(project.StatePath()) }
