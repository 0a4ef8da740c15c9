// Package protect says which paths an agent must leave alone. The guard, the
// sandbox and the file tools all ask here, so they cannot disagree.
//
// A protected path is one whose writer could run a program unasked or loosen
// the guard. A secret path holds credentials. A path counts under its own name
// and under the one that its links lead to, whether or not it exists. Case is
// ignored, as macOS and Windows ignore it.
package protect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/safefile"
)

// Paths classifies paths for one project. It is safe for concurrent use.
type Paths struct {
	Root string // the project's root, with links resolved
	Home string // likewise; empty if the user has none

	settings    []string // from Settings, each as a key
	userDir     string
	credentials func() []string
	linked      func() []string
	resolved    map[string]string // in a snapshot
}

// For returns the classification for a project.
func For(project *config.Project) *Paths {
	p := &Paths{Root: Real(project.Root)}
	if home, err := os.UserHomeDir(); err == nil {
		p.Home = Real(home)
	}
	if dir, err := config.UserPath(); err == nil {
		p.userDir = Real(dir)
	}
	for _, name := range Settings() {
		p.settings = append(p.settings, key("/"+name))
	}
	p.credentials = sync.OnceValue(p.listCredentials)
	p.linked = p.listLinked
	return p
}

// Snapshot returns a copy that looks at each link once, for one quick job in one goroutine.
func (p *Paths) Snapshot() *Paths {
	snapshot := *p
	snapshot.resolved = map[string]string{p.Root: p.Root}
	snapshot.linked = sync.OnceValue(snapshot.listLinked)
	return &snapshot
}

// Real is the function Real, which a snapshot speeds up.
func (p *Paths) Real(path string) string {
	if resolved, ok := p.resolved[path]; ok {
		return resolved
	}
	dir, name := filepath.Split(path)
	if p.resolved == nil || len(dir) <= len(filepath.VolumeName(dir))+1 {
		return Real(path)
	}
	resolved := filepath.Join(p.Real(dir[:len(dir)-1]), name)
	if info, err := os.Lstat(resolved); err == nil && info.Mode()&(os.ModeSymlink|os.ModeIrregular) != 0 {
		resolved = Real(resolved)
	}
	p.resolved[path] = resolved
	return resolved
}

// Settings lists the protected files and folders other than .git and the .env
// files, relative to a project's root, with forward slashes. A folder ends in a slash.
func Settings() []string {
	return append(host.Protected(), config.StateDirName+"/config.toml",
		".husky/", ".githooks/", ".devcontainer/", ".vscode/tasks.json")
}

// Protected reports whether an agent may not write path by itself. A relative path starts at the root.
// Settings count at any depth, because any folder can be opened as a project.
func (p *Paths) Protected(path string) bool {
	return slices.ContainsFunc(p.names(path), func(name string) bool {
		inner := key(p.fromRoot(name))
		isSetting := slices.ContainsFunc(p.settings, func(setting string) bool { return strings.Contains(inner, setting) })
		if isSetting || strings.Contains(inner, "/.git/") || IsEnvFile(name) {
			return true
		}
		isUsers := p.userDir != "" && Inside(p.userDir, name)
		return isUsers || slices.ContainsFunc(p.linked(), func(target string) bool { return Inside(target, name) })
	})
}

// HoldsProtected reports whether path is a folder, such as .cursor, that has a place for a protected file.
// To replace or rename it is to change that file.
func (p *Paths) HoldsProtected(path string) bool {
	return slices.ContainsFunc(p.names(path), func(name string) bool {
		folder := key("/" + filepath.Base(name))
		return slices.ContainsFunc(p.settings, func(setting string) bool { return strings.HasPrefix(setting, folder) })
	})
}

// listLinked lists where the project's protected files really are, when they are links.
func (p *Paths) listLinked() []string {
	var targets []string
	for _, name := range append(Settings(), ".git/hooks", ".git/config", ".env", ".env.local") {
		top, _, _ := strings.Cut(name, "/")
		if _, err := os.Lstat(filepath.Join(p.Root, top)); err != nil {
			continue
		}
		path := filepath.Join(p.Root, name)
		if target := p.Real(path); target != path {
			targets = append(targets, target)
		}
	}
	return targets
}

// names returns path as written and, if that differs, as resolved.
func (p *Paths) names(path string) []string {
	if !filepath.IsAbs(path) {
		path = p.Root + string(filepath.Separator) + path
	}
	return slices.Compact([]string{filepath.Clean(path), p.Real(path)})
}

// fromRoot drops the root from a path inside it, so that a project may itself live in a folder with a protected name.
func (p *Paths) fromRoot(path string) string {
	if safefile.Within(p.Root, path) {
		return "/" + path[len(p.Root):]
	}
	return path
}

// Real resolves the links in an absolute path as the system would, so that
// "link/.." is the folder above the link's target. What cannot be resolved is kept.
func Real(path string) string {
	separator := string(filepath.Separator)
	if i := strings.LastIndex(filepath.ToSlash(path)+"/", "/../"); i > 0 {
		path = filepath.Dir(Real(path[:i])) + separator + path[i+len("/.."):]
	}
	if resolved, err := safefile.Resolve(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// Inside reports whether the clean path is dir or lies below it, in any case.
func Inside(dir, path string) bool {
	dir = strings.TrimSuffix(dir, string(filepath.Separator))
	if len(path) < len(dir) || !strings.EqualFold(path[:len(dir)], dir) {
		return false
	}
	return len(path) == len(dir) || os.IsPathSeparator(path[len(dir)])
}

// key is a path in the form in which whole names can be compared as substrings.
func key(path string) string {
	return strings.ToLower(strings.TrimSuffix(filepath.ToSlash(path), "/")) + "/"
}
