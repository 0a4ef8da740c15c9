package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/web/fetch"
)

// service describes a search service, and the settings that set it up.
type service struct {
	name, title            string
	urlSetting, defaultURL string
	keySetting             string // empty if it needs no key
	maxChars, maxWords     int    // of a query; maxWords is 0 for no limit
	// request asks a JSON API for a page of results, counted from 0. DuckDuckGo has no API.
	request func(b *backend, query string, page int) fetch.Request
}

// services are in the order in which they are tried by default.
var services = []service{
	{"duckduckgo", "DuckDuckGo", "DEVINIFY_DDG_URL", duckDuckGoURL, "", 499, 0, nil},
	{"searxng", "SearXNG", "SEARXNG_URL", "", "", 2000, 0, searXNGRequest},
	{"brave", "Brave", "DEVINIFY_BRAVE_URL", "https://api.search.brave.com", "BRAVE_SEARCH_API_KEY", 400, 50, braveRequest},
	{"tavily", "Tavily", "DEVINIFY_TAVILY_URL", "https://api.tavily.com", "TAVILY_API_KEY", 400, 0, tavilyRequest},
}

// Backends are the values of Options.Backend.
func Backends() []string {
	var names []string
	for _, s := range services {
		names = append(names, s.name)
	}
	return names
}

// backend is a service as the project has set it up, for one search.
type backend struct {
	service
	*job
	base     *url.URL
	key      string
	history  *history
	unusable error
}

var errNotSet = errors.New("is not set")

// setUp reads the backend's settings. isListed says that DEVINIFY_SEARCH names it.
func (b *backend) setUp(isListed bool) error {
	const notSet = "%s needs %s, which %w.\nPut it in .env at the project's root, or in the environment"
	key, err := b.Project.Lookup(strings.Fields(b.keySetting)...)
	switch {
	case err != nil:
		return err
	case key.Value != "", b.keySetting == "":
	case b.name != "tavily":
		return fmt.Errorf(notSet, b.title, b.keySetting, errNotSet)
	case !isListed:
		return fmt.Errorf(notSet+".\n"+keylessAdvice, b.title, b.keySetting, errNotSet)
	}
	setting, err := b.Project.Lookup(b.urlSetting)
	if err := cmp.Or(err, b.Project.CheckKeyMayGo(key, setting)); err != nil {
		return err
	}
	base := cmp.Or(setting.Value, b.defaultURL)
	if base == "" {
		return fmt.Errorf(notSet, b.title, b.urlSetting, errNotSet)
	}
	b.base, err = url.Parse(base)
	if err != nil || !fetch.IsWeb(b.base) {
		return fmt.Errorf("%s must be a URL that starts with http:// or https://", b.urlSetting)
	}
	b.base.Path = strings.TrimRight(b.base.Path, "/") + "/"
	b.key = key.Value
	// With the key in its name, a new key does not inherit a spent quota.
	b.history = openHistory(fileName(b.name, b.base.String(), b.key))
	return nil
}

// check returns why the backend cannot be asked a query, if it cannot.
func (b *backend) check(query string) error {
	const tooLong = "the query has %d %s, and %s takes at most %d. Keep the words that matter most"
	query = b.options.withSite(query)
	chars, words := utf8.RuneCountInString(query), len(strings.Fields(query))
	switch {
	case b.unusable != nil:
		return b.unusable
	case chars > b.maxChars:
		return fault.Usage(tooLong, chars, "characters", b.title, b.maxChars)
	case b.maxWords > 0 && words > b.maxWords:
		return fault.Usage(tooLong, words, "words", b.title, b.maxWords)
	}
	return nil
}

// ask gets the backend's answer, and caches it.
func (b *backend) ask(ctx context.Context, query string) Answer {
	if err := b.check(query); err != nil {
		return Answer{Query: query, Err: err}
	}
	search := b.searchAPI
	if b.request == nil {
		search = b.searchDuckDuckGo
	}
	found := &collector{wanted: *b.options.MaxResults}
	err := search(ctx, query, found)
	results := found.results[:min(len(found.results), found.wanted)]
	switch {
	case len(results) == 0:
		// An empty answer is not cached: it may be a backend's bad minute.
	case err != nil:
		err = fmt.Errorf("got only %d of %d results: %w", len(results), found.wanted, err)
	default:
		b.cacheEntry(query).store(found.results, found.wanted)
	}
	return Answer{Query: query, Results: results, Err: err, reach: b.reach()}
}

// url returns a path below the base. It keeps the base's own parameters, which a proxy may want.
func (b *backend) url(path string, fields url.Values) *url.URL {
	target := b.base.JoinPath(path)
	parameters := target.Query()
	maps.Copy(parameters, fields)
	target.RawQuery = parameters.Encode()
	return target
}

// reach lets a backend on this machine, and no other, lead to this machine.
func (b *backend) reach() fetch.Reach {
	if netx.IsLocal(b.base.Hostname()) {
		return fetch.Loopback
	}
	return fetch.Public
}

const requestTimeout = 15 * time.Second

// send follows no redirect: one would carry the query, or a key, to someone else.
func (b *backend) send(ctx context.Context, request fetch.Request) (*fetch.Response, error) {
	request.Reach, request.Timeout, request.Retries = fetch.Anywhere, requestTimeout, b.options.MaxRetries
	request.URL, request.Scoped = fetch.Scope(request.URL, nil)
	request.Redirect = func(to *url.URL, _ fetch.Reach) error {
		return fmt.Errorf("it redirected to %s://%s%s in place of answering", to.Scheme, to.Host, to.EscapedPath())
	}
	response, err := b.http.Do(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("cannot search %s: %w", b.title, err)
	}
	return response, nil
}

func unlessRateLimited(last *fetch.Response) bool {
	return last == nil || last.Status != http.StatusTooManyRequests
}
