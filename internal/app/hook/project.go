package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
)

// locate finds the folder that the agent is in, and the project that the event is about.
//
// The two part when the agent changes folder. The plan and lessons follow it
// into another project that is set up. The guard stays with the one that the
// host has open, or else a cd would shed its rules and move what counts as inside.
func (c *call) locate(hookDir string, guarding bool) error {
	hookDir, err := filepath.Abs(hookDir)
	if err != nil {
		return err
	}
	folders := append(c.openFolders(), hookDir)
	if guarding {
		folders = append(folders, c.Cwd)
	} else {
		folders = slices.Insert(folders, 0, c.Cwd)
	}
	for _, folder := range slices.DeleteFunc(folders, func(folder string) bool { return !isDir(folder) }) {
		project, err := config.Find(folder)
		if err != nil {
			return err
		}
		setUp := isDir(project.StatePath())
		if setUp || c.project == nil {
			c.project, c.dir = project, folder
		}
		if setUp {
			break
		}
	}
	if c.project == nil {
		return os.ErrNotExist
	}
	// A host that names no folder, as Cline, runs its hooks where it runs its commands.
	c.startDir = c.project.Root
	for _, folder := range []string{hookDir, c.projectVariable()} {
		if inside, ok := c.below(folder); ok {
			c.dir, c.startDir = inside, inside
		}
	}
	c.dir, err = filepath.Abs(cmp.Or(c.Cwd, c.dir))
	return err
}

// below spells a folder from the project's root, if it is inside. The two may have been reached through different links.
func (c *call) below(folder string) (string, bool) {
	root, _ := filepath.EvalSymlinks(c.project.Root)
	folder, _ = filepath.EvalSymlinks(folder)
	relative, err := filepath.Rel(root, folder)
	return filepath.Join(c.project.Root, relative), err == nil && filepath.IsLocal(relative)
}

// loaded returns the project's files that the host has put in this conversation's prompt.
func (c *call) loaded() []string { return c.host.LoadedFrom(c.project.Root, c.startDir) }

// missingInstructions returns devinify's instructions if the host has not loaded them, as some do not from a subfolder.
func (c *call) missingInstructions() string {
	cfg, _ := c.project.Config()
	hosts, _ := host.Select(cfg.Hosts)
	rules := c.host.RulesFile(c.project.Root, hosts)
	path, err := safefile.ResolveInside(c.project.Root, safefile.ThroughTextLinks(c.project.Root, rules))
	if err != nil {
		return ""
	}
	for _, name := range c.loaded() {
		if loaded, _ := safefile.Resolve(filepath.Join(c.project.Root, name)); loaded == path {
			return ""
		}
	}
	files, _ := memory.ReadFiles(c.project, cfg)
	for _, file := range files {
		if file.Is(rules) {
			_, body, _ := strings.Cut(file.Slice(file.Block), "-->")
			body, _, _ = strings.Cut(body, document.EndMarker)
			return strings.TrimSpace(body)
		}
	}
	return ""
}

// openFolders returns the folders that the host says it has open, with one that holds the agent first.
func (c *call) openFolders() []string {
	var folders []string
	for _, root := range slices.Concat(c.WorkspaceRoots, c.ClineRoots) {
		if runtime.GOOS == "windows" {
			root = strings.TrimPrefix(root, "/") // as in /c:/work
		}
		if safefile.Within(root, c.Cwd) {
			folders = slices.Insert(folders, 0, root)
		} else {
			folders = append(folders, root)
		}
	}
	return append(folders, c.projectVariable())
}

// projectVariable is CLAUDE_PROJECT_DIR or its kin: the folder that the host was started in.
func (c *call) projectVariable() string {
	return os.Getenv(strings.ToUpper(string(c.host.Hooks.Dialect)) + "_PROJECT_DIR")
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
