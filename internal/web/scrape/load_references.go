package scrape

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"path"
	"strings"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/text/structured"
	"github.com/devinify/devinify/internal/web/fetch"
)

// source is a document's text, with the right to open what that refers to.
// A file may be a stranger's, so it leads to no private address.
func (d *document) source(ctx context.Context, text string) structured.Source {
	v, found := d.visit, *cmp.Or(d.url, &url.URL{})
	found.Fragment, found.RawFragment = "", ""
	v.url, v.reach, v.redirect = &found, d.reach, nil
	if !fetch.IsWeb(v.url) {
		v.reach = fetch.Public
	}
	return v.source(ctx, text)
}

func (v visit) source(ctx context.Context, text string) structured.Source {
	return structured.Source{URL: v.url, Text: text, Open: func(to *url.URL) (structured.Source, error) {
		next := v
		next.url = to
		if to.Scheme == "file" && v.url.Scheme == "file" {
			body, err := v.scraper.readReferenced(fetch.PathOf(to))
			return next.source(ctx, string(content{body: body}.decoded())), err
		}
		response, err := next.get(ctx)
		if err != nil {
			return structured.Source{}, err
		}
		next.url, next.reach = response.URL, response.Reach
		return next.source(ctx, string(contentOf(response).decoded())), response.Err()
	}}
}

// readReferenced reads a file that another file named, and the user did not.
func (s *Scraper) readReferenced(name string) ([]byte, error) {
	project, err := s.project()
	switch {
	case err != nil:
		return nil, err
	case protect.For(project).Secret(name):
		return nil, errors.New("it may hold secrets")
	case !isOneOf(strings.ToLower(path.Ext(name)), ".json .yaml .yml .js"):
		return nil, errors.New("it is not named as JSON or YAML")
	}
	_, body, err := s.readFile(name)
	return body, err
}
