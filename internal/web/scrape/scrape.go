// Package scrape turns sources into pages. A source is a URL, a file
// or standard input, and it passes through three steps:
//
//	locate   what does it name?
//	load     over HTTP or in the browser, into a document: HTML, Markdown, a converted file or data
//	view     the part that was asked for: a section, an outline, links, an answer, one page of many
//
// A crawl loads the pages that its sources lead to in the same way. Files are named for their step: load_*, view_*
// and crawl_*.
//
// A source's failure is its Page's Err and holds up no other source. Pages come
// in an order that does not depend on timing. Whatever was left out is named in
// the Page's Notes. By default nothing local can be read: see Scraper and Options.Reach.
package scrape

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/url"
	"os"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/web/fetch"
)

// Scraper reads sources. It is safe for concurrent use, and worth keeping, for its connections.
type Scraper struct {
	HTTP    fetch.Client
	Project *config.Project // for the browser's settings and the secret files; by default, that of the current folder

	// OpenFile opens a file that a source names, or refuses to. If it is nil, no
	// file is read. With os.Open, any is. A missing file must be an fs.ErrNotExist.
	OpenFile func(path string) (*os.File, error)
	AnyFile  bool      // OpenFile refuses nothing, so the browser may load the scripts beside a file
	Stdin    io.Reader // if nil, StdinSource is refused

	Note func(string) // if set, told of slow steps and of what a crawl passed over
}

// Pages yields the pages of a job that has passed its Check. It stops early when ctx ends, so look at ctx.Err afterwards.
func (s *Scraper) Pages(ctx context.Context, job Job) iter.Seq[*Page] {
	pages := s.ReadAll(ctx, job.Sources, job.Options)
	if job.Crawl != nil {
		pages = s.Crawl(ctx, job.Sources, job.Options, *job.Crawl)
	}
	if job.Best > 0 {
		return s.best(pages, job.Query, job.Best)
	}
	return pages
}

// Read reads one source.
func (s *Scraper) Read(ctx context.Context, source string, options Options) *Page {
	doc, err := s.document(ctx, source, options)
	return view(ctx, withoutPassword(source), doc, err, options)
}

func (s *Scraper) document(ctx context.Context, source string, options Options) (*document, error) {
	if source == StdinSource {
		if s.Stdin == nil {
			return nil, errors.New("standard input cannot be read here")
		}
		body, err := fetch.ReadAll(s.Stdin, 0)
		if err != nil {
			return nil, err
		}
		return visit{Options: options, scraper: s, reach: options.Reach}.local(ctx, content{body: body})
	}
	u, body, err := s.locate(source)
	if err != nil {
		return nil, err
	}
	if fetch.IsWeb(u) {
		return s.newVisit(u, options).load(ctx)
	}
	return s.newVisit(u, options).local(ctx, content{body: body, name: u.Path})
}

// local makes a document of a file or of standard input.
func (v visit) local(ctx context.Context, c content) (*document, error) {
	doc := &document{url: v.url, reach: v.reach}
	if v.BaseURL != "" {
		doc.url, _ = url.Parse(v.BaseURL) // Job.Check has vetted it
		if v.url != nil {
			doc.url.Fragment = cmp.Or(v.url.Fragment, doc.url.Fragment)
		}
	}
	if err := v.parse(ctx, doc, c); err != nil {
		return doc, err
	}
	return v.loadLocal(ctx, doc)
}

// ReadAll reads sources side by side, and yields their pages in the order
// given. It stops early when ctx ends, so look at ctx.Err afterwards.
func (s *Scraper) ReadAll(ctx context.Context, sources []string, options Options) iter.Seq[*Page] {
	return func(yield func(*Page) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		limit := min(cmp.Or(options.MaxConcurrent, DefaultMaxConcurrent), len(sources))
		running := make(chan struct{}, limit)
		// Finished pages wait behind a slow one, but only so many.
		results := make(chan chan *Page, limit*lookahead)
		go func() {
			defer close(results)
			for _, source := range sources {
				result := make(chan *Page, 1)
				if !send(ctx, results, result) || !send(ctx, running, struct{}{}) {
					return
				}
				go func() {
					result <- s.Read(ctx, source, options)
					<-running
				}()
			}
		}()
		for result := range results {
			if page, ok := receive(ctx, result); !ok || !yield(page) {
				return
			}
		}
	}
}

// lookahead is how many pages each worker may be ahead of the reader.
const lookahead = 4

func send[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}

func receive[T any](ctx context.Context, from <-chan T) (value T, ok bool) {
	select {
	case value = <-from:
	case <-ctx.Done():
	}
	return value, ctx.Err() == nil
}

func (s *Scraper) project() (*config.Project, error) {
	if s.Project != nil {
		return s.Project, nil
	}
	return config.Find(".")
}

func (s *Scraper) notef(format string, args ...any) {
	if s.Note != nil {
		s.Note(fmt.Sprintf(format, args...))
	}
}
