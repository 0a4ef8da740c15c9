package installed

import (
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/safefile"
)

// listPython lists the packages of the virtual environment in a folder. Of several, the active one and the usual names come first.
func listPython(dir string, names []string) ([]listing, error) {
	if env := os.Getenv("VIRTUAL_ENV"); env != "" && filepath.Dir(filepath.Clean(env)) == dir {
		return listEnvironment(env), nil
	}
	for _, name := range append([]string{".venv", "venv"}, names...) {
		env := filepath.Join(dir, name)
		if strings.Contains(name, "env") && safefile.Exists(filepath.Join(env, "pyvenv.cfg")) {
			return listEnvironment(env), nil
		}
	}
	return nil, nil
}

// listActivePython lists the environment that the shell has activated, as for Poetry and conda, which keep theirs elsewhere.
func listActivePython() []listing {
	if env := cmp.Or(os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")); env != "" {
		return listEnvironment(env)
	}
	return nil
}

func listEnvironment(env string) []listing {
	var listings []listing
	for _, site := range append(subfolders(filepath.Join(env, "lib"), "site-packages"), filepath.Join(env, "Lib", "site-packages")) {
		for _, info := range namesIn(site) {
			if extension := filepath.Ext(info); extension == ".dist-info" || extension == ".egg-info" {
				listings = append(listings, listDistribution(site, info))
			}
		}
	}
	return listings
}

// listDistribution reads a folder such as PyYAML-6.0.dist-info. Its short names are those that it is imported by.
func listDistribution(site, info string) listing {
	name, version, _ := strings.Cut(strings.TrimSuffix(info, filepath.Ext(info)), "-")
	version, _, _ = strings.Cut(version, "-")
	modules := modulesOf(filepath.Join(site, info))
	l := listing{ecosystem: Python, name: name, direct: true}
	for _, module := range modules {
		l.short = append(l.short, strings.TrimSuffix(module, ".py"))
	}
	l.open = func() (Package, error) {
		pkg := Package{Ecosystem: Python, Name: name, Version: version, Dir: site}
		if version == "" {
			_, rest, _ := strings.Cut(string(readManifest(site, info, "PKG-INFO")), "\nVersion: ")
			line, _, _ := strings.Cut(rest, "\n")
			pkg.Version = strings.TrimSpace(line)
		}
		if source := editableSource(filepath.Join(site, info)); source != "" {
			pkg.Dir = source
			return pkg, nil
		}
		// The metadata ends in the README.
		pkg.Parts = slices.Concat(modules, []string{filepath.Join(info, "METADATA"), filepath.Join(info, "PKG-INFO")})
		return pkg, nil
	}
	return l
}

// modulesOf returns the outermost packages and the lone modules that a distribution installed.
// A namespace such as google/ is shared, so only the packages inside it count.
func modulesOf(info string) []string {
	var files []string
	for line := range strings.Lines(string(readManifest(info, "RECORD"))) {
		file, _, _ := strings.Cut(line, ",")
		if isPythonFile(file) && filepath.IsLocal(file) {
			files = append(files, file)
		}
	}
	packages := map[string]bool{}
	for _, file := range files {
		if strings.HasPrefix(path.Base(file), "__init__.") {
			packages[path.Dir(file)] = true
		}
	}
	var modules []string
	for _, file := range files {
		module := file
		for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
			if packages[folder] {
				module = folder
			}
		}
		modules = append(modules, module)
	}
	if len(files) == 0 {
		for name := range strings.FieldsSeq(string(readManifest(info, "top_level.txt"))) {
			if filepath.IsLocal(name) {
				modules = append(modules, name, name+".py")
			}
		}
	}
	slices.Sort(modules)
	return slices.Compact(modules)
}

func isPythonFile(name string) bool {
	return strings.HasSuffix(name, ".py") || strings.HasSuffix(name, ".pyi")
}

// editableSource returns the folder of a distribution that was installed with pip install -e.
func editableSource(info string) string {
	var origin struct {
		URL     string
		DirInfo struct{ Editable bool } `json:"dir_info"`
	}
	if err := json.Unmarshal(readManifest(info, "direct_url.json"), &origin); err != nil || !origin.DirInfo.Editable {
		return ""
	}
	source, err := url.Parse(origin.URL)
	if err != nil {
		return ""
	}
	// On Windows, the path starts with a slash before its drive.
	for _, dir := range []string{source.Path, strings.TrimPrefix(source.Path, "/")} {
		isProject := safefile.Exists(filepath.Join(dir, "pyproject.toml")) || safefile.Exists(filepath.Join(dir, "setup.py"))
		if filepath.IsAbs(dir) && isProject {
			return filepath.Clean(dir)
		}
	}
	return ""
}
