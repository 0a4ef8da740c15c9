package guard

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// In this package a name is a file as a command spells it, and a path is absolute, with its links resolved.

// A disk is the files as they are now, with what the line has done to them so far.
type disk struct {
	*protect.Paths
	written   map[string]string // the content that the line gives to files
	folders   map[string]bool   // those that it makes
	moves     []move
	unstashed bool                // it may have brought back files that exist nowhere else
	secrets   map[string][]string // the secret files below each folder that has been scanned
}

// A move gives a file a new name, or a second one.
type move struct{ from, to string }

func newDisk(paths *protect.Paths) disk {
	return disk{Paths: paths, written: map[string]string{}, folders: map[string]bool{}, secrets: map[string][]string{}}
}

func (d *disk) isFolder(path string) bool { return d.folders[path] || safefile.IsDir(path) }

func (d *disk) makeFolder(path string) {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		d.folders[path] = true
	}
}

// origins returns where the files are now that will be at or below path when the line gets to it.
func (d *disk) origins(path string) []string {
	// A move may be on a branch that is not taken, so path itself stays.
	paths := []string{path}
	for _, m := range slices.Backward(d.moves) {
		for _, path := range paths {
			if safefile.Within(m.to, path) {
				paths = append(paths, m.from+path[len(m.to):])
			} else if safefile.Within(withoutFinalStar(path), m.to) {
				paths = append(paths, m.from)
			}
		}
		slices.Sort(paths)
		paths = slices.Compact(paths)
	}
	return paths
}

// inProject does not count the user's dot files, even where the project is the home folder or holds it.
func (d *disk) inProject(path string) bool {
	if d.Home != "" && protect.Inside(d.Root, d.Home) && strings.HasPrefix(path, d.Home+string(filepath.Separator)+".") {
		return false
	}
	return protect.Inside(d.Root, path) && strings.HasPrefix(path, d.Root) && filepath.Dir(d.Root) != d.Root
}

func (d *disk) inHome(path string) bool { return d.Home != "" && protect.Inside(d.Home, path) }

func (d *disk) tempFolderOf(path string) string {
	for _, temp := range []string{os.TempDir(), "/tmp", "/var/tmp"} {
		if temp = d.Real(temp); protect.Inside(temp, path) {
			return temp
		}
	}
	return ""
}

// isScratch reports whether a path is a throw-away one in the temp folder, and no part of something else that lives there.
func (d *disk) isScratch(path string) bool {
	temp := d.tempFolderOf(path)
	if temp == "" || path == temp {
		return temp != ""
	}
	top, below, _ := strings.Cut(filepath.ToSlash(path[len(temp)+1:]), "/")
	top = filepath.Join(temp, top)
	if protect.Inside(top, d.Root) || protect.Inside(top, d.Home) || shell.IsList(path) || safefile.Taken(top+"/.git") {
		return false
	}
	return below == "" || !safefile.Taken(path) || safefile.IsDir(path)
}

// vitalPart names what would be wrecked if path and all below it were lost, or returns nothing.
func (d *disk) vitalPart(path string) string {
	// DIR/* is as much as DIR.
	for path != filepath.Dir(path) && strings.Trim(filepath.Base(path), ".*"+shell.AnyName) == "" {
		path = filepath.Dir(path)
	}
	slashed := filepath.ToSlash(path)
	isHomeFolder := filepath.Dir(path) == d.Home && path != d.Root && policy.InList("home-folders", filepath.Base(path))
	switch {
	case path == filepath.Dir(path):
		return "the system"
	case isHomeFolder || protect.Inside(path, d.Home) && path != d.tempFolderOf(path):
		return "the home folder"
	case d.inProject(path) || d.inHome(path) || d.tempFolderOf(path) != "":
	case isSystem(path) && strings.Count(slashed, "/") <= 2 || policy.InList("system-files", slashed):
		return "the system"
	}
	return ""
}

// protectedIn lists the protected files that exist below a folder, relative to it.
func (d *disk) protectedIn(folder string) []string {
	var found []string
	for _, name := range append(protect.Settings(), ".git/config", ".git/HEAD", ".git/index", ".env", ".env.local") {
		for _, path := range []string{filepath.Join(folder, name), filepath.Join(d.Root, name)} {
			if protect.Inside(folder, path) && safefile.Taken(path) {
				relative, _ := filepath.Rel(folder, path)
				found = append(found, relative)
			}
		}
	}
	return found
}

// show names a path in a message.
func (d *disk) show(path string) string {
	path = strings.ReplaceAll(path, shell.AnyName+"/", "")
	switch {
	case path == d.Root:
		return "the whole project"
	case d.inProject(path):
		path = path[len(d.Root)+1:]
	case d.inHome(path):
		path = "~" + path[len(d.Home):]
	}
	return shorten(filepath.ToSlash(path))
}

// absolute joins name to a folder. It keeps "..", whose meaning depends on links.
func absolute(dir, name string) string {
	name = nativeRoot(name)
	if filepath.IsAbs(name) || strings.HasPrefix(name, "/") || shell.StartsUnknown(name) {
		return name
	}
	return dir + "/" + name
}

// nativeRoot makes a path on a drive absolute on this system. Windows knows Git bash's /c/ as C:/,
// and anywhere else a drive is taken to be where WSL mounts it.
func nativeRoot(name string) string {
	hasDrive := func(name string) bool {
		return len(name) >= 3 && name[0]|0x20 >= 'a' && name[0]|0x20 <= 'z' && (name[1:3] == ":/" || name[1:3] == `:\`)
	}
	switch {
	case runtime.GOOS != "windows" && hasDrive(name):
		return "/mnt/" + strings.ToLower(name[:1]) + strings.ReplaceAll(name[2:], `\`, "/")
	case runtime.GOOS == "windows" && len(name) >= 3 && name[0] == '/' && hasDrive(name[1:2]+":"+name[2:]):
		return strings.ToUpper(name[1:2]) + ":" + name[2:]
	}
	return name
}

func isStream(path string) bool {
	return policy.InList("streams", path) && !strings.Contains(path[min(len(path), 8):], "/")
}

func isSystem(path string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(filepath.ToSlash(path), "/"), "/")
	return policy.InList("system-folders", top)
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&os.ModeSymlink != 0
}

func withoutFinalStar(path string) string {
	return strings.TrimSuffix(path, string(filepath.Separator)+"*")
}

// listing splits a path from a list of files into the folder that was listed and a pattern for the names.
func listing(path string) (folder, pattern string) {
	before, _, found := strings.Cut(path, shell.AnyName)
	if !found {
		return path, "*"
	}
	return filepath.Dir(before + "x"), strings.ReplaceAll(filepath.Base(path), shell.AnyName, "*")
}

func matchesName(pattern, path string) bool {
	matched, err := filepath.Match(strings.ToLower(pattern), strings.ToLower(filepath.Base(path)))
	return matched || err != nil
}
