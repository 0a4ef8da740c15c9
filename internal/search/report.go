package search

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/passage"
)

// Report holds the answers of one call, in the order of its queries.
type Report struct {
	Answers []Answer
	// Note says what the budget left out, and how to get it.
	Note string

	hideSnippets bool
}

// Text renders the report for a reader. It is empty if the only query failed.
func (r *Report) Text() string {
	var paragraphs []string
	for _, answer := range r.Answers {
		if len(r.Answers) > 1 {
			paragraphs = append(paragraphs, "=== Query: "+answer.Query+" ===")
		}
		for i, result := range answer.Results {
			head := fmt.Sprintf("=== Result %d ===\nURL: %s\nTitle: %s", i+1, result.URL, result.Title)
			if !r.hideSnippets {
				head += "\nSnippet: " + result.Snippet
			}
			paragraphs = append(paragraphs, head)
			if body := result.body(); body != "" {
				paragraphs = append(paragraphs, body)
			}
		}
		if answer.Empty() {
			paragraphs = append(paragraphs, "No results for: "+answer.Query)
		} else if answer.Err != nil && len(r.Answers) > 1 {
			cause, _, _ := strings.Cut(answer.Err.Error(), "\n")
			paragraphs = append(paragraphs, "[Failed: "+shorten(oneLine(cause), 200)+"]")
		}
	}
	if r.Note != "" {
		paragraphs = append(paragraphs, "["+r.Note+"]")
	}
	if len(paragraphs) == 0 {
		return ""
	}
	return strings.Join(paragraphs, "\n\n") + "\n"
}

// Empty reports whether the backend answered, and knows of no page.
func (a Answer) Empty() bool { return a.Err == nil && len(a.Results) == 0 && !a.cut }

func (r Result) body() string {
	switch {
	case r.Markdown == nil:
		return ""
	case r.Error != "":
		return "[Not read: " + r.Error + "]"
	case *r.Markdown == "":
		return r.remark
	}
	return *r.Markdown
}

// Err is nil if every query was answered and, where pages were to be read, at least one of its pages was.
func (r *Report) Err() error {
	var failures []error
	said := map[string]bool{}
	for _, answer := range r.Answers {
		err := answer.Err
		if err == nil {
			err = answer.readErr
		}
		if err != nil && !said[err.Error()] {
			said[err.Error()], failures = true, append(failures, err)
		}
	}
	return errors.Join(failures...)
}

const (
	remarkNoMatch = "[Nothing on this page matches the query.]"
	remarkOutdone = "[Left out: other passages match better.]"
	remarkNoRoom  = "[Left out: what matches does not fit.]"

	notePassages = "Best passages only. For more, raise --max-chars, or read a page: web_scraper URL --query WORDS"
	noteCut      = "Cut to fit: raise --max-chars for the rest."
)

func (r *Report) size() int { return utf8.RuneCountInString(r.Text()) }

// fit makes Text at most limit characters long, and spends what the list of results leaves on passages.
func (r *Report) fit(limit int) {
	reading := 0
	for _, answer := range r.Answers {
		if pages := answer.readPages(); len(pages) > 0 {
			reading++
			r.Note = notePassages
			for _, page := range pages {
				page.remark = remarkNoMatch // the longest, so that room is kept for any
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
		r.Note, r.hideSnippets = noteCut, reading > 0
	}
	for r.size() > listLimit && r.dropResult(r.size() > limit) {
	}
	for _, answer := range r.Answers {
		if len(answer.readPages()) > 0 {
			answer.choosePassages((limit - r.size()) / reading)
			reading--
		}
	}
}

// dropResult removes the last result of the longest answer: its only one too, if it must.
func (r *Report) dropResult(must bool) bool {
	longest := &r.Answers[0]
	for i := range r.Answers {
		if len(r.Answers[i].Results) >= len(longest.Results) {
			longest = &r.Answers[i]
		}
	}
	if len(longest.Results) == 0 || len(longest.Results) == 1 && !must {
		return false
	}
	longest.Results, longest.cut = longest.Results[:len(longest.Results)-1], true
	return true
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
	for i, excerpt := range passage.Fill(texts, soughtWords(a.Query), max(budget, 1)) {
		*pages[i].Markdown, pages[i].page = excerpt.Text, ""
		if excerpt.Cut {
			pages[i].remark = remarkNoRoom
		} else if excerpt.Matched {
			pages[i].remark = remarkOutdone
		}
	}
}

// soughtWords is a query without its operators, which tell a backend where to look and not what for.
func soughtWords(query string) string {
	var words []string
	for word := range strings.FieldsSeq(query) {
		operator, value, _ := strings.Cut(word, ":")
		switch {
		case operator == "site", operator == "filetype", operator == "inurl", word == "OR", word == "AND":
		case len(word) > 2 && word[0] == '-' && word[1] != '-':
		case operator == "intitle":
			words = append(words, value)
		default:
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}
