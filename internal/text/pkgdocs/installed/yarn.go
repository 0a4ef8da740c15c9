package installed

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/safefile"
)

// pnpTable is what Yarn's Plug'n'Play has in place of node_modules: for the
// folder of each package, the folder of each of its dependencies by name.
type pnpTable map[string]map[string]string

// read adds the table of the project in dir, if it has one. The script that holds it is not run.
func (table pnpTable) read(dir string) error {
	for _, name := range []string{".pnp.data.json", ".pnp.cjs", ".pnp.js"} {
		_, data, found := strings.Cut(readText(dir, name), `"packageRegistryData":`)
		if !found {
			continue
		}
		// The script has the JSON in a string, with a backslash before each line end.
		data = strings.NewReplacer("\\\n", "", `\'`, "'").Replace(data)
		var packages []pair[string, []pair[string, struct {
			PackageLocation     string
			PackageDependencies []pair[string, any]
		}]]
		if err := json.NewDecoder(strings.NewReader(data)).Decode(&packages); err != nil {
			return fmt.Errorf("%s cannot be read. Run `yarn install`", filepath.Join(dir, name))
		}
		folders := map[string]string{} // by name and reference
		for _, p := range packages {
			for _, version := range p.value {
				folders[fmt.Sprint([]any{p.key, version.key})] = realFolder(dir, version.value.PackageLocation)
			}
		}
		for _, p := range packages {
			for _, version := range p.value {
				folder := realFolder(dir, version.value.PackageLocation)
				if table[folder] == nil {
					table[folder] = map[string]string{}
				}
				for _, dependency := range version.value.PackageDependencies {
					// An alias has a name and a reference in place of a reference.
					target := cmp.Or(folders[fmt.Sprint([]any{dependency.key, dependency.value})], folders[fmt.Sprint(dependency.value)])
					table[folder][dependency.key] = cmp.Or(target, table[folder][dependency.key])
				}
			}
		}
		break
	}
	return nil
}

// pair is a JSON array of two values.
type pair[K, V any] struct {
	key   K
	value V
}

func (p *pair[K, V]) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{&p.key, &p.value})
}

// realFolder resolves a location. A package with peer dependencies has an
// invented one, BASE/__virtual__/HASH/N/REST, which stands for REST from N folders above BASE.
func realFolder(dir, location string) string {
	base, virtual, _ := strings.Cut(strings.Replace(location, "/$$virtual/", "/__virtual__/", 1), "/__virtual__/")
	if parts := strings.SplitN(virtual, "/", 3); len(parts) == 3 {
		levels, _ := strconv.ParseUint(parts[1], 10, 8)
		location = base + strings.Repeat("/..", int(levels)) + "/" + parts[2]
	}
	return absolute(dir, location)
}

const maxArchiveBytes = 256 << 20

// openArchive returns the files of a folder that lies in one of Yarn's ZIP files, or else nil.
func openArchive(dir string) fs.FS {
	archive, inside, found := strings.Cut(filepath.ToSlash(dir), ".zip/")
	if !found {
		return nil
	}
	data, _ := safefile.ReadSmall(archive+".zip", maxArchiveBytes)
	all, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil
	}
	files, _ := fs.Sub(all, inside)
	return files
}
