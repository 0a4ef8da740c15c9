package installed

import (
	"cmp"
	"go/version"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/mod/module"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
)

// listStandard lists the standard library in root. If the toolchain that would build the module is missing, none of it opens.
func listStandard(root, missing string) []listing {
	release := goRelease(root)
	if release == "" {
		return nil
	}
	var listings []listing
	var walk func(parent string)
	walk = func(parent string) {
		entries, _ := os.ReadDir(filepath.Join(root, "src", parent))
		for _, entry := range entries {
			if !entry.IsDir() || !isPublicGoFolder(entry.Name()) {
				continue
			}
			name := path.Join(parent, entry.Name())
			pkg := Package{Ecosystem: Go, Name: name, Version: release, Dir: filepath.Join(root, "src", name)}
			pkg.Foreign = []string{"v2"}
			open := func() (Package, error) {
				if missing != "" {
					return Package{}, notDownloaded(missing, "go version")
				}
				return pkg, nil
			}
			listings = append(listings, listing{ecosystem: Go, name: name, short: []string{entry.Name()}, standard: true, open: open})
			walk(name)
		}
	}
	walk("")
	return listings
}

// goRoot returns the toolchain that would build the module, or else the local one and the release that is missing.
func (b *goBuild) goRoot() (root, missing string) {
	root = goEnv("GOROOT")
	if program, err := exec.LookPath("go"); err == nil && root == "" {
		program, _ = filepath.EvalSymlinks(program)
		root = filepath.Dir(filepath.Dir(program))
	}
	// The go command switches to another toolchain, which it keeps in the module cache.
	setting := cmp.Or(goEnv("GOTOOLCHAIN"), "auto")
	release, _, _ := strings.Cut(setting, "+")
	if !version.IsValid(release) {
		release = goRelease(root)
	}
	if strings.HasSuffix(setting, "auto") && version.Compare(b.toolchain, release) > 0 {
		release = b.toolchain
	}
	if release == goRelease(root) {
		return root, ""
	}
	for _, name := range []string{release, release + ".0"} {
		other := b.cached(module.Version{Path: "golang.org/toolchain", Version: "v0.0.1-" + name + "." + runtime.GOOS + "-" + runtime.GOARCH})
		if safefile.Exists(other) {
			return other, ""
		}
	}
	return root, release
}

func goRelease(root string) string {
	if release := plain.FirstLine(readText(root, "VERSION")); version.IsValid(release) {
		return release
	}
	return ""
}
