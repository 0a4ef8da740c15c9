// Package codesearch finds the passages of a project's code and docs that best match some words.
//
// It keeps no index: each search reads the files, so it is never stale. It
// leaves out what git ignores, follows no symlink, never opens a .env file, never shows one
// that the caller hides, and masks the project's keys wherever else they stand.
package codesearch

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/passage"
)

// DefaultMaxChars is the budget for Results.Text.
const DefaultMaxChars = passage.DefaultBudget

const leastChars = 500

// Options narrow a search.
type Options struct {
	// Path is a folder or file to search, relative to the project's root or absolute. By default, all of it.
	Path     string
	MaxChars int // DefaultMaxChars if zero
	// Hide, if set, is given a slash-separated path from the root. It may be slow,
	// so it is asked about each folder, but about a file only before that would be shown.
	Hide func(path string) bool
}

// Search returns the best passages, best first.
func Search(ctx context.Context, project *config.Project, words string, options Options) (*Results, error) {
	query := passage.NewQuery(words)
	if query.Empty() {
		return nil, fault.Usage("the query has no word to look for. To find punctuation, use grep")
	}
	budget := cmp.Or(options.MaxChars, DefaultMaxChars)
	if budget < leastChars {
		return nil, fault.Usage("a budget of %d characters is too small; the least is %d", budget, leastChars)
	}
	if options.Hide == nil {
		options.Hide = func(string) bool { return false }
	}
	root, err := os.OpenRoot(project.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	options.Path, err = pathFromRoot(project.Root, options.Path)
	if err != nil {
		return nil, err
	}

	files := make(chan string, 256)
	scanners := make([]scanner, runtime.GOMAXPROCS(0))
	var scanning sync.WaitGroup
	for i := range scanners {
		scanners[i].query = query
		scanning.Go(func() {
			for name := range files {
				scanners[i].scanFile(root, name)
			}
		})
	}
	results := &Results{skipped: walk(ctx, project.Root, options, files)}
	close(files)
	scanning.Wait()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for _, s := range scanners {
		results.files += s.files
		results.skipped += s.skipped
	}
	if results.files+results.skipped == 0 && options.Path != "." {
		return nil, fmt.Errorf("%s holds nothing to search: ignored, hidden and binary files are left out", options.Path)
	}
	results.fill(root, project, rank(query, scanners, strings.Contains(strings.ToLower(words), "test"), options.Hide), budget)
	return results, nil
}

const (
	// Passages that score below this share of the best are not worth their room.
	leastShare = 0.4
	// Tests and copies of others' code repeat the words of the code that was asked for.
	secondaryWeight = 0.7
)

// rank yields the candidates that may be shown, best first.
func rank(query *passage.Query, scanners []scanner, wantsTests bool, hide func(string) bool) iter.Seq[*candidate] {
	corpus := query.NewCorpus()
	var ranked []*candidate
	for _, s := range scanners {
		corpus.AddUnmatched(s.unmatchedBytes/typicalPassageBytes, s.unmatchedBytes)
		for _, c := range s.candidates {
			corpus.Add(c.tally)
			ranked = append(ranked, c)
		}
	}
	scorer, best := corpus.Scorer(), 0.0
	for _, c := range ranked {
		c.score = scorer.Score(c.tally)
		if !wantsTests && c.file.secondary {
			c.score *= secondaryWeight
		}
		if c.score > best && !hide(c.file.path) {
			best = c.score
		}
	}
	ranked = slices.DeleteFunc(ranked, func(c *candidate) bool { return c.score < leastShare*best })
	slices.SortFunc(ranked, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(a.file.path, b.file.path), a.start-b.start)
	})
	return func(yield func(*candidate) bool) {
		for _, c := range ranked {
			if !hide(c.file.path) && !yield(c) {
				return
			}
		}
	}
}

func isSecondary(path string) bool {
	return plain.ContainsAny("/"+path,
		"_test.", ".test.", ".spec.", "/test_", "/test/", "/tests/", "/__tests__/", "/testdata/", "/vendor/", ".min.", ".lock", "-lock.")
}
