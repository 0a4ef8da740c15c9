package search

import (
	"context"
	"fmt"
	"net/url"

	"github.com/devinify/devinify/internal/web/browser"
	"github.com/devinify/devinify/internal/web/fetch"
)

// haveBrowser reports whether a browser is ready. A search never downloads one.
func (d duckDuckGo) haveBrowser() bool {
	setup, err := browser.Find(d.engine.Project)
	return err == nil && setup.Missing() == nil
}

// visit asks for a results page in the warm browser, whose handshake is a real one.
func (d duckDuckGo) visit(ctx context.Context, base *url.URL, form url.Values) (*fetch.Response, error) {
	target := *base
	target.RawQuery = form.Encode()
	client := browser.Client{Project: d.engine.Project}
	visit := browser.Visit{URL: target.String(), Timeout: requestTimeout}
	if d.base.String() != duckDuckGoURL {
		visit.Reach = fetch.Anywhere
	}
	page, err := client.Render(ctx, visit)
	if err != nil {
		return nil, fmt.Errorf("cannot search DuckDuckGo in the browser: %w", err)
	}
	return &fetch.Response{Status: page.Status, Body: []byte(page.HTML)}, nil
}
