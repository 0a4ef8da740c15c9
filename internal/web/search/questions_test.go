package search

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/fetch"
	"github.com/devinify/devinify/internal/web/scrape"
	"github.com/devinify/devinify/internal/web/search/searchtest"
)

// question is one line of a file in testdata. The questions, the guessed names,
// the words that answer them and the four other pages are all model-labelled.
type question struct {
	Set, Question, Names, Answer, Page string
	Results                            []string
}

// manuals serves Debian 12's copies of five manuals.
func manuals(t *testing.T) http.Handler {
	docs := http.NewServeMux()
	for name, dir := range map[string]string{
		"python": "python3/html", "postgresql": "postgresql-doc-15/html", "git": "git-doc", "sqlite": "sqlite3", "apache": "apache2-doc/manual/en",
	} {
		dir = "/usr/share/doc/" + dir
		if _, err := os.Stat(dir + "/index.html"); err != nil {
			testkit.Missing(t, dir+" (Debian 12's python3-doc, postgresql-doc, git-doc, sqlite3-doc and apache2-doc)")
		}
		docs.Handle("/"+name+"/", http.StripPrefix("/"+name, http.FileServer(http.Dir(dir))))
	}
	t.Setenv("DEVINIFY_BROWSER", "/no/such/browser")
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	return docs
}

// TestQueryAnswersQuestions measures web_scraper --query on the right page; run it with -v for the figures.
// Tune on the "tune" set alone: misses in the "held" set are counted, not shown.
func TestQueryAnswersQuestions(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads 200 long pages")
	}
	server := httptest.NewServer(manuals(t))
	defer server.Close()
	answered := map[string]int{}
	for line := range strings.Lines(testkit.Read(t, "testdata/page_questions.jsonl")) {
		var q question
		testkit.Must(t, json.Unmarshal([]byte(line), &q))
		for way, query := range map[string]string{"alone": q.Question, "with names": q.Question + " " + q.Names} {
			options := scrape.Options{Reach: fetch.Loopback, Render: scrape.RenderNever, Query: query, MaxChars: 6000}
			page := new(scrape.Scraper).Read(t.Context(), server.URL+"/"+q.Page, options)
			testkit.Must(t, page.Err)
			if q.answeredBy(withoutTargets(page.Markdown)) {
				answered[q.Set+", "+way]++
			} else if q.Set == "tune" {
				t.Logf("missed: %s", query)
			}
		}
	}
	t.Logf("answered, of 50 each: %v", answered)
	for way, least := range map[string]int{"alone": 65, "with names": 95} {
		if got := answered["tune, "+way] + answered["held, "+way]; got < least {
			t.Errorf("%s: %d of 100 is under %d", way, got, least)
		}
	}
}

func withoutTargets(markdown string) string {
	return regexp.MustCompile(`\]\((http|#)[^)]*\)`).ReplaceAllString(markdown, "]")
}

// TestReadAnswersQuestions measures --read 5; run it with -v for the figures.
// Tune on the "tune" sets alone: misses in the "held" sets are counted, not shown.
// The second pair was written without sight of the synonyms, and is the better
// guide to new questions. Its other pages are mostly those that rank best by words.
func TestReadAnswersQuestions(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads 780 pages")
	}
	docs := manuals(t)
	type score struct{ asked, read, baseline int }
	scores := map[string]*score{"tune": {}, "held": {}, "second tune": {}, "second held": {}}
	for line := range strings.Lines(testkit.Read(t, "testdata/questions.jsonl")) {
		var q question
		testkit.Must(t, json.Unmarshal([]byte(line), &q))
		read, baseline := q.ask(t, docs)
		s := scores[q.Set]
		s.asked++
		if read {
			s.read++
		} else if strings.HasSuffix(q.Set, "tune") {
			t.Logf("missed: %s", q.Question)
		}
		if baseline {
			s.baseline++
		}
	}
	for set, s := range scores {
		t.Logf("%s: --read answers %d of %d; the first 1,600 characters of each page answer %d", set, s.read, s.asked, s.baseline)
	}
	asked, read := 0, 0
	for _, s := range scores {
		asked, read = asked+s.asked, read+s.read
	}
	if read*100 < asked*76 {
		t.Errorf("%d of %d is under 76%%", read, asked)
	}
}

func (q question) ask(t *testing.T, docs http.Handler) (read, baseline bool) {
	// A server for each question keeps pacing out of it. Snippets are of a real one's length, and tell nothing.
	server := searchtest.Start(searchtest.Config{Pages: docs, Results: func(string) (results []searchtest.Result) {
		for _, page := range q.Results {
			results = append(results, searchtest.Result{URL: "/" + page, Title: strings.Repeat("title ", 10), Snippet: strings.Repeat("words ", 40)})
		}
		return results
	}})
	defer server.Close()
	t.Setenv("DEVINIFY_DDG_URL", server.URL)
	engine := Engine{Project: config.At(t.TempDir())}
	report, err := engine.Search(t.Context(), []string{q.Question}, Options{Read: 5, Backend: "duckduckgo"})
	testkit.Must(t, err)
	testkit.Must(t, report.Err())
	if size := utf8.RuneCountInString(report.Text()); size > DefaultMaxChars {
		t.Errorf("%s: %d characters", q.Question, size)
	}

	whole := new(scrape.Scraper).Read(t.Context(), server.URL+"/"+q.Page, scrape.Options{Reach: report.Answers[0].reach, Render: scrape.RenderNever})
	testkit.Must(t, whole.Err)
	// --read spends nothing on the targets of links, so neither does the baseline.
	text := withoutTargets(whole.Markdown)
	if !q.answeredBy(text) {
		t.Errorf("%s does not hold %q", q.Page, q.Answer)
	}
	// Only the right page's opening can hold the labelled answer.
	return q.answeredBy(report.Text()), q.answeredBy(plain.Shorten(text, 1600))
}

func (q question) answeredBy(markdown string) bool { return searchtest.Holds(markdown, q.Answer) }
