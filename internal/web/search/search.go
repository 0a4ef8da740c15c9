// Package search asks a web search backend, and can read the pages it finds.
// A search of an installed package is checked here too, and handed to pkgdocs.
//
// A query ends in one of four ways, which are never confused: results; no
// results; a refusal (fault.Refused), which advises waiting only if that helps;
// or a failure, such as a page whose format is unknown. Requests to DuckDuckGo
// are paced across all of a user's processes, refusals are remembered, and
// answers are cached for a few hours. All of that is kept per backend URL, and
// a search works without it.
//
// Results are a stranger's text: they hold no control characters, and reading
// one never leads to a file or a private IP address.
package search

import (
	"cmp"
	"context"
	"sync"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/pkgdocs"
	"github.com/devinify/devinify/internal/web/fetch"
	"github.com/devinify/devinify/internal/web/scrape"
)

// Engine searches with a project's settings. It is safe for concurrent use,
// and a long-lived caller should keep one, for its connections.
type Engine struct {
	Project *config.Project

	http    fetch.Client
	scraper scrape.Scraper
	prepare sync.Once
}

// Answer is the outcome of one query. With both Results and Err, it is incomplete.
type Answer struct {
	Query   string
	Results []Result
	Err     error

	reach   fetch.Reach // how far its results may lead
	cut     bool        // the budget dropped some results
	readErr error       // why none of its pages could be read
}

// Search answers the queries side by side. Its own error is for wrong usage,
// unusable settings or an interruption; the queries' errors are in the report.
func (e *Engine) Search(ctx context.Context, queries []string, options Options) (*Report, error) {
	queries, err := checkedQueries(queries)
	if err != nil {
		return nil, err
	}
	options, err = options.checked(ctx)
	if err != nil {
		return nil, err
	}
	if options.Package != "" {
		return e.searchPackage(ctx, queries, options)
	}
	if pages := len(queries) * options.Read; pages > pagesLimit {
		return nil, fault.Usage("that would read %d pages, and one call reads at most %d", pages, pagesLimit)
	}
	j, err := e.newJob(options)
	if err != nil {
		return nil, err
	}
	for _, query := range queries {
		if err := j.checkQuery(query); err != nil {
			return nil, err
		}
	}

	report := &Report{Answers: make([]Answer, len(queries))}
	var running sync.WaitGroup
	for i, query := range queries {
		running.Go(func() {
			report.Answers[i] = j.answer(ctx, query)
			e.read(ctx, &report.Answers[i], options.Read)
		})
	}
	running.Wait()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	report.fit(ctx, *options.MaxChars)
	return report, nil
}

func (e *Engine) searchPackage(ctx context.Context, queries []string, options Options) (*Report, error) {
	docs, err := pkgdocs.Search(ctx, e.Project, cmp.Or(options.Dir, e.Project.Root), options.Package, queries, *options.MaxChars)
	if err != nil {
		return nil, err
	}
	if options.MaxResults != nil {
		docs.Keep(*options.MaxResults)
	}
	return &Report{Docs: docs}, nil
}

func checkedQueries(queries []string) ([]string, error) {
	if len(queries) == 0 || len(queries) > queriesLimit {
		return nil, fault.Usage("got %d queries; give 1 to %d. Each argument is one query, so put quotes around its words", len(queries), queriesLimit)
	}
	checked := make([]string, len(queries))
	for i, query := range queries {
		checked[i] = plain.OneLine(query)
		if checked[i] == "" {
			return nil, fault.Usage("the query is empty")
		}
	}
	return checked, nil
}
