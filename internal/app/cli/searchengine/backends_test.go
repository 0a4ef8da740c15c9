package searchengine_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/search/searchtest"
)

const apiKey = "key-0123456789"

// configure points all three APIs at one handler, and sets the user's keys.
func configure(t *testing.T, user *testkit.User, handler http.HandlerFunc) {
	base := serve(t, handler)
	user.Env = append(user.Env, "SEARXNG_URL="+base+"/sx/", "DEVINIFY_BRAVE_URL="+base, "DEVINIFY_TAVILY_URL="+base)
	testkit.Write(t, user.Path(".env"), "BRAVE_SEARCH_API_KEY="+apiKey+"\nTAVILY_API_KEY="+apiKey+"\n")
}

func TestWhatEachBackendIsAsked(t *testing.T) {
	const searxng, brave = "GET /sx/search?format=json&language=ja-JP&pageno=%d&q=a%%26b+site%%3Ago.dev&time_range=month",
		"GET /res/v1/web/search?count=2&country=JP&freshness=pm&offset=%d&q=a%%26b+site%%3Ago.dev&text_decorations=false " + apiKey
	for backend, c := range map[string]struct {
		reply    string
		requests []string
	}{
		"searxng": {`{"results":[{"url":"https://go.dev/%d","title":"T","content":"x & y"}],"unresponsive_engines":[["a","timeout"]]}`,
			[]string{fmt.Sprintf(searxng, 1), fmt.Sprintf(searxng, 2)}},
		"brave": {`{"query":{"more_results_available":true},"web":{"results":[{"url":"https://go.dev/%d","title":"T","description":"x &amp; y"}]}}`,
			[]string{fmt.Sprintf(brave, 0), fmt.Sprintf(brave, 1)}},
		"tavily": {`{"results":[{"url":"https://go.dev/%d","title":"T","content":"x & y"}]}`,
			[]string{"POST /search Bearer " + apiKey + `{"query":"a\u0026b","max_results":2,"time_range":"month","include_domains":["go.dev"]}`}},
	} {
		t.Run(backend, func(t *testing.T) {
			user, _ := userOf(t, searchtest.Config{})
			var mu sync.Mutex
			var requests []string
			configure(t, user, func(w http.ResponseWriter, r *http.Request) {
				mu.Lock()
				defer mu.Unlock()
				body, _ := io.ReadAll(r.Body)
				requests = append(requests, strings.TrimSpace(fmt.Sprint(r.Method, " ", r.URL, " ", r.Header.Get("X-Subscription-Token"), r.Header.Get("Authorization"), string(body))))
				fmt.Fprintf(w, c.reply, len(requests))
			})
			got := user.Run("search_engine", "a&b", "--backend", backend, "--max-results", "2", "--region", "jp-jp", "--time", "m", "--site", "go.dev")
			expect(t, got, 0, "URL: https://go.dev/1\nTitle: T\nSnippet: x & y\n")
			mu.Lock()
			defer mu.Unlock()
			if !slices.Equal(requests, c.requests) {
				t.Errorf("got %q", requests)
			}
		})
	}
}

func TestBackendOutcomes(t *testing.T) {
	for _, c := range []struct {
		backend string
		status  int
		reply   string
		code    int
		says    string
	}{
		{"searxng", 200, `{"results":[]}`, 0, "No results"},
		{"searxng", 200, `{"results":[],"unresponsive_engines":[["google","CAPTCHA"]]}`, 1, "google CAPTCHA"},
		{"searxng", 200, `<html>`, 1, "format is unknown"},
		{"searxng", 403, ``, 3, "search.formats"},
		{"brave", 200, `{"query":{}}`, 0, "No results"},
		{"brave", 200, `{}`, 1, "format is unknown"},
		{"brave", 422, `{"error":{"detail":"bad token ` + apiKey + `"}}`, 1, "bad token [BRAVE_SEARCH_API_KEY]"},
		{"brave", 429, ``, 3, "HTTP 429"},
		{"tavily", 200, `{}`, 1, "format is unknown"},
		{"tavily", 401, ``, 1, "Check TAVILY_API_KEY"},
		{"tavily", 432, `{"detail":{"error":"plan used up"}}`, 3, "plan used up"},
	} {
		t.Run(c.backend, func(t *testing.T) {
			user, _ := userOf(t, searchtest.Config{})
			configure(t, user, func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.reply)
			})
			expect(t, user.Run("search_engine", "q", "--backend", c.backend, "--max-retries", "0"), c.code, c.says)
		})
	}
}

func TestFallback(t *testing.T) {
	user, _ := userOf(t, searchtest.Config{Challenge: challenge})
	configure(t, user, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/search" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, `{"results":[{"url":"https://tavily.example/"}]}`)
	})
	expect(t, user.Run("search_engine", "fine"), 0, "Page 1")
	expect(t, user.Run("search_engine", "blocked"), 0, "https://tavily.example/", "Tavily answered instead")
	expect(t, user.Run("search_engine", "blocked", "--backend", "duckduckgo"), 3, "Wait")
}

// keylessTavily serves Tavily's keyless mode for as many searches as are allowed, and counts the requests.
func keylessTavily(t *testing.T, user *testkit.User, allowed int32) *atomic.Int32 {
	var requests atomic.Int32
	user.Env = append(user.Env, "DEVINIFY_TAVILY_URL="+serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Tavily-Access-Mode") != "keyless" || r.Header.Get("Authorization") != "" {
			t.Errorf("got the header %v", r.Header)
		}
		if requests.Add(1) > allowed {
			w.WriteHeader(http.StatusTooManyRequests)
			fmt.Fprint(w, `{"error":{"code":"cap","message":"The hour's searches are spent.","retry_after_seconds":900}}`)
			return
		}
		fmt.Fprint(w, `{"results":[{"url":"https://tavily.example/"}]}`)
	}))
	return &requests
}

func TestKeylessTavilyIsAskedOnlyWhenTheSettingNamesIt(t *testing.T) {
	user, duckDuckGo := userOf(t, searchtest.Config{Challenge: func(searchtest.Request) bool { return true }})
	requests := keylessTavily(t, user, 2)
	const line = "DEVINIFY_SEARCH=duckduckgo,tavily"
	expect(t, user.Run("search_engine", "private"), 3, "reuse queries", "\n"+line+"\n")
	expect(t, user.Run("search_engine", "private", "--backend", "tavily"), 1, "TAVILY_API_KEY", "\n"+line+"\n")
	if requests.Load() != 0 {
		t.Fatal("Tavily was asked without the user's choice")
	}

	user.Env = append(user.Env, line)
	for _, query := range []string{"first", "second"} {
		got := user.Run("search_engine", query)
		expect(t, got, 0, "https://tavily.example/", "Tavily answered instead")
		if strings.Contains(got.Stderr, "Wait") {
			t.Errorf("needless advice: %s", got.Stderr)
		}
	}
	if asked := len(duckDuckGo.Requests()); asked != 2 {
		t.Errorf("DuckDuckGo got %d requests", asked)
	}
	expect(t, user.Run("search_engine", "third"), 3, "searches are spent. Wait 900 seconds")
	expect(t, user.Run("search_engine", "fourth"), 3, "Tavily has asked for a pause")
	if requests.Load() != 3 {
		t.Errorf("Tavily got %d requests", requests.Load())
	}
}

func TestBraveGetsOnlyItsCountriesAndIsNeverCached(t *testing.T) {
	user, _ := userOf(t, searchtest.Config{})
	var requests atomic.Int32
	configure(t, user, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("q") == "invalid" {
			w.WriteHeader(http.StatusUnprocessableEntity)
			fmt.Fprint(w, `{"error":{"detail":"Unable to validate request parameter(s)"}}`)
			return
		}
		fmt.Fprintf(w, `{"web":{"results":[{"url":"https://a.example/%d","title":%q}]}}`, requests.Add(1), r.FormValue("country"))
	})
	for _, want := range []string{"example/1\nTitle: ALL", "example/2\nTitle: ALL"} {
		expect(t, user.Run("search_engine", "q", "--backend", "brave", "--region", "cz-cs"), 0, want, "no region cz-cs")
	}
	got := user.Run("search_engine", "invalid", "--backend", "brave")
	expect(t, got, 1, "Unable to validate")
	if strings.Contains(got.Stderr, "BRAVE_SEARCH_API_KEY") {
		t.Errorf("the key is blamed: %s", got.Stderr)
	}
}

func TestTheSettingChoosesTheBackends(t *testing.T) {
	user, duckDuckGo := userOf(t, searchtest.Config{Challenge: challenge})
	tavily := keylessTavily(t, user, 0)
	var brave atomic.Int32
	user.Env = append(user.Env, "DEVINIFY_SEARCH=Brave, duckduckgo", "DEVINIFY_BRAVE_URL="+serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if brave.Add(1) > 1 {
			w.WriteHeader(http.StatusPaymentRequired)
		}
		fmt.Fprint(w, `{"web":{"results":[{"url":"https://brave.example/"}]}}`)
	}))
	expect(t, user.Run("search_engine", "no key"), 0, "Page 1", "Brave needs BRAVE_SEARCH_API_KEY")
	user.Env = append(user.Env, "BRAVE_SEARCH_API_KEY="+apiKey)
	expect(t, user.Run("search_engine", "first"), 0, "https://brave.example/")
	expect(t, user.Run("search_engine", "spent"), 0, "Page 1", "HTTP 402")
	expect(t, user.Run("search_engine", "remembered"), 0, "Page 1", "Brave refused a recent search")
	if asked := len(duckDuckGo.Requests()); asked != 3 || brave.Load() != 2 {
		t.Errorf("DuckDuckGo got %d requests, and Brave %d", asked, brave.Load())
	}
	expect(t, user.Run("search_engine", "blocked"), 3, "add it to DEVINIFY_SEARCH")
	if tavily.Load() != 0 {
		t.Error("a backend that was not chosen was asked")
	}
}

func TestAStrayPercentSignLosesNoResult(t *testing.T) {
	user, _ := userOf(t, searchtest.Config{Results: func(string) []searchtest.Result {
		return []searchtest.Result{{URL: "https://a.example/100%-wool%20socks%a#5%"}}
	}})
	expect(t, user.Run("search_engine", "socks"), 0, "URL: https://a.example/100%25-wool%20socks%25a#5%25\n")
}

func TestABackendsURLKeepsItsParameters(t *testing.T) {
	user, _ := userOf(t, searchtest.Config{})
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"results":[{"url":"https://a.example/","title":"%s %s %s"}]}`, r.URL.Path, r.FormValue("id"), r.FormValue("q"))
	})
	for _, rest := range []string{"?id=abc", "/search?id=abc", "/search/?q=<query>&id=abc"} {
		user.Env = append(user.Env, "SEARXNG_URL="+base+rest)
		expect(t, user.Run("search_engine", "tides", "--backend", "searxng"), 0, "Title: /search abc tides\n")
	}
}

func TestAKeyFromTheShellDoesNotGoToAURLFromAFile(t *testing.T) {
	user, _ := userOf(t, searchtest.Config{})
	base := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the key was sent") })
	testkit.Write(t, user.Path(".env"), "DEVINIFY_BRAVE_URL="+base+"\n")
	user.Env = append(user.Env, "BRAVE_SEARCH_API_KEY="+apiKey)
	expect(t, user.Run("search_engine", "q", "--backend", "brave"), 1, "devinify trust")
}
