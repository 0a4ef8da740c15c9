package search

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

func TestCapturedPages(t *testing.T) {
	dir := testkit.Corpus(t, "duckduckgo")
	for name, want := range map[string]struct {
		kind    pageKind
		results int
		first   string
	}{
		"html-results-direct":   {listPage, 10, "https://rust-lang.org/"},
		"html-results-ad":       {listPage, 10, ""},
		"html-results-uddg":     {listPage, 9, ""},
		"html-results-uddg-2":   {listPage, 10, "https://rust-lang.org/"},
		"html-results-cyrillic": {listPage, 10, ""},
		"lite-results-uddg":     {listPage, 10, "https://rust-lang.org/"},
		"lite-results-direct":   {listPage, 10, "https://v2.tauri.app/"},
		"html-no-results":       {kind: emptyPage},
		"lite-no-results":       {kind: emptyPage},
		"html-challenge":        {kind: challengePage},
		"lite-challenge":        {kind: challengePage},
	} {
		page := parseResultsPage([]byte(testkit.Read(t, filepath.Join(dir, name+".html"))))
		var found collector
		found.add(page.results)
		if page.kind != want.kind || len(found.results) != want.results || want.first != "" && found.results[0].URL != want.first {
			t.Errorf("%s: kind %d with %d results: %v", name, page.kind, len(found.results), found.results)
		}
		if page.kind == listPage && (page.next.Get("s") != "10" || page.next.Get("vqd") == "") {
			t.Errorf("%s: the Next form is %v", name, page.next)
		}
		for _, r := range found.results {
			if r.Title == "" || r.Snippet == "" || strings.Contains(r.URL, "duckduckgo.com") {
				t.Errorf("%s: %+v", name, r)
			}
		}
	}
}

const trickyPage = `<title>anomaly.js challenge-form no-results__message</title>
<a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.example%2Fx%2Dy%3Fq%3D1%2520%26r&amp;rut=1">No
	snippet</a>
<a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fduckduckgo.com%2Fy.js%3Fad">Unmarked ad</a><a class="result__snippet">Buy</a>
<a class="result__a" href="https://b.example/l/?uddg=kept">B&#27;[2J</a><a class="result__snippet">a <b>bold</b>ly &lt;div&gt;</a>
<a class="result__a" href="http://www.b.example/l?uddg=kept&utm_source=x#top">A repeat</a>
<a class="result__a" href="file:///notes.txt">A file</a>`

func TestLinksAdsAndRepeats(t *testing.T) {
	var found collector
	found.add(parseResultsPage([]byte(trickyPage)).results)
	want := []Result{
		{URL: "https://a.example/x-y?q=1%20&r", Title: "No snippet"},
		{URL: "https://b.example/l/?uddg=kept", Title: "B[2J", Snippet: "a boldly <div>"},
	}
	if !slices.Equal(found.results, want) {
		t.Errorf("got %+v", found.results)
	}
}

func TestChangedMarkupIsNeverAnEmptyAnswer(t *testing.T) {
	for _, body := range []string{"", `<div id="links"></div>`, `<a class="result__a" href="//duckduckgo.com/l/?other=1">x</a>`,
		`<a class="result__a" href="//duckduckgo.com/r/?to=1">x</a>`} {
		if page := parseResultsPage([]byte(body)); page.kind != unknownPage {
			t.Errorf("%q is of kind %d", body, page.kind)
		}
	}
}

func TestBangsAreQuoted(t *testing.T) {
	for query, want := range map[string]string{
		"css !important":          "css '!important'",
		"!w go":                   "'!w' go",
		`\n in a string`:          `'\n' in a string`,
		`a != b "x !y z" -c vec!`: `a != b "x !y z" -c vec!`,
	} {
		if got := withoutBangs(query); got != want {
			t.Errorf("%s became %s", query, got)
		}
	}
}

func FuzzResultsPage(f *testing.F) {
	f.Add(trickyPage)
	f.Fuzz(func(t *testing.T, body string) {
		var found collector
		found.add(parseResultsPage([]byte(body)).results)
		for _, r := range found.results {
			if !strings.HasPrefix(strings.ToLower(r.URL), "http") || strings.ContainsAny(r.URL+r.Title+r.Snippet, "\n\r\x1b") {
				t.Errorf("%+v", r)
			}
		}
	})
}
