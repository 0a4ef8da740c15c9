package guard

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// absolute joins path to the call's folder. It keeps "..", whose meaning depends on links.
func (c *call) absolute(path string) string {
	path = nativeRoot(path)
	if filepath.IsAbs(path) || strings.HasPrefix(path, "/") || startsUnknown(path) {
		return path
	}
	return c.dir + "/" + path
}

// real returns where path leads, through the links that exist and those that the line makes.
func (c *call) real(path string) string {
	path = c.absolute(path)
	if isUnknown(path) {
		return unknown
	}
	// These name the guard's own streams, which are not the command's.
	if clean := filepath.ToSlash(filepath.Clean(path)); isStream(clean) || strings.HasPrefix(clean, "/proc/") {
		return clean
	}
	c.spend(1 + len(path)/64)
	if len(path) > 4096 {
		return unknown
	}
	if len(c.links) == 0 {
		return c.paths.Real(path)
	}
	resolved := "/"
	for name := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		resolved = c.paths.Real(resolved + "/" + name)
		if target, ok := c.links[resolved]; ok {
			resolved = target
		}
	}
	return resolved
}

// onDisk returns where the guard finds the file that the command will see at path.
func (c *call) onDisk(path string) string {
	path = c.absolute(path)
	store, err := config.CachePath("sandbox")
	hasOwnTemp := c.confined && runtime.GOOS == "linux" && err == nil
	if !hasOwnTemp || c.inProject(c.real(path)) {
		return path
	}
	for temp, name := range map[string]string{"/tmp/": "tmp", "/var/tmp/": "var-tmp"} {
		if rest, found := strings.CutPrefix(filepath.Clean(path), temp); found {
			return filepath.Join(config.SandboxState(store, c.paths.Root, name), rest)
		}
	}
	return path
}

func isStream(path string) bool {
	descriptor, ok := strings.CutPrefix(path, "/dev/fd/")
	return ok && isNumber(descriptor) || slices.Contains([]string{"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/tty"}, path)
}

// inProject does not count the user's dot files, even where the project is the home folder or holds it.
func (e *evaluation) inProject(path string) bool {
	root, home := e.paths.Root, e.paths.Home
	if home != "" && protect.Inside(root, home) && strings.HasPrefix(path, home+string(filepath.Separator)+".") {
		return false
	}
	return protect.Inside(root, path) && strings.HasPrefix(path, root) && filepath.Dir(root) != root
}

func (e *evaluation) inHome(path string) bool {
	return e.paths.Home != "" && protect.Inside(e.paths.Home, path)
}

func (e *evaluation) inTemp(path string) bool { return e.tempFolderOf(path) != "" }

func (e *evaluation) tempFolderOf(path string) string {
	for _, temp := range []string{os.TempDir(), "/tmp", "/private/tmp", "/var/tmp"} {
		temp = e.paths.Real(temp)
		if protect.Inside(temp, path) {
			return temp
		}
	}
	return ""
}

// isScratch reports whether a path is a throw-away one in the temp folder. It is
// not if it is reached from the project, or is part of something else that lives there.
func (c *call) isScratch(written, resolved string) bool {
	temp := c.tempFolderOf(resolved)
	fromProject := protect.Inside(c.paths.Root, filepath.Clean(c.absolute(written))) || strings.Contains(c.absolute(written), "/..")
	inHomeBelowTemp := c.inHome(resolved) && !protect.Inside(c.paths.Home, temp)
	if temp == "" || fromProject || inHomeBelowTemp {
		return false
	}
	top, below, _ := strings.Cut(strings.TrimLeft(filepath.ToSlash(resolved[len(temp):]), "/"), "/")
	if top == "" {
		return true
	}
	top = filepath.Join(temp, top)
	if protect.Inside(top, c.paths.Root) || protect.Inside(top, c.paths.Home) || strings.Contains(resolved, anyName) {
		return false
	}
	info, err := os.Lstat(resolved)
	return (below == "" || err != nil || info.IsDir()) && !c.exists(top+"/.git")
}

func isSystem(path string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(filepath.ToSlash(path), "/"), "/")
	return policy.InList("system-folders", top)
}

// vitalPart names what would be wrecked if path and all below it were lost, or returns nothing.
func (c *call) vitalPart(path string) string {
	// DIR/* is as much as DIR.
	for !isFilesystemRoot(path) && strings.Trim(filepath.Base(path), ".*"+anyName) == "" {
		path = filepath.Dir(path)
	}
	slashed := filepath.ToSlash(path)
	isSystemFolder := isSystem(path) && strings.Count(slashed, "/") <= 2
	switch {
	case c.wrecksHome(path):
		return "the home folder"
	case c.inProject(path) || c.inHome(path) || c.inTemp(path):
		return ""
	case isFilesystemRoot(path) || isSystemFolder || policy.InList("system-files", slashed):
		return "the system"
	}
	return ""
}

func (c *call) wrecksHome(path string) bool {
	home := c.paths.Home
	switch {
	case home == "" || isFilesystemRoot(path):
		return false
	case protect.Inside(path, home):
		return path != "/tmp" && path != os.TempDir()
	}
	return filepath.Dir(path) == home && path != c.paths.Root && policy.InList("home-folders", filepath.Base(path))
}

func isFilesystemRoot(path string) bool { return path == filepath.Dir(path) }

// show names a path in a message.
func (e *evaluation) show(path string) string {
	path = strings.ReplaceAll(path, anyName+"/", "")
	switch {
	case path == e.paths.Root:
		return "the whole project"
	case e.inProject(path):
		path = path[len(e.paths.Root)+1:]
	case e.inHome(path):
		path = "~" + path[len(e.paths.Home):]
	}
	return shorten(filepath.ToSlash(path))
}

// isProgramFolder reports whether dir is a place where programs are installed.
func (c *call) isProgramFolder(dir string) bool {
	if strings.HasPrefix(dir, "@") {
		return !c.exists(dir) // the scope of an npm package
	}
	resolved := c.real(dir)
	if marked(resolved) {
		return false
	}
	if filepath.IsAbs(dir) && slices.Contains(filepath.SplitList(os.Getenv("PATH")), dir) {
		return true
	}
	hasUsualName := slices.Contains([]string{"bin", "sbin", ".bin", "shims", "Scripts"}, filepath.Base(resolved))
	isScratch := c.inTemp(resolved) && !c.inProject(resolved) && !c.inHome(resolved)
	return hasUsualName && !isScratch
}

// exists reports whether any of paths is there, or is written by the line.
func (c *call) exists(paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		_, written := c.files[c.real(path)]
		_, err := os.Lstat(c.absolute(path))
		return written || err == nil
	})
}
