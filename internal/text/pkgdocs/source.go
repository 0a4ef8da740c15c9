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

func (f *file) runsOfCode(lines []string) []entry {
	names := map[int]string{}
	searched := map[string]bool{} // the lines of docs, which have had their turn
	for _, d := range f.declarations(lines) {
		if d.signature != "" {
			names[d.line] = d.name
		}
		if d.signature == "" || d.isPublic {
			for line := range strings.Lines(d.doc) {
				searched[withoutCommentMarks(line)] = true
			}
		}
	}
	var entries []entry
	var run strings.Builder
	title, first := path.Base(f.name), 0
	endRun := func() {
		// A run that ends at the next doc comment has its opening mark.
		text := strings.TrimRight(strings.TrimSuffix(run.String(), "/**\n"), " \t\n")
		if code := strings.TrimSpace(text); strings.Contains(code, " ") {
			markdown := "# " + title + "\n\n````\n" + text + "\n````"
			entries = append(entries, entry{file: f, line: first + 1, title: title, markdown: markdown, weight: 1, identity: code})
		}
		run.Reset()
	}
	for i, line := range lines {
		words := withoutCommentMarks(line)
		isDoc := strings.Contains(words, " ") && searched[words]
		if isDoc || names[i] != "" || run.Len() > maxSourceBytes {
			endRun()
			title = cmp.Or(names[i], title)
		}
		if run.Len() == 0 {
			first = i
		}
		if !isDoc && (run.Len() > 0 || words != "") {
			run.WriteString(plain.Shorten(line, maxLineBytes) + "\n")
		}
	}
	endRun()
	return entries
}

func withoutCommentMarks(line string) string { return strings.Trim(line, " \t\n/*!#:\"") }
