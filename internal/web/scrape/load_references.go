package scrape

import (
	"errors"
	"net/url"
	"path"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/text/structured"
	"github.com/devinify/devinify/internal/web/fetch"
)

// source is text from v's URL, with the right to open what that refers to.
// A file may be a stranger's, so it leads to no private address.
func (v visit) source(text string) structured.Source {
	v.url, _ = url.Parse(withoutFragment(v.url))
	v.redirect = nil
	if !fetch.IsWeb(v.url) {
		v.reach = fetch.Public
	}
	return structured.Source{URL: v.url, Text: text, Open: v.openReference}
}

func (v visit) openReference(to *url.URL) (structured.Source, error) {
	isBetweenFiles := to.Scheme == "file" && v.url.Scheme == "file"
	v.url = to
	if isBetweenFiles {
		body, err := v.scraper.readReferenced(fetch.PathOf(to))
		return v.source(string(content{body: body}.decoded())), err
	}
	response, err := v.get()
	if err != nil {
		return structured.Source{}, err
	}
	v.url, v.reach = response.URL, response.Reach
	return v.source(string(contentOf(response).decoded())), response.Err()
}

// readReferenced reads a file that another file named, and the user did not.
func (s *Scraper) readReferenced(name string) ([]byte, error) {
	project, err := s.project()
	switch {
	case err != nil:
		return nil, err
	case protect.For(project).Secret(name):
		return nil, errors.New("it may hold secrets")
	case !plain.IsOneOf(strings.ToLower(path.Ext(name)), ".json .yaml .yml .js"):
		return nil, errors.New("it is not named as JSON or YAML")
	}
	_, body, err := s.readFile(name)
	return body, err
}
