package gate

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/safety/guard"
)

// An Edit is the text that a file tool is about to write.
type Edit struct {
	Path     string // absolute, or from the request's folder
	Old, New string
	Whole    bool // New replaces the whole file
}

// matchLessons holds a lesson wherever its files are: in another worktree, and in a project inside this one.
func matchLessons(ctx context.Context, project *config.Project, dir string, effects guard.Effects, options Options) (memory.Match, error) {
	tree := worktree.Of(project)
	effects.Reads, effects.Writes = slices.Clone(effects.Reads), slices.Clone(effects.Writes)
	for _, paths := range [][]string{effects.Reads, effects.Writes} {
		for i, path := range paths {
			paths[i] = tree.Counterpart(path)
		}
	}
	situation := memory.Situation{Effects: effects, Output: options.Output}
	for _, edit := range options.Edits {
		situation.Edits = append(situation.Edits, edit.resolve(ctx, tree, absolute(project.Root, dir)))
	}
	match, err := memory.Open(project).Match(situation)
	for _, inner := range memory.InnerProjects(project, slices.Concat(effects.Dirs(), effects.Reads, effects.Writes)) {
		situation.Effects = effects.Within(inner.Root)
		more, innerErr := memory.Open(inner).Match(situation)
		match = match.With(more)
		err = errors.Join(err, innerErr)
	}
	return match, err
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (e Edit) resolve(ctx context.Context, tree worktree.Tree, dir string) memory.Edit {
	path := absolute(dir, e.Path)
	edit := memory.Edit{Path: tree.Counterpart(path), Before: e.Old, After: e.New}
	content, err := safefile.ReadSmall(path, 16<<20)
	file := string(content)
	switch {
	case err == nil && e.Whole:
		edit.Before = file
		return edit
	case e.Old != "" && strings.Count(file, e.Old) == 1:
		// The edit may be of part of a line.
		edit.Before, edit.After = file, strings.Replace(file, e.Old, e.New, 1)
		return edit
	case !e.Whole:
		return edit
	}
	// A file is often moved by writing it anew. It is the same file if most of its lines are.
	edit.Moved = func(breaches []memory.Breach) bool {
		return slices.ContainsFunc(tree.TextsWith(ctx, breaches[0].Text, path), func(text string) bool {
			return len(memory.NewSince(text, slices.Clone(breaches))) == 0 && 2*len(memory.AddedLines(text, e.New)) <= strings.Count(e.New, "\n")
		})
	}
	return edit
}

// Preview returns what would fire at an edit of the probe's paths that adds its "never write"
// lines, at a run of its commands and at the output of its errors. Paths and commands start at dir.
func Preview(ctx context.Context, project *config.Project, dir string, probe document.Clauses) (memory.Match, error) {
	if !probe.Scoped() {
		return memory.Match{}, fault.Usage("give %s, %s or %s", option.Spell(ctx, "path"), option.Spell(ctx, "command"), option.Spell(ctx, "error"))
	}
	options := Options{Lessons: true, Output: strings.Join(probe.Errors, "\n")}
	for _, path := range probe.Paths {
		options.Edits = append(options.Edits, Edit{Path: path, New: strings.Join(probe.NeverWrite, "\n")})
	}
	result, err := Check(ctx, project, guard.Request{Line: strings.Join(probe.Commands, "\n"), Dir: dir, Writes: probe.Paths}, options)
	return result.Match, err
}
