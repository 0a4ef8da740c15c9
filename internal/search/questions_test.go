package search

import (
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/plain"
	"github.com/devinify/devinify/internal/scrape"
	"github.com/devinify/devinify/internal/search/searchtest"
	"github.com/devinify/devinify/internal/testkit"
)

// question is one line of testdata/questions.jsonl. The questions, the words
// that answer them and the four other pages are all model-labelled.
type question struct {
	Set, Question, Answer, Page string
	Results                     []string
}

// TestReadAnswersQuestions measures --read 5; run it with -v for the figures.
// Tune on the "tune" sets alone: misses in the "held" sets are counted, not shown.
// The second pair was written without sight of the synonyms, and is the better
// guide to new questions. Its other pages are mostly those that rank best by words.
func TestReadAnswersQuestions(t *testing.T) {
	docs := http.NewServeMux()
	for name, dir := range map[string]string{"python": "/usr/share/doc/python3/html", "postgresql": "/usr/share/doc/postgresql-doc-15/html"} {
		if _, err := os.Stat(dir); err != nil {
			testkit.Missing(t, dir+" (Debian 12's python3-doc and postgresql-doc)")
		}
		docs.Handle("/"+name+"/", http.StripPrefix("/"+name, http.FileServer(http.Dir(dir))))
	}
	t.Setenv("DEVINIFY_BROWSER", "/no/such/browser")
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}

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
	for pair, percent := range map[[2]string]int{{"tune", "held"}: 90, {"second tune", "second held"}: 75} {
		tune, held := scores[pair[0]], scores[pair[1]]
		if read, asked := tune.read+held.read, tune.asked+held.asked; read*100 < asked*percent {
			t.Errorf("%d of %d is under %d%%", read, asked, percent)
		}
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
	text := regexp.MustCompile(`\]\((http|#)[^)]*\)`).ReplaceAllString(whole.Markdown, "]")
	if !q.answeredBy(text) {
		t.Errorf("%s does not hold %q", q.Page, q.Answer)
	}
	// Only the right page's opening can hold the labelled answer.
	return q.answeredBy(report.Text()), q.answeredBy(plain.Shorten(text, 1600))
}

// answeredBy compares letters and digits alone.
func (q question) answeredBy(markdown string) bool {
	letters := func(text string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, text)
	}
	return strings.Contains(letters(markdown), letters(q.Answer))
}
