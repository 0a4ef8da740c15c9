package pkgdocs

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/text/pkgdocs/installed"
)

// Outside Go, much that a file exports is only for the package's other files. A name
// that the package means for its users stands in its docs or at its entry point,
// and a typed package also declares it.
const (
	unmentionedWeight = 0.7
	undeclaredWeight  = 0.7
)

// isFront reports whether a file is one that a package's users see first.
func (f *file) isFront() bool {
	name := filepath.Base(f.path)
	isEntryPoint := slices.Contains([]string{"__init__.py", "__init__.pyi", "lib.rs", "mod.rs", "index.d.ts", "index.d.mts"}, name)
	return f.language == prose || isEntryPoint || f.path == f.pkg.TypesFile
}

func identifiersIn(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '.' || !isNameRune(r) })
}

// reexportsIn returns the paths that the "export * from" lines of a declaration file may mean.
func reexportsIn(path, text string) []string {
	var paths []string
	for _, module := range installed.Reexports(text) {
		target := filepath.Join(filepath.Dir(path), module)
		paths = append(paths, strings.TrimSuffix(target, filepath.Ext(target))+".d.ts", target+".d.ts", filepath.Join(target, "index.d.ts"))
	}
	return paths
}

// exportedFiles returns the paths of the declaration files that an npm package's entry point passes on whole.
func exportedFiles(files []file) map[string]bool {
	reexports := map[string][]string{}
	var queue []string
	for _, f := range files {
		reexports[f.path] = f.reexports
		if f.path == f.pkg.TypesFile || f.path == filepath.Join(f.pkg.Dir, "index.d.ts") {
			queue = append(queue, f.path)
		}
	}
	exported := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if !exported[queue[0]] {
			exported[queue[0]] = true
			queue = append(queue, reexports[queue[0]]...)
		}
	}
	return exported
}

// weighByProminence lowers the entries that are likely to be internal, and drops
// the comments of scripts that the type declarations repeat.
func weighByProminence(entries []entry, files []file) []entry {
	mentioned := map[string]bool{}
	for _, f := range files {
		for _, name := range f.mentions {
			mentioned[name] = true
		}
	}
	documented := map[string]bool{} // for each name that is declared in a .d.ts
	for _, e := range entries {
		if e.file.language == declarations && e.name != "" {
			documented[e.name] = documented[e.name] || e.hasDoc
		}
	}
	exported := exportedFiles(files)
	var kept []entry
	for _, e := range entries {
		if e.name != "" && e.file.language != golang && !exported[e.file.path] {
			if outermost, _, _ := strings.Cut(e.title, "."); !mentioned[outermost] {
				e.weight *= unmentionedWeight
			}
		}
		if e.name != "" && e.file.language == javaScript && len(documented) > 0 {
			hasDoc, isDeclared := documented[e.name]
			if hasDoc {
				continue
			}
			if !isDeclared {
				e.weight *= undeclaredWeight
			}
		}
		kept = append(kept, e)
	}
	return kept
}
