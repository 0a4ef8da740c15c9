package scrape

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
)

var errForbidden = errors.New("the site's robots.txt forbids crawling this page. Single pages can still be read")

// server is what a crawl knows of one origin.
type server struct {
	once   sync.Once
	robots robots
	err    error
	turn   chan struct{} // full from the start of one page until the delay after it has passed
}

// robotsPolicy keeps a crawl to each server's robots.txt.
type robotsPolicy struct {
	servers sync.Map // origin -> *server
}

func (m *robotsPolicy) serverOf(ctx context.Context, v visit) *server {
	u := &url.URL{Scheme: v.url.Scheme, Host: v.url.Host, Path: "/robots.txt"}
	known, _ := m.servers.LoadOrStore(u.String(), &server{turn: make(chan struct{}, 1)})
	s := known.(*server)
	s.once.Do(func() {
		v.url, v.redirect = u, nil
		response, err := v.get(ctx)
		switch {
		case err != nil:
			s.err = err
		case response.Status >= http.StatusInternalServerError || response.Status == http.StatusTooManyRequests:
			s.err = fmt.Errorf("cannot crawl while %s fails: %w", u, response.Err())
		case response.Err() == nil:
			s.robots = parseRobots(string(contentOf(response).decoded()))
		}
		if s.robots.delay >= time.Second {
			v.scraper.notef("%s asks for %s between pages", u, s.robots.delay)
		}
	})
	return s
}

// permit returns the reason why v may not be loaded, if there is one.
func (m *robotsPolicy) permit(ctx context.Context, v visit) error {
	s := m.serverOf(ctx, v)
	if s.err == nil && !s.robots.allows(v.url) {
		return fault.Refused("%w", errForbidden)
	}
	return s.err
}

// load loads v if robots.txt permits it, and no sooner after the last page than robots.txt asks.
func (m *robotsPolicy) load(ctx context.Context, v visit) (*document, error) {
	if err := m.permit(ctx, v); err != nil {
		return nil, err
	}
	if s := m.serverOf(ctx, v); s.robots.delay > 0 {
		if !send(ctx, s.turn, struct{}{}) {
			return nil, ctx.Err()
		}
		defer func() { time.AfterFunc(s.robots.delay, func() { <-s.turn }) }()
	}
	return v.load(ctx)
}
