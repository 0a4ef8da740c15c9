package pkgdocs

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/passage"
	"github.com/devinify/devinify/internal/text/pkgdocs/installed"
)

// file is one of a package's files that may hold an answer.
type file struct {
	pkg      *installed.Package
	path     string
	label    string // the path as it is shown
	language language
	weight   float64
	size     int64

	// These are set when it is read.
	mentions  []string // the names in it, if it is a front file
	reexports []string // the declaration files whose names it passes on
	isUnbuilt bool     // an ordinary Go build leaves it out

	isSourceOnly bool // another file declares its API
	isHistory    bool // it tells of other versions
}

type language int

// These are in the order in which they are trusted, where two files say the same.
const (
	none language = iota
	prose
	declarations // TypeScript's .d.ts
	javaScript   // and TypeScript
	golang
	python
	rust
)

func languageOf(name string) language {
	extension := filepath.Ext(name)
	switch strings.ToLower(extension) {
	case ".md", ".mdx", ".markdown", ".rst":
		return prose
	case ".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs", ".jsx":
		if strings.HasSuffix(name, ".d"+extension) {
			return declarations
		}
		return javaScript
	case ".go":
		return golang
	case ".py", ".pyi":
		return python
	case ".rs":
		return rust
	}
	if slices.Contains([]string{"README", "README.txt", "METADATA", "PKG-INFO"}, name) {
		return prose
	}
	return none
}

const (
	maxPackageBytes = 48 << 20
	maxFileBytes    = 8 << 20
	maxScriptBytes  = 1 << 20 // a larger one is a bundle
)

// What lies deeper is less often what a package's users call, and what is internal never is.
const (
	depthWeight     = 0.95
	goDepthWeight   = 0.85 // a folder is another package
	companionWeight = 0.95
	internalWeight  = 0.6
)

// listFiles returns a package's files, best first, and whether they are all within the limit.
func listFiles(pkg installed.Package) (files []file, isWhole bool) {
	files = walkPackage(&pkg, 1)
	for _, companion := range pkg.Companions {
		files = append(files, walkPackage(&companion, companionWeight)...)
	}
	slices.SortStableFunc(files, func(a, b file) int {
		return cmp.Or(cmp.Compare(a.language, b.language), cmp.Compare(b.weight, a.weight))
	})
	var total int64
	for i := range files {
		files[i].label = fileLabel(pkg, files[i].path)
		total += files[i].size
		if total > maxPackageBytes {
			return files[:i], false
		}
	}
	return files, true
}

func fileLabel(pkg installed.Package, path string) string {
	if relative, err := filepath.Rel(pkg.Dir, path); err == nil {
		path = relative
	}
	return plain.OneLine(filepath.ToSlash(path))
}

// walker lists one package's files. It follows no symlink below the package's own folder.
type walker struct {
	pkg   *installed.Package
	files []file
}

func walkPackage(pkg *installed.Package, weight float64) []file {
	w := walker{pkg: pkg}
	if len(pkg.Parts) == 0 {
		w.walk(pkg.Dir, 0, weight)
	}
	for _, part := range pkg.Parts {
		path := filepath.Join(pkg.Dir, part)
		switch info, err := os.Lstat(path); {
		case err != nil:
		case info.IsDir():
			w.walk(path, 0, weight)
		case info.Mode().IsRegular():
			w.add(path, weight, nil)
		}
	}
	return w.files
}

func (w *walker) walk(dir string, depth int, weight float64) {
	entries, _ := os.ReadDir(dir)
	siblings := make(map[string]bool, len(entries))
	for _, entry := range entries {
		siblings[entry.Name()] = true
	}
	if depth > 0 && (isOtherPackage(siblings) || slices.Contains(w.pkg.Foreign, dir)) {
		return
	}
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case name[0] == '.':
		case entry.IsDir() && !w.skipsFolder(name) && !w.isOtherVersion(name, depth, siblings):
			w.walk(filepath.Join(dir, name), depth+1, weight*w.folderWeight(name))
		case entry.Type().IsRegular():
			w.add(filepath.Join(dir, name), weight, siblings)
		}
	}
}

func isOtherPackage(names map[string]bool) bool {
	return names["go.mod"] || names["Cargo.toml"] || names["pyvenv.cfg"]
}

func (w *walker) skipsFolder(name string) bool {
	switch name {
	case "node_modules", "vendor", "_vendor", "target", "testdata", "tests", "_tests", "__tests__", "__pycache__", "benches", "benchmarks":
		return true
	case "test":
		return w.pkg.Ecosystem != installed.Python // as django.test, it is an API
	}
	// @types keeps copies for older compilers in folders such as ts5.6.
	return strings.HasPrefix(name, "ts") && strings.Contains(name, ".")
}

// isOtherVersion reports whether a folder is another major version, carried for those who import
// it by name: zod 3 has v4 beside its v3, and pydantic 2 has v1. Elsewhere, v1 is a service's API.
func (w *walker) isOtherVersion(name string, depth int, siblings map[string]bool) bool {
	own, _, _ := strings.Cut(w.pkg.Version, ".")
	number, _, _ := strings.Cut(strings.TrimPrefix(name, "v"), "-")
	other, err := strconv.Atoi(number)
	if err != nil || name[0] != 'v' || number == own {
		return false
	}
	return siblings["v"+own] || depth == 0 && strconv.Itoa(other+1) == own
}

func (w *walker) folderWeight(name string) float64 {
	switch {
	case slices.Contains([]string{"internal", "_internal", "_lib", "cmd", "deprecated", "experimental"}, name),
		slices.Contains([]string{"example", "examples", "scripts", "locale", "locales"}, name):
		return internalWeight
	case slices.Contains([]string{"src", "lib", "dist", "docs", "doc", "types", "typings"}, name):
		return 1
	case w.pkg.Ecosystem == installed.Go:
		return goDepthWeight
	}
	return depthWeight
}

func (w *walker) add(path string, weight float64, siblings map[string]bool) {
	name := filepath.Base(path)
	f := file{pkg: w.pkg, path: path, language: languageOf(name), weight: weight}
	if f.language == none || isAside(name) || isCopy(name, siblings) {
		return
	}
	info, err := os.Stat(path)
	if err != nil || info.Size() > maxFileBytes {
		return
	}
	if f.language == javaScript && info.Size() > maxScriptBytes {
		return
	}
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	f.size = info.Size()
	f.isSourceOnly = f.language == javaScript && siblings[stem+".d.ts"]
	f.isHistory = f.language == prose && isHistory(name)
	w.files = append(w.files, f)
}

// isHistory reports whether a document is about other versions. "Migrations" are a database's.
func isHistory(name string) bool {
	lower := strings.ReplaceAll(strings.ToLower(name), "migrations", "")
	return passage.IsReleaseNotes(name) || plain.ContainsAny(lower, "migrat", "upgrad")
}

// isAside reports whether a file is a test, a bundle, or about the project and not its use.
func isAside(name string) bool {
	lower := strings.ToLower(name)
	if languageOf(name) == prose {
		return plain.ContainsAny(lower, "license", "licence", "conduct", "contribut", "maintainers", "hacking", "governance", "charter", "agents.md", "claude.md")
	}
	if lower == "conftest.py" || strings.HasPrefix(lower, "test_") && strings.HasSuffix(lower, ".py") {
		return true
	}
	isExample := strings.HasPrefix(lower, "example")
	return plain.ContainsAny(lower, "_test.go", ".test.", ".spec.", ".min.", ".umd.") && !isExample
}

// isCopy reports whether a script only repeats one beside it, for another module system.
func isCopy(name string, siblings map[string]bool) bool {
	extension := filepath.Ext(name)
	original := map[string]string{".cts": ".ts", ".mts": ".ts", ".cjs": ".js", ".mjs": ".js"}[extension]
	return original != "" && siblings[strings.TrimSuffix(name, extension)+original]
}
