package pkgdocs

import (
	"cmp"
	"io/fs"
	"path"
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
	name     string // in its package, with slashes
	label    string // its path as it is shown
	language language
	weight   float64
	size     int64

	// These are set when it is read.
	mentions  []string // the names in it, if it is a front file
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

// What is internal is seldom what a package's users call.
const internalWeight = 0.6

// listFiles returns a package's files, best first, and whether they are all within the limit.
func listFiles(pkg installed.Package) (files []file, isWhole bool) {
	for _, member := range append([]installed.Package{pkg}, pkg.Companions...) {
		w := walker{pkg: &member}
		w.walkParts()
		files = append(files, w.files...)
	}
	slices.SortStableFunc(files, func(a, b file) int {
		return cmp.Or(cmp.Compare(a.language, b.language), cmp.Compare(b.weight, a.weight), strings.Count(a.name, "/")-strings.Count(b.name, "/"))
	})
	var total int64
	for i, f := range files {
		label, _ := filepath.Rel(pkg.Dir, f.path())
		if strings.Contains(label, ".zip") { // nobody can open that path, so a name says more
			label = f.pkg.Name + "/" + f.name
		}
		files[i].label = plain.OneLine(filepath.ToSlash(cmp.Or(label, f.path())))
		total += f.size
		if total > maxPackageBytes {
			return files[:i], false
		}
	}
	return files, true
}

func (f *file) path() string { return filepath.Join(f.pkg.Dir, f.name) }

// walker lists one package's files. It follows no symlink below the package's own folder.
type walker struct {
	pkg   *installed.Package
	files []file
}

func (w *walker) walkParts() {
	if len(w.pkg.Parts) == 0 {
		w.walk(".", 0)
	}
	for _, part := range w.pkg.Parts {
		if info := w.stat(part); info != nil && info.IsDir() {
			w.walk(part, 0)
		} else if info != nil {
			w.add(part, fs.FileInfoToDirEntry(info), nil)
		}
	}
}

// stat returns nil for a path that is missing or leads through a link.
func (w *walker) stat(name string) fs.FileInfo {
	info, err := fs.Lstat(w.pkg.FS(), name)
	if err != nil || info.Mode()&fs.ModeSymlink != 0 || path.Dir(name) != "." && w.stat(path.Dir(name)) == nil {
		return nil
	}
	return info
}

func (w *walker) walk(dir string, depth int) {
	entries, _ := fs.ReadDir(w.pkg.FS(), dir)
	siblings := make(map[string]bool, len(entries))
	for _, entry := range entries {
		siblings[entry.Name()] = true
	}
	isOtherPackage := siblings["go.mod"] || siblings["Cargo.toml"] || siblings["pyvenv.cfg"] || slices.Contains(w.pkg.Foreign, dir)
	if depth > 0 && isOtherPackage {
		return
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name[0] == '.':
		case !entry.IsDir():
			w.add(path.Join(dir, name), entry, siblings)
		case !w.skipsFolder(name) && !w.isOtherVersion(name, depth, siblings):
			w.walk(path.Join(dir, name), depth+1)
		}
	}
}

func (w *walker) add(name string, entry fs.DirEntry, siblings map[string]bool) {
	base := entry.Name()
	f := file{pkg: w.pkg, name: name, language: languageOf(base), weight: 1}
	if plain.ContainsAny("/"+name, "/internal/", "/_internal/", "/cmd/", "/deprecated/", "/example/", "/examples/", "/locale/", "/locales/") {
		f.weight = internalWeight
	}
	if !entry.Type().IsRegular() || f.language == none || isAside(base) || isCopy(base, siblings) {
		return
	}
	info, err := entry.Info()
	if err != nil || info.Size() > maxFileBytes || f.language == javaScript && info.Size() > maxScriptBytes {
		return
	}
	f.size = info.Size()
	f.isSourceOnly = f.language == javaScript && siblings[strings.TrimSuffix(base, path.Ext(base))+".d.ts"]
	f.isHistory = f.language == prose && isHistory(base)
	if f.language == prose && strings.HasPrefix(w.pkg.Name, "@types/") { // its README only credits its authors
		return
	}
	w.files = append(w.files, f)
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
