package installed

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// npmManifest is a package.json.
type npmManifest struct {
	Name, Version, Types, Typings, PackageManager                         string
	Dependencies, DevDependencies, PeerDependencies, OptionalDependencies map[string]string
}

func parseNPMManifest(text string) (manifest npmManifest) {
	_ = json.Unmarshal([]byte(text), &manifest) // a field of an odd type spoils no other
	return manifest
}

// pnpm keeps the dependencies of dependencies apart.
var npmStores = []string{"node_modules", "node_modules/.pnpm/node_modules"}

// npmLister finds the packages of npm, pnpm, Yarn and Bun.
type npmLister struct {
	pnp     pnpTable
	folders []string // those that were listed
}

// list lists what a folder's package.json asks for, and what else its node_modules holds.
func (n *npmLister) list(dir string, _ []string) ([]listing, error) {
	n.folders = append(n.folders, dir)
	asked := map[string]string{}
	m := parseNPMManifest(readText(dir, "package.json"))
	for _, ranges := range []map[string]string{m.PeerDependencies, m.OptionalDependencies, m.Dependencies, m.DevDependencies} {
		maps.Copy(asked, ranges)
	}
	all := maps.Clone(asked)
	for _, store := range npmStores {
		for _, name := range namesInStore(filepath.Join(dir, store)) {
			all[name] = asked[name]
		}
	}
	var listings []listing
	for name, versions := range all {
		l := n.listing(dir, name, versions)
		_, l.direct = asked[name]
		// The types of an installed package come with it, and are no answer alone.
		_, hasOwnEntry := all[path.Base(name)]
		comesWithPackage := strings.HasPrefix(name, "@types/") && hasOwnEntry
		if strings.HasPrefix(name, "@") && !comesWithPackage {
			l.short = []string{path.Base(name), name[1:]}
		}
		listings = append(listings, l)
	}
	return listings, n.pnp.read(dir)
}

func (n *npmLister) listing(from, name, versions string) listing {
	return listing{ecosystem: NPM, name: name, open: func() (Package, error) { return n.open(from, name, versions) }}
}

// listNested lists the copies that only another package can import.
func (n *npmLister) listNested() (listings []listing) {
	for owner, dependencies := range n.pnp {
		for name := range dependencies {
			listings = append(listings, n.listing(owner, name, ""))
		}
	}
	var owners []string
	for _, dir := range n.folders {
		owners = append(append(owners, dir), subfolders(filepath.Join(dir, "node_modules", ".pnpm"))...)
	}
	for i := 0; i < len(owners); i++ {
		for _, name := range namesInStore(filepath.Join(owners[i], "node_modules")) {
			// A link leads to a copy that is listed where it lies, and may lead in a circle.
			dir := filepath.Join(owners[i], "node_modules", name)
			if info, err := os.Lstat(dir); err == nil && info.IsDir() {
				listings, owners = append(listings, n.listing(owners[i], name, "")), append(owners, dir)
			}
		}
	}
	return listings
}

func namesInStore(store string) []string {
	var names []string
	for _, name := range namesIn(store) {
		switch name[0] {
		case '.':
		case '@':
			for _, inScope := range namesIn(filepath.Join(store, name)) {
				names = append(names, name+"/"+inScope)
			}
		default:
			names = append(names, name)
		}
	}
	return names
}

// resolve finds a package as Node does for code in the folder from.
func (n *npmLister) resolve(from, name string) (Package, bool) {
	for _, folder := range foldersAbove(from) {
		if dir := n.pnp[folder][name]; dir != "" {
			// What Yarn names is the only right copy, even if an old node_modules is left.
			return openNPMFolder(dir, name)
		}
	}
	for _, store := range npmStores {
		for _, folder := range foldersAbove(from) {
			if pkg, ok := openNPMFolder(filepath.Join(folder, store, name), name); ok && filepath.IsLocal(name) {
				return pkg, true
			}
		}
	}
	return Package{}, false
}

func openNPMFolder(dir, name string) (Package, bool) {
	pkg := Package{Ecosystem: NPM, Dir: dir, archive: openArchive(dir)}
	text := pkg.Read("package.json")
	m := parseNPMManifest(text)
	pkg.Name, pkg.Version = cmp.Or(m.Name, name), m.Version // an alias has another name in its manifest
	pkg.TypesFile, pkg.dependencies = path.Join(cmp.Or(m.Types, m.Typings)), slices.Sorted(maps.Keys(m.Dependencies))
	return pkg, text != ""
}

// resolveFor finds one of a package's own dependencies. With pnpm, they lie beside its real folder.
func (n *npmLister) resolveFor(pkg Package, name string) (Package, bool) {
	from, _ := filepath.EvalSymlinks(pkg.Dir)
	return n.resolve(cmp.Or(from, pkg.Dir), name)
}

// open opens a package for code in the folder from, whose package.json may ask for a range of versions.
func (n *npmLister) open(from, name, versions string) (Package, error) {
	pkg, ok := n.resolve(from, name)
	if !ok {
		return Package{}, notDownloaded(name, installCommand(from))
	}
	// After a pull or a change of branch, what is installed is often behind. An override looks the same, so this is no error.
	if asked := seriesAskedFor(versions); asked != "" && pkg.Version != "" && !hasVersion(pkg.Version, asked) {
		pkg.Notes = append(pkg.Notes, fmt.Sprintf("package.json asks for %s, which this is not. Run `%s`.", versions, installCommand(from)))
	}
	pkg.Companions = n.family(pkg)[1:]
	typesName := "@types/" + strings.ReplaceAll(strings.TrimPrefix(name, "@"), "/", "__")
	switch types, ok := n.resolve(from, typesName); {
	case !ok, pkg.TypesFile != "": // beside types of its own, those in @types are for an older version
	case hasVersion(types.Version, series(pkg.Version)):
		pkg.Companions = append(pkg.Companions, n.family(types)...)
	default:
		pkg.Notes = append(pkg.Notes, fmt.Sprintf("%s %s is for another version, so it is searched only under its own name.", typesName, types.Version))
	}
	return pkg, nil
}

// managerFiles are the files that show a project's package manager.
var managerFiles = map[string]string{
	"package-lock.json": "npm", "pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn", ".yarnrc.yml": "yarn",
	"bun.lock": "bun", "bun.lockb": "bun", "deno.lock": "deno",
}

// installCommand is that of the project's own package manager. Another one's would leave a second lock file.
func installCommand(dir string) string {
	for _, folder := range foldersAbove(dir) {
		manager, _, _ := strings.Cut(parseNPMManifest(readText(folder, "package.json")).PackageManager, "@")
		if slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, manager) {
			return manager + " install"
		}
		// Of two lock files, npm's is the likelier mistake, and it sorts before pnpm's and Yarn's.
		for _, name := range slices.Backward(namesIn(folder)) {
			if manager := managerFiles[name]; manager != "" {
				return manager + " install"
			}
		}
	}
	return "npm install"
}

// series returns the numbers that compatible versions share: 4 for 4.1.2, and 0.3 for 0.3.7.
func series(version string) string {
	major, rest, _ := strings.Cut(version, ".")
	if minor, _, _ := strings.Cut(rest, "."); major == "0" && minor != "" {
		return major + "." + minor
	}
	return major
}

// seriesAskedFor returns the series of a simple range such as ^4.1.0, or nothing for any other.
func seriesAskedFor(versions string) string {
	version := strings.TrimSuffix(strings.TrimLeft(versions, "^~="), ".x")
	if strings.Trim(version, "0123456789.") != "" {
		return ""
	}
	return series(version)
}
