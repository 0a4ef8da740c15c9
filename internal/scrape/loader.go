package scrape

import (
	"cmp"
	"context"
	"fmt"
	"net/url"

	"github.com/devinify/devinify/internal/fetch"
)

// loader loads a crawl's pages ahead of their turn, at most capacity at a time.
type loader struct {
	capacity, running int
	findings          map[string]*finding // by key; nil while loading
	finished          chan loaded
}

type loaded struct {
	key   string
	found *finding
}

func newLoader(capacity int) loader {
	return loader{capacity: capacity, findings: map[string]*finding{}, finished: make(chan loaded)}
}

// next takes the first target from the frontier and waits for what is there,
// past any redirects. It finds nil when the frontier is empty or ctx has ended.
func (c *crawl) next(ctx context.Context) (target, *finding) {
	for first := range c.frontier.waiting() {
		t := *first
		c.frontier.visit(t.key())
		for {
			found := c.await(ctx, t)
			if found == nil || found.moved == nil {
				return t, found
			}
			next, ok := c.redirected(t, found)
			if next.hops > fetch.MaxRedirects || ok && next.key() == (target{address: next.linkedAs}).key() {
				return t, &finding{page: &Page{URL: t.address, Err: fmt.Errorf("its redirects never end; the last was to %s", next.address)}}
			}
			if !ok || !c.frontier.visit(next.key()) {
				return t, &finding{}
			}
			t = next
		}
	}
	return target{}, nil
}

func (t target) key() string {
	address, _ := url.Parse(t.address) // it was made from a URL
	return keyOf(address)
}

// redirected returns the target that t moved to, and whether that is part of the crawl.
func (c *crawl) redirected(t target, found *finding) (target, bool) {
	t.linkedAs, t.address = cmp.Or(t.linkedAs, t.address), withoutFragment(found.moved)
	t.reach, t.hops, t.wanted = found.reach, t.hops+1, t.wanted || c.includes.matches(found.moved)
	return t, c.mayEnter(found.moved)
}

func (c *crawl) await(ctx context.Context, t target) *finding {
	key := t.key()
	for {
		c.start(ctx, key, t)
		c.startAhead(ctx, t)
		if found := c.loader.findings[key]; found != nil {
			delete(c.loader.findings, key)
			return found
		}
		done, ok := receive(ctx, c.loader.finished)
		if !ok {
			return nil
		}
		c.loader.running--
		c.loader.findings[done.key] = done.found
	}
}

// startAhead starts the targets that will follow current, but no more than the limit can use.
func (c *crawl) startAhead(ctx context.Context, current target) {
	expected, room := c.counted(), min(c.loader.capacity, maxKnownAddresses)*lookahead
	if current.wanted {
		expected++
	}
	for waiting := range c.frontier.waiting() {
		// What current leads to may outrank the rest, and leave nothing of the limit for them.
		if room--; room < 0 || c.loader.running >= c.loader.capacity || c.Limit > 0 && (expected >= c.Limit || waiting.rank > current.rank) {
			return
		}
		t, key := *waiting, waiting.key()
		if found := c.loader.findings[key]; found != nil && found.moved != nil {
			var ok bool
			if t, ok = c.redirected(t, found); !ok || c.frontier.visited(t.key()) {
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
	if _, started := c.loader.findings[key]; started || c.loader.running >= c.loader.capacity {
		return
	}
	c.loader.findings[key] = nil
	c.loader.running++
	go func() { send(ctx, c.loader.finished, loaded{key, c.examine(ctx, t)}) }()
}
