package pkgdocs

import (
	"context"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/devinify/devinify/internal/base/plain"
)

// entry is what gets ranked: a section of prose, a declaration, or some lines of source.
type entry struct {
	file     *file
	line     int // from 1
	title    string
	markdown string // starts with the title as a heading
	weight   float64
	name     string // a declaration's own, without what it is a member of
	section  string // for prose, its text in the file from line on
	identity string // the same for entries that say the same
}

// declaration is a name that a file of code defines.
type declaration struct {
	line      int    // of the signature, from 0
	name      string // with what it is a member of, as in Server.Shutdown
	signature string // empty for a module's own docs
	doc       string
	isPublic  bool
}

func (f *file) declarations(lines []string) []declaration {
	if f.language == python {
		return parsePython(lines)
	}
	return parseBraces(lines, f.language)
}

// A signature alone names a thing, but explains nothing.
const undocumentedWeight = 0.75

// docEntries returns the prose and the public API of a package, each thing once.
func docEntries(ctx context.Context, files []file, withHistory bool) []entry {
	all := readAll(ctx, files, func(f *file) []entry {
		if f.isSourceOnly || f.isHistory && !withHistory {
			return nil
		}
		text := f.read()
		if f.isFront() {
			f.mentions = identifiersIn(text)
		}
		if f.language == prose {
			return f.sections(text, 0, path.Base(f.name))
		}
		var entries []entry
		for _, d := range f.declarations(strings.Split(text, "\n")) {
			if d.signature == "" {
				entries = append(entries, f.sections(d.doc, d.line, path.Base(f.name))...)
			} else if d.isPublic {
				entries = append(entries, f.entryFor(d))
			}
		}
		return entries
	})
	weighByProminence(all, files)
	return all
}

const maxSignatureChars = 900

func (f *file) entryFor(d declaration) entry {
	e := entry{file: f, line: d.line + 1, title: d.name, name: d.name[strings.LastIndexByte(d.name, '.')+1:], weight: 1}
	doc := f.tidy(d.doc)
	e.markdown = "# " + d.name + "\n\n```\n" + plain.Shorten(d.signature, maxSignatureChars) + "\n```\n\n" + doc
	// Overloads, aliases, bundles and copies for other platforms repeat one comment.
	const distinctiveBytes = 200
	e.identity = doc
	if len(doc) < distinctiveBytes {
		e.identity = e.name + doc
	}
	if doc == "" {
		e.weight, e.identity = undocumentedWeight, e.markdown
	}
	return e
}

// readAll cuts files into entries on all cores. Of entries that say the same, the first is kept.
func readAll(ctx context.Context, files []file, cut func(*file) []entry) []entry {
	perFile := make([][]entry, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range files {
		group.Go(func() error {
			if ctx.Err() == nil {
				perFile[i] = cut(&files[i])
			}
			return nil
		})
	}
	_ = group.Wait() // none fails
	all := slices.Concat(perFile...)
	// encoding/json holds its next version behind an experiment, while encoding/json/v2 holds nothing else.
	if slices.ContainsFunc(all, func(e entry) bool { return !e.file.isUnbuilt }) {
		all = slices.DeleteFunc(all, func(e entry) bool { return e.file.isUnbuilt })
	}
	seen := make(map[string]bool, len(all))
	return slices.DeleteFunc(all, func(e entry) bool {
		isRepeat := seen[e.identity]
		seen[e.identity] = true
		return isRepeat
	})
}

// read returns nothing for a file that cannot be read.
func (f *file) read() string {
	text := f.pkg.Read(f.name)
	if f.language == golang {
		header, _, _ := strings.Cut(text, "\npackage ")
		f.isUnbuilt = plain.ContainsAny(header, "//go:build ignore", "//go:build goexperiment.")
	}
	return text
}
