package pkgdocs

import (
	"path"
	"slices"
	"strings"
)

// Outside Go, much that a file exports is only for the package's other files. A name that the
// package means for its users stands in its docs or at its entry point, and a typed package also declares it.
const (
	unmentionedWeight = 0.6
	scriptWeight      = 0.5
)

// isFront reports whether a file is one that a package's users see first.
func (f *file) isFront() bool {
	isEntryPoint := slices.Contains([]string{"__init__.py", "__init__.pyi", "lib.rs", "mod.rs", "index.d.ts", "index.d.mts"}, path.Base(f.name))
	return f.language == prose || isEntryPoint || f.name == f.pkg.TypesFile
}

func identifiersIn(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '.' || !isNameRune(r) })
}

// weighByProminence lowers the declarations that are likely to be internal.
func weighByProminence(entries []entry, files []file) {
	mentioned, isTyped := map[string]bool{}, false
	for _, f := range files {
		isTyped = isTyped || f.language == declarations
		for _, name := range f.mentions {
			mentioned[name] = true
		}
	}
	for i, e := range entries {
		if outermost, _, _ := strings.Cut(e.title, "."); e.name != "" && e.file.language != golang && !mentioned[outermost] {
			entries[i].weight *= unmentionedWeight
		}
		if isTyped && e.file.language == javaScript {
			entries[i].weight *= scriptWeight
		}
	}
}
