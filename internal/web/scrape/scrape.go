// Package scrape turns sources into pages. A source is a URL, a file
// or standard input, and it passes through three steps:
//
//	locate   what does it name?
//	load     over HTTP or in the browser, into a document: HTML, Markdown, a converted file or data
//	view     the part that was asked for: a section, an outline, links, an answer, one page of many
//
// A crawl loads the pages that its sources lead to in the same way. Files are named for their step:
// load_*, view_* and crawl_*.
//
// A source's failure is its Page's Err and holds up no other source. Pages come
// in an order that does not depend on timing. Whatever was left out is named in
// the Page's Notes. By default nothing local can be read: see Scraper and Options.Reach.
package scrape

import (
	"cmp"
	"context"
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
	return s.open(ctx, source, options).view(withoutPassword(source))
}

func (s *Scraper) open(ctx context.Context, source string, options Options) *document {
	u, body, err := s.locate(source)
	if err != nil {
		return failed(err)
	}
	v := s.newVisit(ctx, u, options)
	if fetch.IsWeb(u) {
		return v.load()
	}
	if options.BaseURL != "" {
		v.url, _ = url.Parse(options.BaseURL) // Job.Check has vetted it
		v.url.Fragment = cmp.Or(u.Fragment, v.url.Fragment)
	}
	return v.parse(Page{}, content{body: body, name: u.Path}).completed()
}

// ReadAll reads sources side by side, and yields their pages in the order
// given. It stops early when ctx ends, so look at ctx.Err afterwards.
func (s *Scraper) ReadAll(ctx context.Context, sources []string, options Options) iter.Seq[*Page] {
	return func(yield func(*Page) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		pages := newLoader[int, *Page](options)
		defer close(pages.jobs)
		for turn := range sources {
			for i := turn; i < min(turn+pages.window, len(sources)); i++ {
				pages.start(i, func() *Page { return s.Read(ctx, sources[i], options) })
			}
			if page, ok := pages.take(ctx, turn); !ok || !yield(page) {
				return
			}
		}
	}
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
