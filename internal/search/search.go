// Package search asks a web search backend, and can read the pages it finds.
//
// A query ends in one of four ways, which are never confused: results; no
// results; a refusal (fault.Refused) that says how long to wait; or a failure,
// such as a page whose layout is unknown. Requests to DuckDuckGo are paced
// across all of a user's processes, and answers are cached for a few hours;
// both are kept per backend address, and a search works without either folder.
// Another backend is asked only if the user chose or configured it.
//
// Results are a stranger's text: they hold no control characters, and reading
// one never leads to a file or a private address.
package search

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/fetch"
	"github.com/devinify/devinify/internal/plain"
	"github.com/devinify/devinify/internal/scrape"
)

// Engine searches with a project's settings. It is safe for concurrent use,
// and a long-lived caller should keep one, for its connections.
type Engine struct {
	Project *config.Project
	Note    func(string) // if set, told of waits and fallbacks as they happen

	http    fetch.Client
	scraper scrape.Scraper
	prepare sync.Once
	pacers  sync.Map // backend address -> *pacer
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
	options, err := options.checked()
	if err != nil {
		return nil, err
	}
	if len(queries) == 0 || len(queries) > queriesLimit {
		return nil, fault.Usage("got %d queries; give 1 to %d. Each argument is one query, so put quotes around its words", len(queries), queriesLimit)
	}
	if pages := len(queries) * options.Read; pages > pagesLimit {
		return nil, fault.Usage("that would read %d pages, and one call reads at most %d", pages, pagesLimit)
	}
	first, err := e.chosenBackend(options)
	if err != nil {
		return nil, err
	}
	requests := make([]request, len(queries))
	for i, query := range queries {
		requests[i] = request{plain.OneLine(query), options.Region, options.Time, options.Site}
		if requests[i].Query == "" {
			return nil, fault.Usage("the query is empty")
		}
		if err := first.check(requests[i]); err != nil {
			return nil, err
		}
	}

	report := &Report{Answers: make([]Answer, len(queries))}
	var running sync.WaitGroup
	for i, r := range requests {
		running.Go(func() {
			report.Answers[i] = e.answer(ctx, first, r, options)
			e.read(ctx, &report.Answers[i], options.Read)
		})
	}
	running.Wait()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	report.fit(options.MaxChars)
	return report, nil
}

// answer asks the first backend and, if that fails and was not the caller's own choice, the configured others.
func (e *Engine) answer(ctx context.Context, first backend, r request, options Options) Answer {
	answer := e.ask(ctx, first, r, options)
	if answer.Err == nil || options.Backend != "" || ctx.Err() != nil || errors.Is(answer.Err, fault.ErrNoNetwork) {
		return answer
	}
	firstErr, configured := answer.Err, false
	for _, kind := range backendKinds()[1:] {
		other, err := e.open(kind, options)
		if errors.Is(err, errNotConfigured) {
			continue
		}
		configured = true
		if err == nil {
			err = other.check(r)
		}
		if err == nil {
			second := e.ask(ctx, other, r, options)
			if err = second.Err; err == nil {
				e.notef("%v\n%s answered instead.", firstErr, kind.title)
				return second
			}
		}
		// The first failure keeps the say over the exit code.
		answer.Err = fmt.Errorf("%w\n%s", answer.Err, err.Error())
	}
	if !configured && fault.Code(answer.Err) == fault.CodeRefused {
		answer.Err = fmt.Errorf("%w\nTo fall back on another backend, set SEARXNG_URL, BRAVE_SEARCH_API_KEY or TAVILY_API_KEY in .env", answer.Err)
	}
	return answer
}

// ask gets one backend's answer, from the cache if it can.
func (e *Engine) ask(ctx context.Context, b backend, r request, options Options) Answer {
	answer := Answer{Query: r.Query, reach: b.endpoint().reach()}
	entry := cacheEntryFor(b.endpoint(), r)
	if !options.NoCache {
		if answer.Results = entry.load(options.MaxResults); answer.Results != nil {
			return answer
		}
	}
	found := &collector{wanted: options.MaxResults}
	answer.Err = b.search(ctx, r, found)
	answer.Results = found.results[:min(len(found.results), found.wanted)]
	if answer.Err != nil && len(answer.Results) > 0 {
		answer.Err = fmt.Errorf("got only %d of %d results: %w", len(answer.Results), found.wanted, answer.Err)
	}
	// An empty answer is not kept either: it may be a backend's bad minute.
	if answer.Err == nil && len(answer.Results) > 0 && !options.NoCache {
		entry.store(found.results, found.wanted)
	}
	return answer
}

func (e *Engine) notef(format string, args ...any) {
	if e.Note != nil {
		e.Note(e.Project.Redact(fmt.Sprintf(format, args...)))
	}
}
