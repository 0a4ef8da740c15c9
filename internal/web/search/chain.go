package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
)

// orderSetting lists the backends to ask, in order.
const orderSetting = "DEVINIFY_SEARCH"

// chain is the backends that one call may ask, in order.
type chain struct {
	links  []link
	chosen bool // the user named them
	call   *call
}

// link is a backend, or the reason why it cannot be used.
type link struct {
	backend
	err error
}

// chain opens the backends that the options or the settings name, or else all that are set up.
func (c *call) chain() (chain, error) {
	names, err := c.chosenBackends()
	if err != nil {
		return chain{}, err
	}
	result := chain{chosen: len(names) > 0, call: c}
	if !result.chosen {
		names = Backends()
	}
	for _, name := range names {
		opened, err := c.open(backendKinds()[slices.Index(Backends(), name)])
		if result.chosen || !errors.Is(err, errNotConfigured) {
			result.links = append(result.links, link{opened, err})
		}
	}
	return result, nil
}

func (c *call) chosenBackends() ([]string, error) {
	if c.options.Backend != "" {
		return []string{c.options.Backend}, nil
	}
	setting, err := c.engine.Project.Get(orderSetting)
	if err != nil {
		return nil, err
	}
	var names []string
	for name := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(setting, ",", " "))) {
		if !slices.Contains(Backends(), name) {
			return nil, fault.Usage("%s names the unknown backend %q; choose from %s", orderSetting, name, strings.Join(Backends(), ", "))
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// check refuses a request that the first usable backend would not take, or a chain that has none.
func (c chain) check(r request) error {
	var failures []error
	for _, l := range c.links {
		if l.err == nil {
			return l.check(r)
		}
		failures = append(failures, l.err)
	}
	return errors.Join(failures...)
}

// answer asks one backend after another until one answers. One that refused us lately is asked last.
func (c chain) answer(ctx context.Context, r request) Answer {
	var failed []Answer
	var postponed []link
	var passedOver []string // why the backends before this one gave no answer
	for i, l := range c.links {
		if cached, ok := c.cached(l, r); ok {
			return cached
		}
		if i < len(c.links)-1 && l.err == nil && l.endpoint().history.refusedLately(ctx) {
			postponed = append(postponed, l)
			passedOver = append(passedOver, l.endpoint().title+" refused a recent search")
			continue
		}
		answer := c.ask(ctx, l, r)
		if answer.Err == nil {
			c.noteFallback(l, passedOver)
			return answer
		}
		failed = append(failed, answer)
		if ctx.Err() != nil || errors.Is(answer.Err, fault.ErrNoNetwork) {
			return c.failure(failed)
		}
		passedOver = append(passedOver, withoutAdvice(answer.Err))
	}
	for _, l := range postponed {
		answer := c.ask(ctx, l, r)
		if answer.Err == nil {
			return answer
		}
		failed = slices.Insert(failed, 0, answer)
	}
	return c.failure(failed)
}

func (c chain) noteFallback(answered link, passedOver []string) {
	if len(passedOver) == 0 {
		return
	}
	note := fmt.Sprintf("%s. %s answered instead", strings.Join(passedOver, ". "), answered.endpoint().title)
	if answered.endpoint().keyless {
		note += ", in its keyless mode, which is for light use. " + orderSetting + " chooses the backends"
	}
	c.call.notef("%s.", note)
}

// failure joins the failures of a query. The first decides the exit code, and its partial results are kept.
func (c chain) failure(failed []Answer) Answer {
	answer := failed[0]
	for _, other := range failed[1:] {
		answer.Err = fmt.Errorf("%w\n%s", answer.Err, other.Err.Error())
	}
	switch {
	case fault.Code(answer.Err) != fault.CodeRefused, c.call.options.Backend != "":
	case c.chosen:
		answer.Err = fmt.Errorf("%w\nTo fall back on another backend, add it to %s", answer.Err, orderSetting)
	default:
		answer.Err = fmt.Errorf("%w\nTo fall back on another backend, set SEARXNG_URL, BRAVE_SEARCH_API_KEY or TAVILY_API_KEY in .env", answer.Err)
	}
	return answer
}

func (c chain) cached(l link, r request) (Answer, bool) {
	if l.err != nil || c.call.options.NoCache {
		return Answer{}, false
	}
	results := cacheEntryFor(l.endpoint(), r).load(*c.call.options.MaxResults)
	return Answer{Query: r.Query, Results: results, reach: l.endpoint().reach()}, results != nil
}

// ask gets one backend's answer, and caches it.
func (c chain) ask(ctx context.Context, l link, r request) Answer {
	if l.err != nil {
		return Answer{Query: r.Query, Err: l.err}
	}
	if err := l.check(r); err != nil {
		return Answer{Query: r.Query, Err: err}
	}
	found := &collector{wanted: *c.call.options.MaxResults}
	err := l.search(ctx, r, found)
	results := found.results[:min(len(found.results), found.wanted)]
	switch {
	case len(results) == 0:
		// An empty answer is not cached: it may be a backend's bad minute.
	case err != nil:
		err = fmt.Errorf("got only %d of %d results: %w", len(results), found.wanted, err)
	case !c.call.options.NoCache:
		cacheEntryFor(l.endpoint(), r).store(found.results, found.wanted)
	}
	return Answer{Query: r.Query, Results: results, Err: err, reach: l.endpoint().reach()}
}
