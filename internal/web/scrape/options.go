package scrape

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/web/fetch"
)

// DefaultMaxConcurrent is how many sources are read at once unless Options say otherwise.
const DefaultMaxConcurrent = 5

// Render says when a page goes to the browser.
type Render string

// The values of Render. The zero value is RenderAuto too.
const (
	RenderAuto   Render = "auto"
	RenderAlways Render = "always"
	RenderNever  Render = "never"
)

// The options that messages name.
const (
	optBaseURL       option.Name = "base-url"
	optBest          option.Name = "best"
	optClasses       option.Name = "classes"
	optDepth         option.Name = "depth"
	optFull          option.Name = "full"
	optInclude       option.Name = "include"
	optLimit         option.Name = "limit"
	optLinks         option.Name = "links"
	optMaxChars      option.Name = "max-chars"
	optMaxConcurrent option.Name = "max-concurrent"
	optNoLinks       option.Name = "no-links"
	optOffset        option.Name = "offset"
	optOutline       option.Name = "outline"
	optQuery         option.Name = "query"
	optRaw           option.Name = "raw"
	optRender        option.Name = "render"
	optSelector      option.Name = "selector"
	optTimeout       option.Name = "timeout"
	optWaitFor       option.Name = "wait-for"
)

// Options say how to read sources, and which part of each is wanted. Each is
// the web_scraper flag of the same name. The zero value gives a public page's main content.
type Options struct {
	Reach         fetch.Reach   // fetch.Anywhere for what the user named
	Header        http.Header   // goes only to the server that a source names
	Timeout       time.Duration // for each attempt; fetch.DefaultTimeout if zero
	MaxConcurrent int
	Render        Render
	WaitFor       string
	BaseURL       string // the URL that a file or standard input came from

	Raw      bool
	Full     bool
	Selector string
	Classes  bool
	Links    bool
	NoLinks  bool
	Outline  bool
	Query    string
	MaxChars int // 0 is no limit
	Offset   int
}

// Job is all that one command or tool asks for.
type Job struct {
	Sources []string
	Options
	Crawl *CrawlOptions // nil reads only the sources
	Best  int           // if not 0, only this many pages, those that best answer the query
}

// Check returns a usage error for a job that makes no sense.
func (j Job) Check(ctx context.Context) error {
	bounds := cmp.Or(j.Crawl, &CrawlOptions{})
	negative := given(map[option.Name]bool{
		optMaxChars: j.MaxChars < 0, optOffset: j.Offset < 0, optMaxConcurrent: j.MaxConcurrent < 0,
		optBest: j.Best < 0, optLimit: bounds.Limit < 0, optDepth: bounds.Depth != nil && *bounds.Depth < 0,
	})
	base, _ := url.Parse(j.BaseURL)
	for i, source := range j.Sources {
		switch {
		case strings.TrimSpace(source) == "":
			return fault.Usage("one of the sources is empty")
		case source == StdinSource && slices.Index(j.Sources, source) < i:
			return fault.Usage("standard input can be read only once")
		case j.Crawl != nil && startURL(source) == nil:
			return fault.Usage("a crawl needs an http or https URL, and %s is not one", withoutPassword(source))
		}
	}
	switch {
	case len(j.Sources) == 0:
		return fault.Usage("name a URL, a file, or - for standard input\nSee `web_scraper --help`")
	case len(negative) > 0:
		return usage(ctx, "%s cannot be negative", negative[0])
	case j.Render != "" && !plain.IsOneOf(string(j.Render), "auto always never"):
		return usage(ctx, "%s must be auto, always or never", optRender)
	case j.Best > 0 && j.Query == "":
		return usage(ctx, "%s needs a number of pages, and %s", optBest, optQuery)
	case j.Query != "" && strings.TrimSpace(j.Query) == "":
		return usage(ctx, "%s needs some words", optQuery)
	case j.Render == RenderNever && j.WaitFor != "":
		return usage(ctx, "%s needs the browser, so it does not go with %s never", optWaitFor, optRender)
	case j.Query != "" && j.Offset > 0:
		return usage(ctx, "%s does not go with %s, which picks the best sections that fit; raise %s to get more",
			optOffset, optQuery, optMaxChars)
	case j.BaseURL != "" && (base == nil || !fetch.IsWeb(base) && base.Scheme != "file"):
		return usage(ctx, "%s must be a whole URL, such as https://example.com/docs/", optBaseURL)
	}
	_, err := compileIncludes(ctx, bounds.Include)
	return cmp.Or(err, j.checkView(ctx), extract.CheckSelector(j.Selector))
}

func (o Options) checkView(ctx context.Context) error {
	// These say what is shown, so only one can be given.
	views := given(map[option.Name]bool{
		optRaw: o.Raw, optQuery: o.Query != "", optLinks: o.Links, optOutline: o.Outline, optClasses: o.Classes,
	})
	if o.Raw {
		views = append(views, given(map[option.Name]bool{
			optNoLinks: o.NoLinks, optSelector: o.Selector != "", optFull: o.Full,
			optMaxChars: o.MaxChars > 0, optOffset: o.Offset > 0,
		})...)
	}
	if o.Links && o.NoLinks {
		views = append(views, optNoLinks)
	}
	if len(views) > 1 {
		return usage(ctx, "%s does not go with %s", views[0], views[1])
	}
	return nil
}

func given(options map[option.Name]bool) []option.Name {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(options)), func(name option.Name) bool { return !options[name] })
}

// usage is a usage error in which each option.Name among args is spelled for the caller.
func usage(ctx context.Context, format string, args ...any) error {
	for i, arg := range args {
		if name, ok := arg.(option.Name); ok {
			args[i] = option.Spell(ctx, name)
		}
	}
	return fault.Usage(format, args...)
}

// needsHTML reports whether the options ask for something that Markdown cannot give.
func (o Options) needsHTML() bool { return o.Full || o.Classes || o.Selector != "" }

// wantsBrowser reports whether the caller asked for the browser, whatever the page.
func (o Options) wantsBrowser() bool { return o.Render == RenderAlways || o.WaitFor != "" }

// ParseHeader reads lines of the form "Name: value". Its errors quote no value, which may be a secret.
func ParseHeader(lines []string) (http.Header, error) {
	header := http.Header{}
	for _, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fault.Usage("--header must be a name, a colon and a value on one line, such as 'Accept-Language: de'")
		}
		header.Add(name, value)
	}
	return header, nil
}
