package search

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract/dom"
	"github.com/devinify/devinify/internal/web/scrape"
)

// No page gets longer than readTimeout. Once half have answered, and one is read, the others get only stragglerGrace more.
const (
	readTimeout    = 10 * time.Second
	stragglerGrace = 3 * time.Second
)

var errSlowPage = errors.New("the page was too slow, and was not waited for")

// read fetches an answer's top results at once.
func (e *Engine) read(ctx context.Context, answer *Answer, count int) {
	results := answer.Results[:min(count, len(answer.Results))]
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	type arrival struct {
		index int
		page  *scrape.Page
	}
	arrivals := make(chan arrival, len(results))
	// With no way to open files, a scraper refuses them.
	e.prepare.Do(func() { e.scraper.Project = e.Project })
	for i, result := range results {
		results[i].Markdown, results[i].Error = new(string), errSlowPage.Error()
		// The query chooses the passages, so a fragment must not narrow the page first.
		link := result.URL
		if page, fragment, _ := strings.Cut(link, "#"); !dom.IsRoute(fragment) {
			link = page
		}
		options := scrape.Options{Reach: answer.reach}
		go func() { arrivals <- arrival{i, e.scraper.Read(ctx, link, options)} }()
	}

	var grace <-chan time.Time
	deadline, good, lastErr := time.After(readTimeout), 0, errSlowPage
waiting:
	for answered := 1; answered <= len(results); answered++ {
		select {
		case got := <-arrivals:
			result := &results[got.index]
			if got.page.Err != nil {
				lastErr = got.page.Err
				result.Error = plain.Shorten(plain.OneLine(got.page.Err.Error()), 200)
			} else {
				result.page, result.Error = got.page.Markdown, ""
				good++
			}
			if grace == nil && good > 0 && 2*answered >= len(results) {
				grace = time.After(stragglerGrace)
			}
		case <-grace:
			break waiting
		case <-deadline:
			break waiting
		}
	}
	if good == 0 && len(results) > 0 {
		// One site's refusal is not the search's, so the error's kind is dropped.
		answer.readErr = fmt.Errorf("none of the pages could be read. The last one: %s", lastErr.Error())
	}
}
