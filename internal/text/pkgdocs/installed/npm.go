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

	"github.com/devinify/devinify/internal/base/safefile"
)

// npmManifest is a package.json.
type npmManifest struct {
	Name, Version, Types, Typings                                         string
	Dependencies, DevDependencies, PeerDependencies, OptionalDependencies map[string]string
}

func readNPMManifest(dir string) (manifest npmManifest, exists bool) {
	data := readManifest(dir, "package.json")
	_ = json.Unmarshal(data, &manifest) // a field of an odd type spoils no other
	return manifest, len(data) > 0
}

// listNPM lists what a folder's package.json asks for, and what else its node_modules holds.
func listNPM(dir string, names []string) ([]listing, error) {
	direct, ranges := map[string]bool{}, map[string]string{}
	if slices.Contains(names, "node_modules") {
		// pnpm keeps the dependencies of dependencies apart.
		for _, store := range []string{"node_modules", "node_modules/.pnpm/node_modules"} {
			for _, name := range namesInStore(filepath.Join(dir, store)) {
				direct[name] = false
			}
		}
	}
	if slices.Contains(names, "package.json") {
		m, _ := readNPMManifest(dir)
		for _, wanted := range []map[string]string{m.PeerDependencies, m.OptionalDependencies, m.Dependencies, m.DevDependencies} {
			for name, versions := range wanted {
				direct[name], ranges[name] = true, versions
			}
		}
	}
	var listings []listing
	for name, isDirect := range direct {
		open := func() (Package, error) { return openNPM(dir, name, ranges[name]) }
		l := listing{ecosystem: NPM, name: name, direct: isDirect, open: open}
		// The types of an installed package come with it, and are no answer alone.
		_, hasOwnEntry := direct[path.Base(name)]
		comesWithPackage := strings.HasPrefix(name, "@types/") && hasOwnEntry
		if strings.HasPrefix(name, "@") && !comesWithPackage {
			l.short = []string{path.Base(name), name[1:]}
		}
		listings = append(listings, l)
	}
	return listings, nil
}

// listNestedNPM lists what lies in the node_modules of a store's packages, and in pnpm's folder for each version.
func listNestedNPM(store string) []listing {
	owners := subfolders(filepath.Join(store, ".pnpm"))
	for _, name := range namesInStore(store) {
		owners = append(owners, filepath.Join(store, name))
	}
	var listings []listing
	for i := 0; i < len(owners); i++ {
		inner := filepath.Join(owners[i], "node_modules")
		owner := owners[i]
		for _, name := range namesInStore(inner) {
			// A link leads to a copy that is listed where it lies, and may lead in a circle.
			if info, err := os.Lstat(filepath.Join(inner, name)); err != nil || !info.IsDir() {
				continue
			}
			open := func() (Package, error) { return openNPM(owner, name, "") }
			listings = append(listings, listing{ecosystem: NPM, name: name, open: open})
			owners = append(owners, filepath.Join(inner, name))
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

// resolveNPM finds a package as Node does for code in the folder from.
func resolveNPM(from, name string) (Package, npmManifest, bool) {
	if !filepath.IsLocal(name) {
		return Package{}, npmManifest{}, false
	}
	for _, store := range []string{"node_modules", "node_modules/.pnpm/node_modules"} {
		for _, folder := range foldersAbove(from) {
			dir := filepath.Join(folder, store, name)
			if manifest, exists := readNPMManifest(dir); exists {
				// An alias has another name in its manifest.
				pkg := Package{Ecosystem: NPM, Name: cmp.Or(manifest.Name, name), Version: manifest.Version, Dir: dir}
				pkg.TypesFile = filepath.Join(dir, cmp.Or(manifest.Types, manifest.Typings))
				return pkg, manifest, true
			}
		}
	}
	return Package{}, npmManifest{}, false
}

// openNPM opens a package for code in the folder from, whose package.json may ask for a range of versions.
func openNPM(from, name, versions string) (Package, error) {
	pkg, manifest, ok := resolveNPM(from, name)
	if !ok {
		return Package{}, notDownloaded(name, "npm install")
	}
	// After a pull or a change of branch, node_modules is often behind. An override looks the same, so this is no error.
	if asked := seriesAskedFor(versions); asked != "" && pkg.Version != "" && !hasVersion(pkg.Version, asked) {
		pkg.Notes = append(pkg.Notes, fmt.Sprintf("package.json asks for %s, which this is not. Run `npm install`.", versions))
	}
	pkg.Companions = reexportedNPM(pkg, manifest)
	// Where a package has types of its own, those in @types are for an older version.
	if manifest.Types+manifest.Typings != "" {
		return pkg, nil
	}
	typesName := "@types/" + strings.ReplaceAll(strings.TrimPrefix(name, "@"), "/", "__")
	types, typesManifest, ok := resolveNPM(from, typesName)
	switch {
	case !ok:
	case hasVersion(types.Version, series(pkg.Version)):
		pkg.Companions = append(pkg.Companions, types)
		pkg.Companions = append(pkg.Companions, reexportedNPM(types, typesManifest)...)
	default:
		pkg.Notes = append(pkg.Notes, fmt.Sprintf("%s %s is for another version, so it is searched only under its own name.", typesName, types.Version))
	}
	return pkg, nil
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

// Each package of a family is one more to read, and to name in the heading.
const maxCompanions = 8

// reexportedNPM returns the packages that hold the rest of a package's API, as
// @vue/runtime-dom, and in turn @vue/runtime-core, do for vue.
func reexportedNPM(root Package, manifest npmManifest) []Package {
	packages, manifests := []Package{root}, []npmManifest{manifest}
	for i := 0; i < len(packages); i++ {
		// With pnpm, a package's dependencies lie beside its real folder.
		from, _ := filepath.EvalSymlinks(packages[i].Dir)
		types := string(readManifest(packages[i].TypesFile))
		for _, name := range slices.Sorted(maps.Keys(manifests[i].Dependencies)) {
			isKnown := slices.ContainsFunc(packages, func(p Package) bool { return p.Name == name })
			if isKnown || len(packages) > maxCompanions || !passesOn(root.Name, types, name) {
				continue
			}
			if part, partManifest, ok := resolveNPM(from, name); ok {
				packages, manifests = append(packages, part), append(manifests, partManifest)
			}
		}
	}
	return packages[1:]
}

// passesOn reports whether a package's declarations export all of a dependency,
// or may use one that is named as a part of the root package.
func passesOn(root, types, dependency string) bool {
	if slices.Contains(Reexports(types), dependency) {
		return true
	}
	scope := path.Dir(dependency)
	isCore := scope != "." && scope == path.Dir(root) && strings.HasSuffix(dependency, "core")
	isPart := strings.HasPrefix(dependency, root+"-") || scope == "@"+root
	isUsed := types == "" || strings.Contains(types, strings.TrimPrefix(dependency, "@types/"))
	return isCore || (isPart && isUsed)
}

// addTypesOf adds the declarations of a sub-package that lie outside its folder: in
// @types, as for lodash/fp, or behind an index that only points elsewhere, as for zod/mini.
func (p *Package) addTypesOf(sub string, companions []Package) {
	for _, companion := range companions {
		companion.Parts = []string{sub + ".d.ts"}
		if safefile.Exists(filepath.Join(companion.Dir, companion.Parts[0])) {
			p.Companions = append(p.Companions, companion)
		}
	}
	dir := filepath.Join(p.Dir, sub)
	manifest, _ := readNPMManifest(dir)
	index := filepath.Join(dir, cmp.Or(manifest.Types, manifest.Typings, "index.d.ts"))
	from, _ := filepath.EvalSymlinks(p.Dir)
	for _, target := range Reexports(string(readManifest(index))) {
		if !strings.HasPrefix(target, ".") {
			if other, _, ok := resolveNPM(from, target); ok && len(p.Companions) < maxCompanions {
				p.Companions = append(p.Companions, other)
			}
			continue
		}
		folder := filepath.Join(filepath.Dir(index), target)
		if len(namesIn(folder)) == 0 {
			folder = filepath.Dir(folder)
		}
		// The folder is named by the package, so it must not lead out of it through a link.
		resolved, _ := filepath.EvalSymlinks(folder)
		part, err := filepath.Rel(from, resolved)
		isOutside := err != nil || !filepath.IsLocal(part)
		if !isOutside && part != "." && !slices.Contains(p.Parts, part) {
			p.Parts = append(p.Parts, part)
		}
	}
}

// Reexports returns the modules that the "export * from" lines of a declaration file name.
func Reexports(declarations string) []string {
	var modules []string
	for _, rest := range strings.Split(declarations, "export * from ")[1:] {
		rest = strings.TrimLeft(rest, `"'`)
		if end := strings.IndexAny(rest, `"'`); end >= 0 {
			modules = append(modules, rest[:end])
		}
	}
	return modules
}
