package scrape

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/convert"
	"github.com/devinify/devinify/internal/text/convert/pdf"
	"github.com/devinify/devinify/internal/web/browser"
)

var errNotPDF = errors.New("it is not a PDF")

// Screenshot pictures a web page in the browser, or draws the page of a PDF that its #page=N names.
func (s *Scraper) Screenshot(ctx context.Context, client browser.Client, visit browser.Visit, view browser.View) (browser.Shot, error) {
	if err := view.Check(); err != nil {
		return browser.Shot{}, err
	}
	source, _, _ := strings.Cut(strings.ToLower(visit.URL), "#")
	path, _, _ := strings.Cut(source, "?")
	if strings.HasSuffix(path, ".pdf") {
		// A site that shows a repository's files has web pages of such names.
		if shot, err := s.drawPDF(ctx, visit, view); !errors.Is(err, errNotPDF) {
			return shot, err
		}
	}
	shot, err := client.Screenshot(ctx, visit, view)
	if !errors.Is(err, browser.ErrDownload) {
		return shot, err
	}
	shot, err = s.drawPDF(ctx, visit, view)
	if errors.Is(err, errNotPDF) {
		return shot, browser.ErrDownload
	}
	return shot, err
}

func (s *Scraper) drawPDF(ctx context.Context, visit browser.Visit, view browser.View) (browser.Shot, error) {
	source, fragment, _ := strings.Cut(visit.URL, "#")
	page := s.Read(ctx, source, Options{Raw: true, Reach: visit.Reach, Header: visit.Header, Timeout: visit.Timeout})
	if page.Err != nil {
		return browser.Shot{}, fmt.Errorf("%s: %w", page.URL, page.Err)
	}
	if convert.Detect("", page.Bytes) != convert.PDF {
		return browser.Shot{}, errNotPDF
	}
	pages, named := pdf.ParsePages(fragment)
	switch {
	case fragment != "" && (!named || pages.Last != pages.First):
		return browser.Shot{}, fault.Usage("a picture is of one page of a PDF, as in #page=3, and not #%s", fragment)
	case view.Selector != "":
		return browser.Shot{}, fault.Usage("a PDF has no elements for %s to match", option.Spell(ctx, "selector"))
	}
	picture, total, err := pdf.Picture(ctx, page.Bytes, max(pages.First, 1), cmp.Or(view.Width, browser.DefaultWidth))
	if err != nil {
		return browser.Shot{}, err
	}
	shot := browser.Shot{PNG: picture}
	if !named && total > 1 {
		shot.Problems = []string{"This is the first of " + plain.Count(total, "page") + ". Add #page=N for another."}
	}
	return shot, nil
}
