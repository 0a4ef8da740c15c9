package installed

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/devinify/devinify/internal/base/safefile"
)

// crate is a [[package]] of Cargo.lock. The workspace's own have no source.
type crate struct {
	Name, Version, Source string
	Dependencies          []string // each a name, with its version if the name alone is ambiguous
}

func (c crate) dependsOn(other crate) bool {
	return slices.ContainsFunc(c.Dependencies, func(dependency string) bool {
		return dependency == other.Name || strings.HasPrefix(dependency+" ", other.Name+" "+other.Version+" ")
	})
}

// listCargo lists all of a folder's Cargo.lock or, for a workspace's member, what that member asks for.
func listCargo(dir string, names []string) ([]listing, error) {
	if slices.Contains(names, "Cargo.lock") {
		return listCrates(dir, "")
	}
	member, _ := readCargoManifest(dir)
	if member == "" {
		return nil, nil
	}
	for _, folder := range foldersAbove(dir) {
		if safefile.Exists(filepath.Join(folder, "Cargo.lock")) {
			return listCrates(folder, member)
		}
	}
	return nil, nil
}

func listCrates(dir, member string) ([]listing, error) {
	var lock struct{ Package []crate }
	if err := toml.Unmarshal([]byte(readText(dir, "Cargo.lock")), &lock); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", filepath.Join(dir, "Cargo.lock"), err)
	}
	own := slices.DeleteFunc(slices.Clone(lock.Package), func(c crate) bool { return c.Source != "" || member != "" && c.Name != member })
	var listings []listing
	for _, c := range lock.Package {
		direct := slices.ContainsFunc(own, func(user crate) bool { return user.dependsOn(c) })
		if c.Source == "" || member != "" && !direct {
			continue
		}
		open := func() (Package, error) { return c.openWithParts(dir, lock.Package) }
		listings = append(listings, listing{ecosystem: Cargo, name: c.Name, direct: direct, open: open})
	}
	return listings, nil
}

// readCargoManifest returns the crate in a folder. It has no version if that is the workspace's.
func readCargoManifest(dir string) (name, version string) {
	var manifest struct {
		Package struct {
			Name    string
			Version any // a string or a table
		}
	}
	_ = toml.Unmarshal([]byte(readText(dir, "Cargo.toml")), &manifest) // a broken one names no crate
	version, _ = manifest.Package.Version.(string)
	return manifest.Package.Name, version
}

// openWithParts adds the dependencies that are named as parts of a crate, as clap_builder is of clap.
func (c crate) openWithParts(dir string, all []crate) (Package, error) {
	pkg, err := c.open(dir)
	if err != nil {
		return Package{}, err
	}
	for _, other := range all {
		if !c.dependsOn(other) || !strings.HasPrefix(fold(other.Name), fold(c.Name)+"-") {
			continue
		}
		if part, err := other.open(dir); err == nil {
			pkg.Companions = append(pkg.Companions, part)
		}
	}
	return pkg, nil
}

func (c crate) open(dir string) (Package, error) {
	for _, folder := range c.folders(dir) {
		name, version := readCargoManifest(folder)
		if name == c.Name && (version == c.Version || version == "") {
			return Package{Ecosystem: Cargo, Name: c.Name, Version: c.Version, Dir: folder}, nil
		}
	}
	return Package{}, notDownloaded(c.Name+" "+c.Version, "cargo fetch")
}

// folders returns where Cargo may have put a crate of the project in dir.
func (c crate) folders(dir string) []string {
	home, versioned := cmp.Or(os.Getenv("CARGO_HOME"), expandHome("~/.cargo")), c.Name+"-"+c.Version
	folders := []string{filepath.Join(dir, "vendor", versioned), filepath.Join(dir, "vendor", c.Name)}
	const shortHash = 7
	_, commit, isGit := strings.Cut(c.Source, "#")
	if !isGit || len(commit) < shortHash {
		return append(folders, subfolders(filepath.Join(home, "registry", "src"), versioned)...)
	}
	for _, checkout := range subfolders(filepath.Join(home, "git", "checkouts"), commit[:shortHash]) {
		folders = append(folders, checkout, filepath.Join(checkout, c.Name))
		folders = append(folders, subfolders(checkout, c.Name)...)
	}
	return folders
}
