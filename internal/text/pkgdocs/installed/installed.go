// Package installed finds where a project's dependencies are on disk, in the
// versions that the project uses. It reads manifests and lock files, and runs nothing.
//
// Within an ecosystem, a full name hides the packages that it is only short for. Of the
// rest that a name could mean, it prefers in this order: one that the project asks
// for itself, over a dependency's dependency; a full name, over a short one; the
// nearest project folder above the current one, over any other.
// If two different packages are left, the name is ambiguous, and that is an error.
package installed

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/safefile"
)

// Ecosystem is a package manager's world, named as in a prefix such as npm:yaml.
type Ecosystem string

// The ecosystems.
const (
	NPM    Ecosystem = "npm"
	Go     Ecosystem = "go"
	Python Ecosystem = "python"
	Cargo  Ecosystem = "cargo"
)

// Package is one installed version of a package.
type Package struct {
	Ecosystem     Ecosystem
	Name, Version string
	Dir           string
	// These paths start from Dir, and have slashes.

	// TypesFile is where an npm package says that its declarations start.
	TypesFile string
	// Parts are the files and folders below Dir that belong to it, or none for all of Dir.
	Parts []string
	// Companions hold the rest of its API: its types, or packages that it only re-exports.
	Companions []Package
	// Foreign are the folders below Dir that hold another package, or another version.
	Foreign []string
	// Notes tell of other versions that the caller may have meant.
	Notes []string

	archive      fs.FS // if Dir lies in a ZIP file
	dependencies []string
}

// FS returns the files below Dir.
func (p Package) FS() fs.FS {
	if p.archive != nil {
		return p.archive
	}
	return os.DirFS(p.Dir)
}

// A lock file of a large project has a few megabytes.
const maxFileBytes = 64 << 20

// Read returns the text of a file below Dir, or nothing if it cannot be read.
func (p Package) Read(name string) string {
	if info, err := fs.Stat(p.FS(), name); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return ""
	}
	data, _ := fs.ReadFile(p.FS(), name)
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n")
}

func readText(dir, name string) string { return Package{Dir: dir}.Read(name) }

// listing is a package as a folder's manifest or store lists it.
type listing struct {
	ecosystem Ecosystem
	name      string
	short     []string // other names that people call it
	direct    bool     // the project itself asks for it
	standard  bool     // part of the language: wanted under its full name, but under a short one only for want of another
	open      func() (Package, error)
}

func (l listing) names() []string { return append([]string{l.name}, l.short...) }

// lister returns the packages that the project in a folder uses, given the names in that folder.
type lister func(dir string, names []string) ([]listing, error)

// Find returns the package that name means for someone working in dir, in the project at root.
// A name may have an ecosystem before it, and a sub-package or a version after it: npm:zod/mini@4.
func Find(root, dir, name string) (Package, error) {
	w, err := parseWanted(name)
	if err != nil {
		return Package{}, err
	}
	s := finder{wanted: w, npm: &npmLister{pnp: pnpTable{}}, golang: goLister{}}
	above := foldersAbove(dir)
	for distance, folder := range above {
		s.addFolder(folder, distance, s.npm.list, s.golang.list, listCargo)
		// The other tools look upward for their files, but a virtual environment up there is another project's.
		if safefile.Within(root, folder) {
			s.addFolder(folder, distance, listPython)
		}
	}
	// An activated environment may be another project's, so it counts only where there is none of its own.
	if !slices.ContainsFunc(s.all, func(l listing) bool { return l.ecosystem == Python }) {
		s.add(listEnvironment(cmp.Or(os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"))), len(above))
	}
	s.addMembers(root, above)
	if len(s.matches) == 0 || w.version != "" {
		s.add(s.npm.listNested(), len(above)+1)
	}
	if len(s.matches) == 0 {
		return Package{}, errors.Join(notInstalled(w, root, s.all), s.failure)
	}
	return s.choose()
}

// finder collects what a project's folders have installed.
type finder struct {
	wanted  wanted
	npm     *npmLister
	golang  goLister
	all     []listing
	matches []match
	failure error // the first manifest that could not be read
}

// addMembers adds the project's other folders, unless those above the current one settle the question.
func (s *finder) addMembers(root string, above []string) {
	listers := []lister{s.npm.list, s.golang.list, listCargo, listPython}
	settled := slices.IndexFunc(s.matches, func(m match) bool { return m.direct })
	if settled >= 0 && s.wanted.version == "" {
		if s.matches[settled].ecosystem != NPM {
			return
		}
		// The members of an npm workspace often differ from its root, which is worth a note.
		listers = []lister{s.npm.list}
	}
	for _, folder := range projectFolders(root) {
		if !slices.Contains(above, folder) {
			s.addFolder(folder, len(above), listers...)
		}
	}
}

func (s *finder) addFolder(dir string, distance int, listers ...lister) {
	names := namesIn(dir)
	for _, list := range listers {
		listings, err := list(dir, names)
		s.failure = cmp.Or(s.failure, err)
		s.add(listings, distance)
	}
}

func (s *finder) add(listings []listing, distance int) {
	s.all = append(s.all, listings...)
	for _, l := range listings {
		if m, ok := s.wanted.match(l, distance); ok {
			s.matches = append(s.matches, m)
		}
	}
}

func notDownloaded(name, command string) error {
	return fmt.Errorf("the project uses %s, but it is not installed on this machine. Run `%s`", name, command)
}

func notInstalled(w wanted, root string, all []listing) error {
	message := fmt.Sprintf("%s is not installed in %s", w.name, root)
	if len(all) == 0 {
		return errors.New(message + ", which has no package.json, go.mod, Cargo.lock or Python virtual environment")
	}
	if near := nearNames(w.name, all); len(near) > 0 {
		message += ". Near matches: " + strings.Join(near, ", ")
	}
	return errors.New(message)
}
