package webscraper

import (
	"errors"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/web/fetch"
	"github.com/devinify/devinify/internal/web/scrape"
)

type readOptions struct {
	scrape.Job
	bounds scrape.CrawlOptions

	outputDir          string
	headers, fields    []string
	depth              int
	crawl, json, debug bool
}

func newRead(streams *console.Streams) *cobra.Command {
	opts := readOptions{Job: scrape.Job{Options: scrape.Options{Reach: fetch.Anywhere}}}
	cmd := &cobra.Command{
		Use:   "web_scraper URL|FILE|-...",
		Short: "Read web pages as Markdown, and drive a browser",
		Long: `Reads web pages, PDF, docx, xlsx, pptx, EPUB and notebooks as Markdown: the main
content, with absolute links and exact code blocks. Text, source code, JSON, YAML
and CSV come out as they are.

A #fragment gives one part: a section or an OpenAPI operation (see --outline),
#page=3 or #page=3-5 of a PDF, #L20-L30 of source code, #/a/0 of JSON or YAML.

Limits: a source may have 64 MiB and 2,000,000 tags, and a document may unpack to
256 MiB. JSON nests 10,000 deep, and XML 512. OpenAPI may refer to 5,000 files of
64 MiB in all. A PDF gets 1 GiB for each of four workers. A request gets 20 redirects,
5 meta refreshes, and 2 retries after a dropped connection or HTTP 408, 429, 500 or
502-504; Retry-After is obeyed up to the timeout. A crawl waits up to 5 minutes for
that and 60 s for Crawl-delay, keeps 200,000 URLs, and gives up after 2,000 pages in
a row that --include does not match.

Exit codes: 0 done, 1 a source failed, 2 wrong usage, 3 the site refused us.`,
		Example: `  web_scraper https://go.dev/doc/effective_go --outline
  web_scraper 'https://go.dev/doc/effective_go#defer'
  web_scraper https://go.dev/ref/spec --query 'range over func' --max-chars 8000
  web_scraper https://go.dev/doc/ --crawl --limit 500 --query 'vendor dependencies' --best 3 --max-chars 2000
  web_scraper openapi.json --query 'create a pull request'
  web_scraper https://example.com/prices.csv > prices.csv
  web_scraper https://example.com/blog/ --crawl --include '/blog/*' --limit 100 --json --fields url,published`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, sources []string) error {
			if err := opts.complete(cmd, sources); err != nil {
				return err
			}
			return runRead(cmd, streams, &opts)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&opts.Query, "query", "", "only the sections that best answer these `WORDS`: a question, plus the names you expect in the answer")
	flags.IntVar(&opts.Best, "best", 0, "with --query, only the `N` pages that answer best; with --crawl, this searches a site")
	flags.BoolVar(&opts.Outline, "outline", false, "list the sections, keys or operations, with anchors and sizes")
	flags.BoolVar(&opts.Links, "links", false, "list the page's links")
	flags.BoolVar(&opts.NoLinks, "no-links", false, "keep the text of links, and drop their targets")
	flags.IntVar(&opts.MaxChars, "max-chars", 0, "at most `N` characters of each page")
	flags.IntVar(&opts.Offset, "offset", 0, "skip the first `N` characters")
	flags.StringVar(&opts.Selector, "selector", "", "only the elements that match this `CSS`")
	flags.BoolVar(&opts.Full, "full", false, "the whole page, menus and footers included")
	flags.BoolVar(&opts.Classes, "classes", false, "keep tag, class and id names, to write a crawler with")
	flags.BoolVar(&opts.Raw, "raw", false, "the source's bytes, unconverted")

	flags.BoolVar(&opts.crawl, "crawl", false, "follow same-site links, sitemaps and feeds")
	flags.IntVar(&opts.bounds.Limit, "limit", 0, "crawl until `N` pages are printed")
	flags.IntVar(&opts.depth, "depth", 0, "crawl at most `N` links from the start")
	flags.StringArrayVar(&opts.bounds.Include, "include", nil, "print only crawled pages whose path matches `GLOB`, in which * crosses slashes (repeatable)")

	flags.BoolVar(&opts.json, "json", false, "print one line of JSON a page")
	flags.StringSliceVar(&opts.fields, "fields", nil, "print only these JSON `FIELDS`: "+scrape.Fields)
	flags.StringVar(&opts.outputDir, "output-dir", "", "write one file a page into `DIR`, and print their paths")

	flags.StringVar((*string)(&opts.Render), "render", string(scrape.RenderAuto), "`WHEN` to use the browser: auto, always or never")
	flags.StringVar(&opts.WaitFor, "wait-for", "", "use the browser, and wait for an element that matches this `CSS`")
	flags.Var(newSeconds(&opts.Timeout), "timeout", "give up on a page after `D`, such as 10s or 2m (default 30s)")
	flags.StringArrayVar(&opts.headers, "header", nil, "send `'K: V'` to the named hosts only (repeatable)")
	flags.StringVar(&opts.BaseURL, "base-url", "", "the `URL` that a file or stdin came from, for its links")
	flags.IntVar(&opts.MaxConcurrent, "max-concurrent", scrape.DefaultMaxConcurrent, "load at most `N` pages at once")
	flags.BoolVar(&opts.debug, "debug", false, "log each request on stderr")
	return cmd
}

// complete builds the job. It checks only what a job cannot tell: flags that were given an empty value, and those that shape the output.
func (o *readOptions) complete(cmd *cobra.Command, sources []string) (err error) {
	given := cmd.Flags().Changed
	switch {
	case o.MaxConcurrent == 0:
		return fault.Usage("--max-concurrent must be at least 1")
	case given("query") && o.Query == "":
		return fault.Usage("--query needs some words")
	case given("best") && o.Best == 0:
		return fault.Usage("--best needs a number of pages, and --query")
	case !o.crawl && (given("limit") || given("depth") || given("include")):
		return fault.Usage("--limit, --depth and --include need --crawl. To limit a page's length, use --max-chars")
	case given("limit") && o.bounds.Limit == 0:
		return fault.Usage("--limit must be at least 1")
	}
	o.Sources, o.json = sources, o.json || given("fields")
	o.fields, err = scrape.CheckFields(o.fields)
	if err != nil {
		return err
	}
	o.Header, err = scrape.ParseHeader(o.headers)
	if err != nil {
		return err
	}
	if given("depth") {
		o.bounds.Depth = &o.depth
	}
	if o.crawl {
		o.Crawl = &o.bounds
	}
	return o.Check(cmd.Context())
}

func runRead(cmd *cobra.Command, streams *console.Streams, opts *readOptions) error {
	ctx := cmd.Context()
	project, err := config.Find(".")
	if err != nil {
		return err
	}
	out := &printer{readOptions: *opts, streams: streams, progress: streams.Progress("pages"), several: opts.crawl || len(opts.Sources) > 1}
	defer out.finish()
	if out.several {
		// A small heap is collected for every page or two, which is a fifth of all the work.
		// The collector counts this block, but it is never touched, so it takes no memory.
		defer runtime.KeepAlive(make([]byte, 20<<20))
	}
	scraper := &scrape.Scraper{Project: project, OpenFile: os.Open, AnyFile: true, Stdin: streams.In, Note: out.note}
	if opts.debug {
		scraper.HTTP.Logf = streams.Notef
	}

	opts.bounds.Progress = func(visited, yielded int) {
		if opts.bounds.Limit > 0 {
			out.progress.Set(yielded, opts.bounds.Limit)
		} else {
			out.progress.Set(visited, 0)
		}
	}
	code := 0
	for page := range scraper.Pages(ctx, opts.Job) {
		if errors.Is(page.Err, os.ErrNotExist) {
			page.Err = withSuggestion(cmd, page)
		}
		if page.Err == nil {
			page.Err = out.checkPrintable(page)
		}
		if err := out.print(page); err != nil {
			return err
		}
		// Exit 3 promises that every failure was a refusal.
		if page.Err != nil && code != fault.CodeFailed {
			code = fault.Code(page.Err)
		}
	}
	if ctx.Err() != nil || code == 0 {
		return ctx.Err()
	}
	return fault.Exit(code)
}

// withSuggestion catches a misspelt subcommand, which looks like a missing file.
func withSuggestion(cmd *cobra.Command, page *scrape.Page) error {
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(page.URL); len(near) > 0 {
		return fault.Usage("no such file or command; did you mean `web_scraper %s`?", near[0])
	}
	return page.Err
}
