package scrape

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
)

var errForbidden = errors.New("the site's robots.txt forbids crawling this page. Single pages can still be read")

// server keeps a crawl to one origin's robots.txt.
type server struct {
	once   sync.Once
	robots robots
	err    error
	turn   chan struct{} // full from the start of one page until the delay after it has passed
}

func (c *crawl) serverOf(v visit) *server {
	v.url, v.redirect = &url.URL{Scheme: v.url.Scheme, Host: v.url.Host, Path: "/robots.txt"}, nil
	known, _ := c.servers.LoadOrStore(v.url.String(), &server{turn: make(chan struct{}, 1)})
	s := known.(*server)
	s.once.Do(func() {
		response, err := v.get()
		switch {
		case err != nil:
			s.err = err
		case response.Status >= http.StatusInternalServerError || response.Status == http.StatusTooManyRequests:
			s.err = fmt.Errorf("cannot crawl while %s fails: %w", v.url, response.Err())
		case response.Err() == nil:
			s.robots = parseRobots(string(contentOf(response).decoded()))
		}
		if s.robots.delay >= time.Second {
			v.scraper.notef("%s asks for %s between pages", v.url, s.robots.delay)
		}
	})
	return s
}

// permit returns the reason why a URL may not be loaded, if there is one.
func (s *server) permit(u *url.URL) error {
	if !s.robots.allows(u) {
		return fault.Refused("%w", errForbidden)
	}
	return s.err
}

// load loads v if robots.txt permits it, and no sooner after the last page than robots.txt asks.
func (s *server) load(v visit) *document {
	if err := s.permit(v.url); err != nil {
		return failed(err)
	}
	if s.robots.delay > 0 {
		select {
		case s.turn <- struct{}{}:
			defer func() { time.AfterFunc(s.robots.delay, func() { <-s.turn }) }()
		case <-v.ctx.Done():
		}
	}
	return v.load()
}
