package tool

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/devinify/devinify/internal/web/fetch"
	"github.com/devinify/devinify/internal/web/scrape"
)

type readPageInput struct {
	URLs     stringOrList  `json:"urls"`
	Query    string        `json:"query,omitempty" jsonschema:"keep only what answers this: a question, plus names you expect"`
	Outline  bool          `json:"outline,omitempty" jsonschema:"list the sections"`
	Links    bool          `json:"links,omitempty" jsonschema:"list the links"`
	NoLinks  bool          `json:"no_links,omitempty"`
	Selector string        `json:"selector,omitempty" jsonschema:"CSS: only this part"`
	Full     bool          `json:"full,omitempty" jsonschema:"menus too"`
	Render   scrape.Render `json:"render,omitempty" enum:"auto always never"`
	WaitFor  string        `json:"wait_for,omitempty" jsonschema:"CSS"`
	MaxChars int           `json:"max_chars,omitempty" jsonschema:"for each page; 8000 in all by default"`
	Offset   int           `json:"offset,omitempty"`
}

const mostPagesAtOnce = 10

func (b *Box) readPageTool() Tool {
	return Define(Tool{Name: "read_page", ReadOnly: true, OpenWorld: true,
		Description: "Read web pages, PDFs, Office files, OpenAPI or project files as Markdown. Runs JavaScript when needed. URL#anchor, #page=3, #L5-L9 or #/json/pointer gives one part."}, b.readPage)
}

func (b *Box) readPage(ctx context.Context, in readPageInput) (Result, error) {
	if len(in.URLs) == 0 || len(in.URLs) > mostPagesAtOnce {
		return Result{}, fmt.Errorf("give from 1 to %d urls; crawl takes more", mostPagesAtOnce)
	}
	const headingAndNotes = 400
	job := scrape.Job{Sources: in.URLs, Options: scrape.Options{
		Reach: fetch.Anywhere, Query: in.Query, Outline: in.Outline, Links: in.Links, NoLinks: in.NoLinks,
		Selector: in.Selector, Full: in.Full, Render: in.Render, WaitFor: in.WaitFor,
		MaxChars: cmp.Or(in.MaxChars, Budget/len(in.URLs)-headingAndNotes), Offset: in.Offset,
	}}
	if in.Query != "" && in.MaxChars == 0 {
		job.MaxChars = max(job.MaxChars-headingAndNotes, headingAndNotes) // its notes are longer
	}
	if err := job.Check(ctx); err != nil {
		return Result{}, err
	}
	return Text(showPages(ctx, b.scraper.Pages(ctx, job), len(in.URLs) > 1))
}

// showPages words pages as web_scraper does, each under a banner if there may be several.
func showPages(ctx context.Context, pages iter.Seq[*scrape.Page], several bool) (string, error) {
	var texts []string
	failed := 0
	for page := range pages {
		if page.Err != nil && !several {
			return "", page.Err
		}
		if page.Err != nil {
			failed++
		}
		text := page.Text()
		if several {
			text = page.Banner() + text
		}
		texts = append(texts, text)
		progress(ctx)(len(texts), 0)
	}
	return strings.Join(texts, "\n"), pagesError(ctx, failed, len(texts))
}

type crawlInput struct {
	URL     string   `json:"url"`
	Limit   int      `json:"limit,omitempty" jsonschema:"pages; 50 by default"`
	Include []string `json:"include,omitempty" jsonschema:"path globs, such as /blog/**"`
	Depth   *int     `json:"depth,omitempty"`
	Query   string   `json:"query,omitempty" jsonschema:"instead, give the sections of the site that best answer this"`
}

func (b *Box) crawlTool() Tool {
	return Define(Tool{Name: "crawl", OpenWorld: true,
		Description: "List a site's pages with dates and titles, by links, sitemap or feed, and save their text for batch."}, b.crawl)
}

func (b *Box) crawl(ctx context.Context, in crawlInput) (Result, error) {
	bounds := &scrape.CrawlOptions{Limit: cmp.Or(in.Limit, 50), Include: in.Include, Depth: in.Depth}
	bounds.Progress = func(_, yielded int) { progress(ctx)(yielded, bounds.Limit) }
	job := scrape.Job{Sources: []string{in.URL}, Options: scrape.Options{Reach: fetch.Anywhere, Query: in.Query}, Crawl: bounds}
	if in.Query != "" {
		job.Best = 3
		job.MaxChars = Budget / (job.Best + 1)
	}
	if err := job.Check(ctx); err != nil {
		return Result{}, err
	}
	var passedOver notes
	pages := (&scrape.Scraper{Project: b.project, Note: passedOver.add}).Pages(ctx, job)
	if in.Query != "" {
		text, err := showPages(ctx, pages, true)
		return b.fit(passedOver.String()+text, err)
	}
	file, name, err := b.CreateOutput(".jsonl")
	if err != nil {
		return Result{}, err
	}
	defer file.Close()

	var listing strings.Builder
	saved, failed := 0, 0
	for page := range pages {
		if page.Err != nil {
			failed++
			fmt.Fprintf(&listing, "%s\tError: %s\n", page.URL, page.Err)
			continue
		}
		if _, err := file.Write(page.JSON([]string{"url", "title", "published", "markdown"}, "")); err != nil {
			return Result{}, err
		}
		saved++
		fmt.Fprintf(&listing, "%s\t%s\t%s\n", page.URL, page.Published, page.Title)
	}
	if err := file.Close(); err != nil {
		return Result{}, err
	}
	heading := fmt.Sprintf("Saved %d pages in %s, with the fields url, title, published and markdown.\n", saved, name)
	return b.fit(heading+passedOver.String()+listing.String(), pagesError(ctx, failed, saved+failed))
}

func pagesError(ctx context.Context, failed, all int) error {
	if ctx.Err() != nil || failed == 0 {
		return ctx.Err()
	}
	return fmt.Errorf("%d of %d pages failed", failed, all)
}
