package installed

import (
	"encoding/json"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
)

func listEnvironment(env string) []listing {
	if env == "" {
		return nil
	}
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
			_, rest, _ := strings.Cut(readText(site, info+"/PKG-INFO"), "\nVersion: ")
			pkg.Version = plain.FirstLine(rest)
		}
		if source := editableSource(filepath.Join(site, info)); source != "" {
			pkg.Dir = source
			return pkg, nil
		}
		// The metadata ends in the README.
		pkg.Parts = slices.Concat(modules, []string{info + "/METADATA", info + "/PKG-INFO"})
		return pkg, nil
	}
	return l
}

// modulesOf returns the outermost packages and the lone modules that a distribution installed.
// A namespace such as google/ is shared, so only the packages inside it count.
func modulesOf(info string) []string {
	var files []string
	packages := map[string]bool{}
	for line := range strings.Lines(readText(info, "RECORD")) {
		file, _, _ := strings.Cut(line, ",")
		if extension := path.Ext(file); (extension == ".py" || extension == ".pyi") && filepath.IsLocal(file) {
			files = append(files, file)
			packages[path.Dir(file)] = packages[path.Dir(file)] || strings.HasPrefix(path.Base(file), "__init__.")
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
		for name := range strings.FieldsSeq(readText(info, "top_level.txt")) {
			modules = append(modules, name, name+".py")
		}
	}
	slices.Sort(modules)
	return slices.Compact(modules)
}

// editableSource returns the folder of a distribution that was installed with pip install -e.
func editableSource(info string) string {
	var origin struct {
		URL     string
		DirInfo struct{ Editable bool } `json:"dir_info"`
	}
	if err := json.Unmarshal([]byte(readText(info, "direct_url.json")), &origin); err != nil || !origin.DirInfo.Editable {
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
