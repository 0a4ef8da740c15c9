package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/web/fetch"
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
	hasKeylessMode         bool
	build                  func(*service) backend
}

// backendKinds lists the backends in the order in which they are tried by default.
func backendKinds() []backendKind {
	return []backendKind{
		{
			name: "duckduckgo", title: "DuckDuckGo", urlSetting: duckDuckGoSetting, defaultURL: duckDuckGoURL,
			build: func(s *service) backend { return duckDuckGo{s} },
		},
		{
			name: "searxng", title: "SearXNG", urlSetting: "SEARXNG_URL",
			build: func(s *service) backend { return searXNG{s} },
		},
		{
			name: "brave", title: "Brave", urlSetting: "DEVINIFY_BRAVE_URL", defaultURL: "https://api.search.brave.com",
			keySetting: "BRAVE_SEARCH_API_KEY",
			build:      func(s *service) backend { return brave{s} },
		},
		{
			name: "tavily", title: "Tavily", urlSetting: "DEVINIFY_TAVILY_URL", defaultURL: "https://api.tavily.com",
			keySetting: "TAVILY_API_KEY", hasKeylessMode: true,
			build: func(s *service) backend { return tavily{s} },
		},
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

func (kind backendKind) needs(setting string) error {
	return fmt.Errorf("%s needs %s, which %w.\nPut it in .env at the project's root, or in the environment", kind.title, setting, errNotConfigured)
}

func (c *call) open(kind backendKind) (backend, error) {
	s := &service{backendKind: kind, call: c}
	if err := s.findKey(); err != nil {
		return nil, err
	}
	setting, err := c.engine.Project.Get(kind.urlSetting)
	if err != nil {
		return nil, err
	}
	base := cmp.Or(setting, kind.defaultURL)
	if base == "" {
		return nil, kind.needs(kind.urlSetting)
	}
	s.base, err = url.Parse(base)
	if err != nil || !fetch.IsWeb(s.base) {
		return nil, fmt.Errorf("%s must be a URL that starts with http:// or https://", kind.urlSetting)
	}
	s.base.Path = strings.TrimRight(s.base.Path, "/") + "/"
	s.history = c.engine.historyOf(s)
	return kind.build(s), nil
}

// service is what every backend has: a URL, and a way to call it.
type service struct {
	backendKind
	*call
	base    *url.URL
	key     string
	keyless bool // it is used in its keyless mode
	history *history
}

func (s *service) findKey() (err error) {
	if s.keySetting == "" {
		return nil
	}
	s.key, err = s.engine.Project.Get(s.keySetting)
	if err != nil || s.key != "" {
		return err
	}
	// A test or a private set-up, which has its own DuckDuckGo, must not reach the public service.
	isPrivate := s.isSet(duckDuckGoSetting) && !s.isSet(s.urlSetting)
	if !s.hasKeylessMode || isPrivate {
		return s.needs(s.keySetting)
	}
	s.keyless = true
	return nil
}

// isSet also holds for a setting that the user has yet to trust.
func (c *call) isSet(setting string) bool {
	value, err := c.engine.Project.Get(setting)
	return value != "" || err != nil
}

// url returns a path below the base. It keeps the base's own parameters, which a proxy may want.
func (s *service) url(path string, fields url.Values) *url.URL {
	target := s.base.JoinPath(path)
	parameters := target.Query()
	maps.Copy(parameters, fields)
	target.RawQuery = parameters.Encode()
	return target
}

func (s *service) endpoint() *service { return s }

// reach lets a backend on this machine, and no other, lead to this machine.
func (s *service) reach() fetch.Reach {
	if netx.IsLocal(s.base.Hostname()) {
		return fetch.Loopback
	}
	return fetch.Public
}

const requestTimeout = 15 * time.Second

// send follows no redirect: one would carry the query, or a key, to someone else.
func (s *service) send(ctx context.Context, request fetch.Request) (*fetch.Response, error) {
	request.Reach, request.Timeout, request.Retries = fetch.Anywhere, requestTimeout, s.options.MaxRetries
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
