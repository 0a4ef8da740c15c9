package search

import (
	"errors"
	"fmt"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/pkgdocs"
)

// Report holds the answers of one call, in the order of its queries.
type Report struct {
	Answers []Answer
	// Docs stands in place of Answers when a package was searched.
	Docs *pkgdocs.Results
	// Note says what the budget left out, and how to get it.
	Note string

	hideSnippets bool
	cutAt        int // if above 0, the most characters before the note
}

// Text renders the report for a reader. It is empty if the only query failed.
func (r *Report) Text() string {
	if r.Docs != nil {
		return r.Docs.Text()
	}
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
			paragraphs = append(paragraphs, "[Failed: "+plain.Shorten(plain.OneLine(cause), 200)+"]")
		}
	}
	if r.cutAt > 0 {
		paragraphs = []string{plain.Shorten(strings.Join(paragraphs, "\n\n"), r.cutAt)}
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
	case r.remark == "" || *r.Markdown == "":
		return r.remark + *r.Markdown
	}
	return r.remark + "\n" + *r.Markdown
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
