package scrape

import "context"

// Render says when a page goes to the browser.
type Render int

// The values of --render.
const (
	RenderAuto Render = iota
	RenderAlways
	RenderNever
)

// load loads a web address.
func (s *Scraper) load(ctx context.Context, v visit) (*document, error) {
	return s.overHTTP(ctx, v)
}

// loadLocal finishes loading a file or standard input, which doc holds as it was read.
func (s *Scraper) loadLocal(_ context.Context, _ visit, doc *document) (*document, error) {
	return doc, nil
}
