package installed

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Each package of a family is one more to read, and to name in the heading.
const maxCompanions = 8

// family returns a package and those that hold the rest of its API, as
// @vue/runtime-dom, and in turn @vue/runtime-core, do for vue.
func (n *npmLister) family(root Package) []Package {
	packages := []Package{root}
	for i := 0; i < len(packages); i++ {
		types := packages[i].Read(packages[i].TypesFile)
		for _, name := range packages[i].dependencies {
			isKnown := slices.ContainsFunc(packages, func(p Package) bool { return p.Name == name })
			if isKnown || len(packages) > maxCompanions || !passesOn(root.Name, types, name) {
				continue
			}
			if part, ok := n.resolveFor(packages[i], name); ok {
				packages = append(packages, part)
			}
		}
	}
	return packages
}

// passesOn reports whether a package's declarations export all of a dependency,
// or may use one that is named as a part of the root package.
func passesOn(root, types, dependency string) bool {
	scope := path.Dir(dependency)
	isCore := scope != "." && scope == path.Dir(root) && strings.HasSuffix(dependency, "core")
	isPart := strings.HasPrefix(dependency, root+"-") || scope == "@"+root
	isUsed := types == "" || strings.Contains(types, strings.TrimPrefix(dependency, "@types/"))
	return isCore || isPart && isUsed || slices.Contains(reexports(types), dependency)
}

// addTypesOf adds the declarations of a sub-package that lie outside its folder: in
// @types, as for lodash/fp, or behind an index that only points elsewhere, as for zod/mini.
func (n *npmLister) addTypesOf(p *Package, sub string, companions []Package) {
	for _, companion := range companions {
		companion.Parts = []string{sub + ".d.ts"}
		if companion.Read(sub+".d.ts") != "" {
			p.Companions = append(p.Companions, companion)
		}
	}
	manifest := parseNPMManifest(p.Read(sub + "/package.json"))
	index := path.Join(sub, cmp.Or(manifest.Types, manifest.Typings, "index.d.ts"))
	for _, target := range reexports(p.Read(index)) {
		if !strings.HasPrefix(target, ".") {
			if other, ok := n.resolveFor(*p, target); ok && len(p.Companions) < maxCompanions {
				p.Companions = append(p.Companions, other)
			}
			continue
		}
		folder := path.Join(path.Dir(index), target)
		if info, err := fs.Stat(p.FS(), folder); err != nil || !info.IsDir() {
			folder = path.Dir(folder)
		}
		if folder != "." && !slices.Contains(p.Parts, folder) {
			p.Parts = append(p.Parts, folder)
		}
	}
}

// reexports returns the modules that the "export * from" lines of a declaration file name.
func reexports(declarations string) []string {
	var modules []string
	for _, rest := range strings.Split(declarations, "export * from ")[1:] {
		rest = strings.TrimLeft(rest, `"'`)
		if end := strings.IndexAny(rest, `"'`); end >= 0 {
			modules = append(modules, rest[:end])
		}
	}
	return modules
}
