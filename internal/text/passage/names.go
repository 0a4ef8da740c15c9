package passage

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// literalsOf returns the query's names that hold punctuation, such as --no-verify, -S,
// core.fileMode or Vec::new. Their words alone are common, and together they are not.
func literalsOf(query string) []term {
	var literals []term
	for word := range strings.FieldsSeq(query) {
		word, _, _ = strings.Cut(word, "(")
		word, _, _ = strings.Cut(word, "=")
		word = strings.TrimRight(strings.Trim(word, "`'\"‘’“”)"), ".,:;?!")
		isName := strings.ContainsAny(word, "-.:%$@/\\") && strings.ContainsFunc(word, unicode.IsLetter)
		literal := term{stem: word, compound: true, literal: true}
		if isName && !slices.Contains(literals, literal) {
			literals = append(literals, literal)
		}
	}
	return literals
}

// findLiterals adds the places where the query's literals stand whole, and keeps hits in text order.
func (q *Query) findLiterals(hits []Hit, text string) []Hit {
	before := len(hits)
	for _, i := range q.literals {
		name := q.terms[i].stem
		for from := 0; ; {
			found := strings.Index(text[from:], name)
			if found < 0 {
				break
			}
			start := from + found
			from = start + len(name)
			if standsAlone(text, start, from) {
				hits = append(hits, Hit{start, from, i})
			}
		}
	}
	if len(hits) > before {
		slices.SortStableFunc(hits, func(a, b Hit) int { return a.Start - b.Start })
	}
	return hits
}

// standsAlone reports whether text[start:end] is no part of a longer name, as -S is of --Size.
func standsAlone(text string, start, end int) bool {
	if text[start] != '.' && (classBefore(text, start) != separator || strings.HasSuffix(text[:start], "-")) {
		return false
	}
	after, _ := classAt(text, end)
	return after == separator && !strings.HasPrefix(text[end:], "-")
}

// markNames marks the terms that come only from words which are spelled as code is.
func markNames(terms []term, query string) {
	var ordinary []string
	for word := range strings.FieldsSeq(query) {
		bare := strings.TrimRight(word, ".,:;?!")
		_, width := utf8.DecodeRuneInString(bare)
		if !strings.ContainsAny(bare, "-_.:%$@(`") && !strings.ContainsFunc(bare[width:], unicode.IsUpper) {
			ordinary = append(ordinary, word)
		}
	}
	own := termsOf(strings.Join(ordinary, " "), maxTerms)
	for i, t := range terms {
		terms[i].name = !slices.Contains(own, t)
	}
}
