package scrape

import (
	"cmp"
	"context"
	"fmt"
	"net/url"

	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/web/fetch"
)

// loader loads a crawl's pages ahead of their turn, at most capacity at a time.
type loader struct {
	capacity, running int
	results           map[string]*result // by key; nil while loading
	finished          chan loaded
}

type loaded struct {
	key   string
	found *result
}

func newLoader(capacity int) loader {
	return loader{capacity: capacity, results: map[string]*result{}, finished: make(chan loaded)}
}

// next takes the first target from the frontier and waits for what is there,
// past any redirects. It finds nil when the frontier is empty or ctx has ended.
func (c *crawl) next(ctx context.Context) (target, *result) {
	for first := range c.frontier.waiting() {
		t := *first
		c.frontier.visit(t.key())
		for {
			found := c.await(ctx, t)
			if found == nil || found.moved == nil {
				return t, found
			}
			next, ok := c.redirected(t, found)
			if next.hops > fetch.MaxRedirects || ok && next.key() == (target{url: next.linkedAs}).key() {
				return t, &result{page: &Page{URL: t.url, Err: fmt.Errorf("its redirects never end; the last was to %s", next.url)}}
			}
			if !ok || !c.frontier.visit(next.key()) {
				return t, &result{}
			}
			t = next
		}
	}
	return target{}, nil
}

func (t target) key() string {
	u, _ := url.Parse(t.url) // it was made from a URL
	return keyOf(u)
}

// redirected returns the target that t moved to, and whether that is part of the crawl.
func (c *crawl) redirected(t target, found *result) (target, bool) {
	t.linkedAs, t.url = cmp.Or(t.linkedAs, t.url), pageURL(found.moved)
	t.reach, t.hops, t.wanted = found.reach, t.hops+1, t.wanted || c.includes.matches(found.moved)
	return t, c.mayEnter(found.moved) && c.isSafe(extract.Link{}, found.moved)
}

func (c *crawl) await(ctx context.Context, t target) *result {
	key := t.key()
	for {
		c.start(ctx, key, t)
		c.startAhead(ctx, t)
		if found := c.loader.results[key]; found != nil {
			delete(c.loader.results, key)
			return found
		}
		done, ok := receive(ctx, c.loader.finished)
		if !ok {
			return nil
		}
		c.loader.running--
		c.loader.results[done.key] = done.found
	}
}

// startAhead starts the targets that will follow current, but no more than the limit can use.
func (c *crawl) startAhead(ctx context.Context, current target) {
	expected, room := c.counted(), min(c.loader.capacity, maxKnownURLs)*lookahead
	if current.wanted {
		expected++
	}
	for waiting := range c.frontier.waiting() {
		// What current leads to may outrank the rest, and leave nothing of the limit for them.
		room--
		isBusy := room < 0 || c.loader.running >= c.loader.capacity
		if isBusy || c.Limit > 0 && (expected >= c.Limit || waiting.rank > current.rank) {
			return
		}
		t, key := *waiting, waiting.key()
		if found := c.loader.results[key]; found != nil && found.moved != nil {
			var ok bool
			t, ok = c.redirected(t, found)
			if !ok || c.frontier.visited(t.key()) {
				continue
			}
			key = t.key()
		}
		c.start(ctx, key, t)
		if t.wanted {
			expected++
		}
	}
}

func (c *crawl) start(ctx context.Context, key string, t target) {
	if _, started := c.loader.results[key]; started || c.loader.running >= c.loader.capacity {
		return
	}
	c.loader.results[key] = nil
	c.loader.running++
	go func() { send(ctx, c.loader.finished, loaded{key, c.load(ctx, t)}) }()
}
