package scrape

import (
	"iter"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/passage"
)

// best yields the pages that answer a query best, best first, and at most this many.
// The pages must have been read with that query. A page that failed comes after
// them, since it may have held the answer, unless it is a dead link in a crawl.
func (s *Scraper) best(all iter.Seq[*Page], query string, most int) iter.Seq[*Page] {
	return func(yield func(*Page) bool) {
		var read, failed []*Page
		var answers []passage.Document
		for page := range all {
			switch {
			case page.Err == nil:
				read = append(read, page)
				answers = append(answers, passage.Document{URL: page.URL, Title: page.Title, Markdown: page.excerpt})
			case !page.isDeadLink:
				failed = append(failed, page)
			}
		}
		var best []*Page
		for _, match := range passage.RankDocuments(query, answers) {
			if page := read[match.Index]; page.Markdown != "" && len(best) < most {
				best = append(best, page)
			}
		}
		if len(best) == 0 && len(read) > 0 {
			s.notef("Nothing in %s matches %q. Try other words", plain.Count(len(read), "page"), query)
		}
		for _, page := range append(best, failed...) {
			if !yield(page) {
				return
			}
		}
	}
}
