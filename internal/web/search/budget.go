package search

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/text/passage"
)

const (
	remarkNoMatch = "[Nothing on this page matches the query.]"
	remarkNoRoom  = "[No room is left for what matches here.]"
)

func notePassages(ctx context.Context) string {
	readPage := "web_scraper URL --query WORDS"
	if option.InTool(ctx) {
		readPage = "read_page with query"
	}
	return fmt.Sprintf("Best passages only. For more, raise %s, or read a page: %s", option.Spell(ctx, "max-chars"), readPage)
}

func noteCut(ctx context.Context) string {
	return fmt.Sprintf("Cut to fit: raise %s for the rest.", option.Spell(ctx, "max-chars"))
}

func (r *Report) size() int { return utf8.RuneCountInString(r.Text()) }

// fit makes Text at most limit characters long, and spends what the list of results leaves on passages.
func (r *Report) fit(ctx context.Context, limit int) {
	reading := 0
	for _, answer := range r.Answers {
		if pages := answer.readPages(); len(pages) > 0 {
			reading++
			r.Note = notePassages(ctx)
			for _, page := range pages {
				page.remark = remarkNoMatch + "\n" // keeps room for any remark
			}
		}
	}
	if limit == 0 {
		return
	}
	// Passages are what was asked for, so the list may take only half of the room.
	listLimit := limit
	if reading > 0 {
		listLimit = limit / 2
	}
	if r.size() > listLimit {
		r.Note, r.hideSnippets = noteCut(ctx), reading > 0
	}
	r.dropResults(listLimit, 1)
	r.hideSnippets = r.hideSnippets || r.size() > limit
	r.dropResults(limit, 0)
	for _, answer := range r.Answers {
		if len(answer.readPages()) > 0 {
			answer.choosePassages((limit - r.size()) / reading)
			reading--
		}
	}
	// With no result left, the queries' own lines may still be too long.
	if r.size() > limit {
		r.cutAt = limit - len("\n\n[]\n"+r.Note)
	}
}

// dropResults shortens the longest answer until the text fits, or no answer has more than keep results.
func (r *Report) dropResults(limit, keep int) {
	for r.size() > limit {
		longest := &r.Answers[0]
		for i := range r.Answers {
			if len(r.Answers[i].Results) >= len(longest.Results) {
				longest = &r.Answers[i]
			}
		}
		if len(longest.Results) <= keep {
			return
		}
		longest.Results, longest.cut = longest.Results[:len(longest.Results)-1], true
	}
}

func (a Answer) readPages() []*Result {
	var pages []*Result
	for i, result := range a.Results {
		if result.Markdown != nil && result.Error == "" {
			pages = append(pages, &a.Results[i])
		}
	}
	return pages
}

func (a Answer) choosePassages(budget int) {
	pages := a.readPages()
	texts := make([]string, len(pages))
	for i, result := range pages {
		texts[i] = result.page
	}
	for i, excerpt := range passage.Fill(texts, pageQuery(a.Query), max(budget, 1)) {
		*pages[i].Markdown, pages[i].page = excerpt.Text, ""
		switch {
		case !excerpt.Matched:
			pages[i].remark = remarkNoMatch
		case excerpt.Text == "":
			pages[i].remark = remarkNoRoom
		default:
			pages[i].remark = ""
		}
	}
}
