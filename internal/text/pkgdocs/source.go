package pkgdocs

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

const (
	maxSourceBytes = 800
	maxLineBytes   = 400 // a longer line is generated
)

// sourceEntries returns a package's code in runs of lines, each under the name of the declaration that it is in.
func sourceEntries(ctx context.Context, files []file) []entry {
	return readAll(ctx, files, func(f *file) []entry {
		if f.language == prose || f.language == declarations {
			return nil
		}
		return f.runsOfCode(strings.Split(f.read(), "\n"))
	})
}

func (f *file) runsOfCode(lines []string) (entries []entry) {
	names := map[int]string{}
	for _, d := range f.declarations(lines) {
		for d.line > 0 && strings.IndexAny(strings.TrimSpace(lines[d.line-1]), "/*#@") == 0 { // its comment
			d.line--
		}
		names[d.line] = d.name
	}
	title := path.Base(f.name)
	for end := 0; end < len(lines); {
		first, text := end, ""
		title = cmp.Or(names[first], title)
		for ; end == first || end < len(lines) && names[end] == "" && len(text) <= maxSourceBytes; end++ {
			text += plain.Shorten(lines[end], maxLineBytes) + "\n"
		}
		markdown := "# " + title + "\n\n````\n" + strings.TrimRight(text, " \t\n") + "\n````"
		entries = append(entries, entry{file: f, line: first + 1, title: title, markdown: markdown, weight: 1, identity: text})
	}
	return entries
}
