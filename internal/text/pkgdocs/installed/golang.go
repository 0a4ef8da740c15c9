package installed

import (
	"cmp"
	"fmt"
	"go/version"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/devinify/devinify/internal/base/safefile"
)

// goBuild is what decides a Go module's dependencies: its go.mod, or its whole workspace.
type goBuild struct {
	dir       string // where a vendor folder would be
	versions  map[string]string
	direct    map[string]bool
	replaces  []*modfile.Replace // weakest first, with folders made absolute
	toolchain string
	cache     string
}

// goLister lists each build and each standard library once, where it is first met.
type goLister struct{ listed map[string]bool }

func (g goLister) list(dir string, names []string) ([]listing, error) {
	if !slices.Contains(names, "go.mod") && !slices.Contains(names, "go.work") {
		return nil, nil
	}
	work := workspaceOf(dir)
	if g.listed[work.dir] {
		return nil, nil
	}
	g.listed[work.dir] = true
	build, err := readGoBuild(work)
	if err != nil {
		return nil, err
	}
	var listings []listing
	if root, missing := build.goRoot(); !g.listed[root+missing] {
		g.listed[root+missing] = true
		listings = listStandard(root, missing)
	}
	for name := range build.versions {
		open := func() (Package, error) { return build.open(name) }
		listings = append(listings, listing{ecosystem: Go, name: name, short: goShortNames(name), direct: build.direct[name], open: open})
		if build.direct[name] {
			listings = append(listings, build.listSubpackages(name)...)
		}
	}
	return listings, nil
}

func readGoBuild(work goWorkspace) (*goBuild, error) {
	gopath, _, _ := strings.Cut(cmp.Or(goEnv("GOPATH"), homeFolder("GOPATH", "go")), string(os.PathListSeparator))
	build := &goBuild{
		dir: work.dir, versions: map[string]string{}, direct: map[string]bool{},
		cache: cmp.Or(goEnv("GOMODCACHE"), filepath.Join(gopath, "pkg", "mod")),
	}
	for _, member := range work.members {
		if err := build.addModule(member); err != nil {
			return nil, err
		}
	}
	if work.file != nil {
		build.addRules(work.dir, work.file.Replace, work.file.Go, work.file.Toolchain)
	}
	return build, nil
}

// goWorkspace is the modules that are built together. A lone module has no file.
type goWorkspace struct {
	dir     string
	members []string
	file    *modfile.WorkFile
}

// workspaceOf returns the go.work that is in dir or that uses it, or else dir's module alone.
func workspaceOf(dir string) goWorkspace {
	alone := goWorkspace{dir: dir, members: []string{dir}}
	name := goWorkFile(dir)
	file, err := modfile.ParseWork(name, readManifest(name), nil)
	if err != nil || len(file.Use) == 0 {
		return alone
	}
	work := goWorkspace{dir: filepath.Dir(name), file: file}
	for _, use := range file.Use {
		work.members = append(work.members, absolute(work.dir, use.Path))
	}
	if work.dir != dir && !slices.Contains(work.members, dir) {
		return alone
	}
	return work
}

func goWorkFile(dir string) string {
	setting := goEnv("GOWORK")
	if filepath.IsAbs(setting) {
		return setting
	}
	for _, folder := range foldersAbove(dir) {
		if name := filepath.Join(folder, "go.work"); setting != "off" && safefile.Exists(name) {
			return name
		}
	}
	return ""
}

func absolute(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

func (b *goBuild) addModule(dir string) error {
	name := filepath.Join(dir, "go.mod")
	file, err := modfile.Parse(name, readManifest(name), nil)
	if err != nil {
		// The parser's own message quotes the file, which may be a link to any other.
		return fmt.Errorf("%s cannot be read; `go mod verify` says why", name)
	}
	for _, r := range file.Require {
		if semver.Compare(r.Mod.Version, b.versions[r.Mod.Path]) > 0 {
			b.versions[r.Mod.Path] = r.Mod.Version
		}
		b.direct[r.Mod.Path] = b.direct[r.Mod.Path] || !r.Indirect
	}
	b.addRules(dir, file.Replace, file.Go, file.Toolchain)
	return nil
}

func (b *goBuild) addRules(dir string, replaces []*modfile.Replace, language *modfile.Go, toolchain *modfile.Toolchain) {
	// A replacement of one version is stronger than one of all.
	slices.SortStableFunc(replaces, func(a, b *modfile.Replace) int { return len(a.Old.Version) - len(b.Old.Version) })
	for _, r := range replaces {
		if r.New.Version == "" {
			r.New.Path = absolute(dir, r.New.Path)
		}
		b.replaces = append(b.replaces, r)
	}
	if language != nil && version.Compare("go"+language.Version, b.toolchain) > 0 {
		b.toolchain = "go" + language.Version
	}
	if toolchain != nil && version.Compare(toolchain.Name, b.toolchain) > 0 {
		b.toolchain = toolchain.Name
	}
}

// goEnv reads a setting as the go command does.
func goEnv(name string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	configDir, _ := os.UserConfigDir()
	for line := range strings.Lines(string(readManifest(cmp.Or(os.Getenv("GOENV"), filepath.Join(configDir, "go", "env"))))) {
		if value, ok := strings.CutPrefix(line, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func (b *goBuild) open(name string) (Package, error) {
	pkg := Package{Ecosystem: Go, Name: name, Version: b.versions[name]}
	source := module.Version{Path: name, Version: pkg.Version}
	for _, r := range b.replaces {
		if r.Old.Path == name && (r.Old.Version == "" || r.Old.Version == b.versions[name]) {
			source = r.New
		}
	}
	switch {
	case source.Version == "":
		pkg.Version = "(replaced by a folder)"
	case source.Path != name:
		pkg.Version = source.Version + " (replaced by " + source.Path + ")"
	default:
		pkg.Version = source.Version
	}
	// What is vendored is what gets built.
	pkg.Dir = filepath.Join(b.dir, "vendor", name)
	if b.isVendored(name, source) && safefile.Exists(pkg.Dir) {
		// Vendored modules have no go.mod to tell where one ends and the next, such as its /v2, begins.
		for other := range b.versions {
			if strings.HasPrefix(other, name+"/") {
				pkg.Foreign = append(pkg.Foreign, filepath.Join(b.dir, "vendor", other))
			}
		}
		return pkg, nil
	}
	pkg.Dir = b.cached(source)
	if source.Version == "" && safefile.Exists(filepath.Join(source.Path, "go.mod")) {
		pkg.Dir = source.Path
	}
	if !safefile.Exists(pkg.Dir) {
		return Package{}, notDownloaded(name+" "+pkg.Version, "go mod download")
	}
	return pkg, nil
}

// isVendored is false for a vendor folder that holds another version, or another replacement.
func (b *goBuild) isVendored(name string, source module.Version) bool {
	required := module.Version{Path: name, Version: b.versions[name]}
	for line := range strings.Lines(string(readManifest(b.dir, "vendor", "modules.txt"))) {
		entry, replacement, isReplaced := strings.Cut(strings.TrimSpace(line), " => ")
		switch {
		case entry != "# "+name+" "+required.Version:
		case !isReplaced:
			return source == required
		case source.Version == "":
			return absolute(b.dir, replacement) == source.Path
		default:
			return replacement == source.Path+" "+source.Version
		}
	}
	return false
}

// cached returns a module's folder in the module cache, or nothing for an impossible name.
func (b *goBuild) cached(m module.Version) string {
	escapedPath, pathErr := module.EscapePath(m.Path)
	escapedVersion, versionErr := module.EscapeVersion(m.Version)
	if pathErr != nil || versionErr != nil {
		return ""
	}
	return filepath.Join(b.cache, escapedPath+"@"+escapedVersion)
}

// goShortNames returns go-toml, pelletier/go-toml, toml and so on for github.com/pelletier/go-toml/v2.
func goShortNames(name string) []string {
	unversioned, _, _ := module.SplitPathVersion(name)
	base := path.Base(unversioned)
	_, withoutHost, _ := strings.Cut(unversioned, "/")
	bare := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(base, "go-"), "-go"), ".go")
	return []string{unversioned, withoutHost, base, bare, name[max(len(unversioned)-len(base), 0):]}
}

// listSubpackages lets errgroup stand for golang.org/x/sync/errgroup.
func (b *goBuild) listSubpackages(name string) []listing {
	pkg, err := b.open(name)
	if err != nil {
		return nil
	}
	var listings []listing
	entries, _ := os.ReadDir(pkg.Dir)
	for _, entry := range entries {
		isForeign := slices.Contains(pkg.Foreign, filepath.Join(pkg.Dir, entry.Name()))
		if !entry.IsDir() || !isPublicGoFolder(entry.Name()) || isForeign {
			continue
		}
		if !slices.ContainsFunc(namesIn(filepath.Join(pkg.Dir, entry.Name())), isGoFile) {
			continue
		}
		sub := pkg
		sub.Name, sub.Parts = name+"/"+entry.Name(), []string{entry.Name()}
		listings = append(listings, listing{ecosystem: Go, name: sub.Name, short: sub.Parts, open: func() (Package, error) { return sub, nil }})
	}
	return listings
}

func isGoFile(name string) bool { return strings.HasSuffix(name, ".go") }

func isPublicGoFolder(name string) bool {
	return !slices.Contains([]string{"internal", "testdata", "vendor", "cmd"}, name) && !strings.ContainsAny(name[:1], "._")
}
