package passage

import (
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

// Indexes and release notes name everything on a site, and explain nothing.
const (
	indexPenalty = 0.8
	notesWeight  = 0.5
)

// RankDocuments returns the pages of a site that match the query, best first.
// Lists of links, and release notes that were not asked for, come after real pages.
func RankDocuments(query string, docs []Document) []Match {
	pages := make([]Document, len(docs))
	for i, doc := range docs {
		weight := 1 - indexPenalty*linkListShare(doc.Markdown)
		if IsReleaseNotes(doc.URL+" "+doc.Title) && !AsksForChanges(query) {
			weight *= notesWeight
		}
		pages[i] = Document{Markdown: "# " + doc.Title + "\n\n" + doc.Markdown, Weight: weight}
	}
	c := newChoice(pages, query, 0)
	// A page's best passage counts in full, the next for a quarter, and so on.
	scores, seen := map[*page]float64{}, map[*page]float64{}
	for _, found := range c.ranked {
		seen[found.page]++
		scores[found.page] += found.score / (seen[found.page] * seen[found.page])
	}
	var matches []Match
	for i, p := range c.pages {
		if p.matched {
			matches = append(matches, Match{i, scores[p]})
		}
	}
	sortMatches(matches)
	return matches
}

// IsReleaseNotes reports whether a path or a title is that of a list of changes.
func IsReleaseNotes(name string) bool { return releaseNotes().MatchString(name) }

var releaseNotes = plain.Pattern(`(?i)change[-_ ]?log|rel(ease)?[-_ ]?(notes|log|history)|what.?s[-_ ]?new|\brelease[-_ /]v?\d` +
	`|(^|/)(releases|changes|news)([./ ]|$)|(?-i:HISTORY|History\.md)`)

// AsksForChanges reports whether a query is about what changed between versions.
func AsksForChanges(query string) bool {
	return plain.ContainsAny(strings.ToLower(query),
		"changelog", "release note", "released", "what's new", "new in", "what changed", "breaking", "deprecat", "which version", "upgrad")
}
