package installed

import (
	"cmp"
	"fmt"
	"go/version"
	"io/fs"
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

// goLister holds the builds and the standard libraries that it has listed, so that each is listed where it is first met.
type goLister map[string]bool

func (g goLister) list(dir string, names []string) ([]listing, error) {
	if !slices.Contains(names, "go.mod") && !slices.Contains(names, "go.work") {
		return nil, nil
	}
	build, err := readGoBuild(dir)
	if err != nil || g[build.dir] {
		return nil, err
	}
	g[build.dir] = true
	var listings []listing
	if root, missing := build.goRoot(); !g[root+missing] {
		g[root+missing] = true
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

// readGoBuild reads the go.work that is in dir or that uses it, or else dir's module alone.
func readGoBuild(dir string) (*goBuild, error) {
	gopath, _, _ := strings.Cut(cmp.Or(goEnv("GOPATH"), expandHome("~/go")), string(os.PathListSeparator))
	b := &goBuild{
		dir: dir, versions: map[string]string{}, direct: map[string]bool{},
		cache: cmp.Or(goEnv("GOMODCACHE"), filepath.Join(gopath, "pkg", "mod")),
	}
	top, name := filepath.Split(goWorkFile(dir))
	top = filepath.Clean(top)
	work, err := modfile.ParseWork(name, []byte(readText(top, name)), nil)
	isMember := func(use *modfile.Use) bool { return top == dir || absolute(top, use.Path) == dir }
	if err != nil || !slices.ContainsFunc(work.Use, isMember) {
		return b, b.addModule(dir)
	}
	for _, use := range work.Use {
		if err := b.addModule(absolute(top, use.Path)); err != nil {
			return nil, err
		}
	}
	b.dir = top
	b.addRules(top, work.Replace, work.Go, work.Toolchain)
	return b, nil
}

func goWorkFile(dir string) string {
	setting := goEnv("GOWORK")
	for _, folder := range foldersAbove(dir) {
		if name := filepath.Join(folder, "go.work"); (setting == "" || setting == "auto") && safefile.Exists(name) {
			return name
		}
	}
	return setting
}

func (b *goBuild) addModule(dir string) error {
	name := filepath.Join(dir, "go.mod")
	file, err := modfile.Parse(name, []byte(readText(dir, "go.mod")), nil)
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
	settings := readText(filepath.Split(cmp.Or(os.Getenv("GOENV"), filepath.Join(configDir, "go", "env"))))
	for line := range strings.Lines(settings) {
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
	// vendor/modules.txt has this line, unless the folder holds another version.
	vendored := "# " + name + " " + pkg.Version
	if source.Path != name || source.Version != pkg.Version {
		vendored += " => " + source.Path + " " + source.Version
	}
	pkg.Dir, pkg.Version = b.cached(source), source.Version
	if source.Path != name {
		pkg.Version += " (replaced by " + source.Path + ")"
	}
	vendorDir := filepath.Join(b.dir, "vendor", name)
	switch {
	case source.Version == "" && safefile.Exists(filepath.Join(source.Path, "go.mod")):
		pkg.Dir, pkg.Version = source.Path, "(replaced by a folder)"
	case strings.Contains(readText(b.dir, "vendor/modules.txt"), vendored+"\n") && safefile.Exists(vendorDir):
		pkg.Dir = vendorDir
		// Vendored modules have no go.mod to tell where one ends and the next, such as its /v2, begins.
		for other := range b.versions {
			if below, ok := strings.CutPrefix(other, name+"/"); ok {
				pkg.Foreign = append(pkg.Foreign, below)
			}
		}
	}
	if !safefile.Exists(pkg.Dir) {
		return Package{}, notDownloaded(name+" "+pkg.Version, "go mod download")
	}
	return pkg, nil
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
	for _, folder := range namesIn(pkg.Dir) {
		sources, _ := fs.Glob(pkg.FS(), folder+"/*.go")
		if len(sources) == 0 || !isPublicGoFolder(folder) || slices.Contains(pkg.Foreign, folder) {
			continue
		}
		sub := pkg
		sub.Name, sub.Parts = name+"/"+folder, []string{folder}
		listings = append(listings, listing{ecosystem: Go, name: sub.Name, short: sub.Parts, open: func() (Package, error) { return sub, nil }})
	}
	return listings
}

func isPublicGoFolder(name string) bool {
	return !slices.Contains([]string{"internal", "testdata", "vendor", "cmd"}, name) && !strings.ContainsAny(name[:1], "._")
}
