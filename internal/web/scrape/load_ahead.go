package scrape

import (
	"cmp"
	"context"
)

// loader loads pages ahead of their turn, in the order in which they were started and only so many at once.
type loader[Key comparable, Result any] struct {
	window  int // how many pages may be started before their turn
	jobs    chan func()
	results map[Key]chan Result
}

// newLoader starts workers, which end when jobs is closed.
func newLoader[Key comparable, Result any](options Options) loader[Key, Result] {
	const maxWorkers, pagesForWorker = 1000, 4
	workers := min(cmp.Or(options.MaxConcurrent, DefaultMaxConcurrent), maxWorkers)
	jobs := make(chan func(), workers*pagesForWorker)
	for range workers {
		go func() {
			for job := range jobs {
				job()
			}
		}()
	}
	return loader[Key, Result]{cap(jobs), jobs, map[Key]chan Result{}}
}

// start queues a load, unless that of this key is under way.
func (l loader[Key, Result]) start(key Key, load func() Result) {
	if l.results[key] == nil {
		result := make(chan Result, 1)
		l.results[key] = result
		l.jobs <- func() { result <- load() }
	}
}

// take waits for a load that was started. It reports false if ctx has ended.
func (l loader[Key, Result]) take(ctx context.Context, key Key) (result Result, ok bool) {
	select {
	case result = <-l.results[key]:
		delete(l.results, key)
	case <-ctx.Done():
	}
	return result, ctx.Err() == nil
}
