package memory

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/safety/guard"
)

// facts works out what a situation does, and only as far as some lesson asks.
type facts struct {
	Situation
	output func() *haystack
	byRoot map[string]*fileNames
}

// fileNames are from a project's root, with slashes.
type fileNames struct{ written, all []string }

func newFacts(situation Situation) *facts {
	f := &facts{Situation: situation, byRoot: map[string]*fileNames{}}
	f.output = sync.OnceValue(func() *haystack { return newHaystack(searchable(f.Output)) })
	return f
}

func (f *facts) from(root string) *fileNames {
	if f.byRoot[root] == nil {
		written := f.relative(root, f.Effects.Writes)
		read := f.relative(root, f.Effects.Reads)
		f.byRoot[root] = &fileNames{written, slices.Concat(written, read)}
	}
	return f.byRoot[root]
}

// relative gives each of paths that is below root under its own name, and under the one that its links lead to.
func (f *facts) relative(root string, paths []string) []string {
	var names []string
	add := func(root, file string) {
		if name, err := filepath.Rel(root, file); err == nil && name != "." && safefile.Within(root, file) {
			names = append(names, filepath.ToSlash(name))
		}
	}
	realRoot := sync.OnceValue(func() string { return protect.Real(root) })
	for _, file := range paths {
		add(root, file)
		add(realRoot(), protect.Real(file))
	}
	return slices.Compact(names)
}

func (f *facts) touches(root string, globs []string) bool {
	return len(globs) > 0 && CoversAny(globs, f.from(root).all)
}

// writes also holds for a change to a folder that has matching files, as by rm -r.
func (f *facts) writes(root string, globs []string) bool {
	if len(globs) == 0 {
		return false
	}
	written := f.from(root).written
	if len(written) == 0 {
		return false
	}
	wanted, _ := splitExceptions(globs)
	return CoversAny(globs, written) || slices.ContainsFunc(wanted, func(glob string) bool {
		base, _ := doublestar.SplitPattern(cleanGlob(glob) + "/*")
		inWritten := slices.ContainsFunc(written, func(name string) bool { return strings.HasPrefix(strings.ToLower(base), strings.ToLower(name)+"/") })
		return inWritten && safefile.Taken(filepath.Join(root, base))
	})
}

// breaches returns the lines that the edits add, and that lessons say never to write.
func (f *facts) breaches(lessons []Lesson) (all []Breach) {
	if len(f.Edits) == 0 {
		return nil
	}
	bans := BansOf(lessons...)
	for _, edit := range f.Edits {
		found := bans.Find(edit.After, func(l Lesson) []string { return f.relative(l.Root(), []string{edit.Path}) })
		found = NewSince(edit.Before, found)
		if len(found) > 0 && (edit.Moved == nil || !edit.Moved(found)) {
			all = append(all, found...)
		}
	}
	return all
}

// runsForbidden is runs for a clause "never", which does not deny the lesson's own remedy.
func (f *facts) runsForbidden(lesson Lesson, never []string) bool {
	if !f.runs(never) {
		return false
	}
	for _, remedy := range lesson.remedies(never) {
		never = append(never, "!"+remedy)
	}
	return f.runs(never)
}

func (f *facts) runs(texts []string) bool {
	if f.Effects.RunsNothing() {
		return false
	}
	var patterns []guard.Pattern
	for _, text := range texts {
		if pattern, err := guard.ParsePattern(text); err == nil {
			patterns = append(patterns, pattern)
		}
	}
	return f.Effects.Runs(patterns...)
}

func (f *facts) prints(patterns []string) bool {
	isPrinted := func(pattern string) bool {
		pattern = searchable(pattern)
		// Output that only quotes the lesson is no error.
		return f.output().has(pattern) && !strings.Contains(f.output().text, "error: `"+pattern)
	}
	wanted, excepted := splitExceptions(patterns)
	return f.Output != "" && slices.ContainsFunc(wanted, isPrinted) && !slices.ContainsFunc(excepted, isPrinted)
}
