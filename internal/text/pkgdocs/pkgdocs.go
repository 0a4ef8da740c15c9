// Package pkgdocs answers a question from the docs of an installed package.
//
// The package's files are cut into entries: the sections of its README and docs,
// and its public declarations, each with its doc comment or docstring. The best
// entries fill the budget. Source code is searched only when they match poorly.
// There is no index, so an answer is never stale, and nothing is run or fetched.
package pkgdocs

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/passage"
	"github.com/devinify/devinify/internal/text/pkgdocs/installed"
)

// Passage is the part of one entry that answers a question.
type Passage struct {
	Package  string `json:"package"`
	Version  string `json:"version"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Title    string `json:"title"`
	Markdown string `json:"markdown"`

	label string // File as it is shown
}

// Answer is what a package says to one query.
type Answer struct {
	Query    string
	Passages []Passage
	Note     string
}

// Results are the answers of one call.
type Results struct {
	Answers []Answer
	Notes   []string // of other versions that the caller may have meant

	pkg     installed.Package
	project *config.Project
	budget  int
}

const (
	noteWeak      = "Weak match. " + passage.GuessAdvice + "."
	noteNoMatch   = "Nothing in this package matches. " + passage.GuessAdvice + "."
	noteTooLarge  = "The package is too large to search whole. Name one of its sub-packages, as in NAME/FOLDER."
	noteNoRoom    = "No room is left for what matches."
	roomForNotes  = len(noteNoMatch) + len("[]\n\n")
	queryOverhead = len("=== Query:  ===\n\n")
)

// Search answers queries from the package that name means for someone working in dir, within budget characters in all.
func Search(ctx context.Context, project *config.Project, dir, name string, queries []string, budget int) (*Results, error) {
	for _, query := range queries {
		if passage.NewQuery(query).Empty() {
			return nil, fault.Usage("the query has no word to look for")
		}
	}
	pkg, err := installed.Find(project.Root, dir, name)
	if err != nil {
		return nil, err
	}
	files, isWhole := listFiles(pkg)
	if len(files) == 0 {
		return nil, fmt.Errorf("%s %s has no docs or source in %s", pkg.Name, pkg.Version, pkg.Dir)
	}
	r := &Results{Notes: pkg.Notes, pkg: pkg, project: project, budget: budget}
	each := (budget-utf8.RuneCountInString(r.heading()))/len(queries) - roomForNotes
	for _, query := range queries {
		room := each
		if len(queries) > 1 {
			room -= queryOverhead + utf8.RuneCountInString(query)
		}
		answer := r.answer(ctx, files, query, room)
		if !isWhole {
			answer.Note = noteTooLarge
		}
		r.Answers = append(r.Answers, answer)
	}
	return r, ctx.Err()
}

func (r *Results) answer(ctx context.Context, files []file, query string, budget int) Answer {
	entries := docEntries(ctx, files, passage.AsksForChanges(query))
	passages, coverage := r.pick(entries, query, budget)
	if coverage < passage.WeakCoverage {
		// The source may hold all of the query, as for an error message.
		if source, inSource := r.pick(sourceEntries(ctx, files), query, budget); coverage == 0 || inSource >= passage.StrongCoverage {
			passages, coverage = source, inSource
		}
	}
	answer := Answer{Query: query, Passages: passages}
	switch {
	case coverage == 0:
		answer.Note = noteNoMatch
	case len(passages) == 0:
		answer.Note = noteNoRoom
	case coverage < passage.WeakCoverage:
		answer.Note = noteWeak
	}
	return answer
}

// What an entry gains if the query has its name.
const namedWeight = 1.15

// pick returns the best passages of some entries, and how much of the query the first of them holds.
func (r *Results) pick(entries []entry, query string, budget int) (passages []Passage, coverage float64) {
	words := identifiersIn(query)
	docs := make([]passage.Document, len(entries))
	for i, e := range entries {
		// A passage's banner takes the place of its heading.
		docs[i] = passage.Document{Markdown: e.markdown, Weight: e.weight * e.file.weight, Overhead: len(e.file.label) + len("=== :12345  ===\n")}
		if slices.Contains(words, e.name) {
			docs[i].Weight *= namedWeight
		}
	}
	picked, coverage := passage.Pick(docs, query, budget)
	for _, p := range picked {
		e := entries[p.Index]
		_, body, _ := strings.Cut(p.Text, "\n\n")
		passages = append(passages, Passage{
			Package: e.file.pkg.Name, Version: e.file.pkg.Version, File: e.file.path(), Line: e.lineOf(body),
			Title: plain.OneLine(e.title), Markdown: plain.Printable(r.project.Redact(body)), label: e.file.label,
		})
	}
	return passages, coverage
}

// Keep drops all but the best passages of each answer.
func (r *Results) Keep(most int) {
	for i, answer := range r.Answers {
		r.Answers[i].Passages = answer.Passages[:min(most, len(answer.Passages))]
	}
}

// heading names the package and its companions, the folder that the files' names start from, and other versions.
func (r *Results) heading() string {
	dir := r.pkg.Dir
	if relative, err := filepath.Rel(r.project.Root, dir); err == nil && filepath.IsLocal(relative) {
		dir = relative
	}
	parts := []string{fmt.Sprintf("# %s %s, in %s", r.pkg.Name, r.pkg.Version, filepath.ToSlash(dir))}
	for _, companion := range r.pkg.Companions {
		parts = append(parts, companion.Name+" "+companion.Version)
	}
	paragraphs := []string{plain.OneLine(strings.Join(parts, "; with "))}
	for _, note := range r.Notes {
		paragraphs = append(paragraphs, "["+plain.OneLine(note)+"]")
	}
	return strings.Join(paragraphs, "\n\n") + "\n\n"
}

// Text renders the answers for a reader.
func (r *Results) Text() string {
	var text strings.Builder
	text.WriteString(r.heading())
	for _, answer := range r.Answers {
		if len(r.Answers) > 1 {
			fmt.Fprintf(&text, "=== Query: %s ===\n\n", answer.Query)
		}
		for _, p := range answer.Passages {
			fmt.Fprintf(&text, "=== %s:%d %s ===\n%s\n\n", p.label, p.Line, p.Title, p.Markdown)
		}
		if answer.Note != "" {
			fmt.Fprintf(&text, "[%s]\n\n", answer.Note)
		}
	}
	// Only a budget too small for the heading and the notes cuts anything here.
	return plain.Shorten(strings.TrimRight(text.String(), "\n"), r.budget-1) + "\n"
}
