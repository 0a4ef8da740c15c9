package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/fetch"
)

// backend is one search service.
type backend interface {
	endpoint() *service
	// check refuses a request that the service would not take.
	check(request) error
	// search adds results to found until it is full or there are no more.
	search(ctx context.Context, r request, found *collector) error
}

// backendKind says how a backend is configured.
type backendKind struct {
	name, title            string
	urlSetting, defaultURL string
	keySetting             string // empty if it needs no key
	build                  func(*service) backend
}

// backendKinds lists the backends in the order in which they are tried.
func backendKinds() []backendKind {
	return []backendKind{
		{"duckduckgo", "DuckDuckGo", "DEVINIFY_DDG_URL", duckDuckGoURL, "", func(s *service) backend { return duckDuckGo{s} }},
		{"searxng", "SearXNG", "SEARXNG_URL", "", "", func(s *service) backend { return searXNG{s} }},
		{"brave", "Brave", "DEVINIFY_BRAVE_URL", "https://api.search.brave.com", "BRAVE_SEARCH_API_KEY", func(s *service) backend { return brave{s} }},
		{"tavily", "Tavily", "DEVINIFY_TAVILY_URL", "https://api.tavily.com", "TAVILY_API_KEY", func(s *service) backend { return tavily{s} }},
	}
}

// Backends are the values of Options.Backend.
func Backends() []string {
	var names []string
	for _, kind := range backendKinds() {
		names = append(names, kind.name)
	}
	return names
}

var errNotConfigured = errors.New("is not set")

func (e *Engine) chosenBackend(options Options) (backend, error) {
	chosen := backendKinds()[0]
	for _, kind := range backendKinds() {
		if kind.name == options.Backend {
			chosen = kind
		}
	}
	return e.open(chosen, options)
}

func (e *Engine) open(kind backendKind, options Options) (backend, error) {
	missing := func(setting string) error {
		return fmt.Errorf("%s needs %s, which %w. Put it in .env at the project's root, or in the environment", kind.title, setting, errNotConfigured)
	}
	s := &service{backendKind: kind, engine: e, retries: options.MaxRetries}
	var err error
	if kind.keySetting != "" {
		if s.key, err = e.Project.Get(kind.keySetting); err != nil {
			return nil, err
		} else if s.key == "" {
			return nil, missing(kind.keySetting)
		}
	}
	address, err := e.Project.Get(kind.urlSetting)
	if err != nil {
		return nil, err
	}
	if address = cmp.Or(address, kind.defaultURL); address == "" {
		return nil, missing(kind.urlSetting)
	}
	if s.base, err = url.Parse(strings.TrimRight(address, "/") + "/"); err != nil || !fetch.IsWeb(s.base) {
		return nil, fmt.Errorf("%s must be an address that starts with http:// or https://", kind.urlSetting)
	}
	return kind.build(s), nil
}

// service is what every backend has: an address, and a way to call it.
type service struct {
	backendKind
	engine  *Engine
	base    *url.URL
	key     string
	retries int
}

func (s *service) endpoint() *service { return s }

// reach lets a backend on this machine, and no other, lead to this machine.
func (s *service) reach() fetch.Reach {
	host := s.base.Hostname()
	if addr, err := netip.ParseAddr(host); strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback() {
		return fetch.Loopback
	}
	return fetch.Public
}

const requestTimeout = 15 * time.Second

// send follows no redirect: one would carry the query, or a key, to someone else.
func (s *service) send(ctx context.Context, request fetch.Request) (*fetch.Response, error) {
	request.Reach, request.Timeout, request.Retries = fetch.Anywhere, requestTimeout, s.retries
	request.URL, request.Scoped = fetch.Scope(request.URL, nil)
	request.Redirect = func(to *url.URL, _ fetch.Reach) error {
		return fmt.Errorf("it redirected to %s://%s%s in place of answering", to.Scheme, to.Host, to.EscapedPath())
	}
	response, err := s.engine.http.Do(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("cannot search %s: %w", s.title, err)
	}
	return response, nil
}

func (s *service) checkLength(query string, limit int) error {
	if length := utf8.RuneCountInString(query); length > limit {
		return fault.Usage("the query has %d characters, and %s takes at most %d. Keep the words that matter most", length, s.title, limit)
	}
	return nil
}
