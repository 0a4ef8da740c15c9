package searchengine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/browser/browsertest"
	"github.com/devinify/devinify/internal/web/search/searchtest"
)

func userOf(t *testing.T, config searchtest.Config) (*testkit.User, *searchtest.Server) {
	t.Parallel()
	server := searchtest.Start(config)
	t.Cleanup(server.Close)
	user := testkit.NewUser(t, nil)
	user.Env = append(user.Env, server.Env(), noBrowser)
	return user, server
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func expect(t *testing.T, got testkit.Result, code int, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if got.Code != code || !strings.Contains(got.Stdout+got.Stderr, part) {
			t.Fatalf("want exit %d and %q, got %+v", code, part, got)
		}
	}
}

func TestTwelveSearchesAtOnceAllSucceed(t *testing.T) {
	user, server := userOf(t, searchtest.Config{Limit: true})
	var running sync.WaitGroup
	for i := range 12 {
		running.Go(func() {
			if got := user.Run("search_engine", fmt.Sprint("query ", i)); got.Code != 0 || !strings.Contains(got.Stdout, "Result 10") {
				t.Errorf("search %d: %+v", i, got)
			}
		})
	}
	running.Wait()
	if requests := server.Requests(); len(requests) != 12 {
		t.Errorf("got %d requests", len(requests))
	}
}

func TestTheImitationBlocksAnUnpacedBurst(t *testing.T) {
	_, server := userOf(t, searchtest.Config{Limit: true})
	for i := range 10 {
		response, err := http.Get(server.URL + "/html/?q=x")
		testkit.Must(t, err)
		testkit.Must(t, response.Body.Close())
		if blocked := response.StatusCode == http.StatusAccepted; blocked != (i >= 8) {
			t.Errorf("request %d: %s", i+1, response.Status)
		}
	}
}

func TestStatuses(t *testing.T) {
	for status, want := range map[int]struct {
		code     int
		requests int32
		says     string
	}{
		http.StatusAccepted:           {3, 2, "blocked"},
		http.StatusForbidden:          {3, 2, "blocked"},
		http.StatusTooManyRequests:    {3, 2, "blocked"},
		http.StatusServiceUnavailable: {1, 3, "HTTP 503"},
		http.StatusFound:              {1, 1, "redirected"},
	} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			user, _ := userOf(t, searchtest.Config{})
			var requests atomic.Int32
			user.Env = append(user.Env, "DEVINIFY_DDG_URL="+serve(t, func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(status)
			}))
			expect(t, user.Run("search_engine", "q", "--max-retries", "2"), want.code, want.says)
			if requests.Load() != want.requests {
				t.Errorf("got %d requests", requests.Load())
			}
		})
	}
}

func TestALongRetryAfterSilencesEveryProcess(t *testing.T) {
	user, _ := userOf(t, searchtest.Config{})
	var requests atomic.Int32
	user.Env = append(user.Env, "DEVINIFY_DDG_URL="+serve(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "60")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	for range 2 {
		expect(t, user.Run("search_engine", "q"), 3, "Wait", "SEARXNG_URL")
	}
	if requests.Load() != 1 {
		t.Errorf("got %d requests", requests.Load())
	}
}

func TestASandboxIsNamed(t *testing.T) {
	user, server := userOf(t, searchtest.Config{})
	server.Close()
	user.Env = append(user.Env, "CODEX_SANDBOX_NETWORK_DISABLED=1")
	expect(t, user.Run("search_engine", "q"), 1, "a sandbox is the likely cause")
}

func TestReadKeepsToItsBudget(t *testing.T) {
	user, _ := userOf(t, searchtest.Config{Pages: http.HandlerFunc(servePage)})
	for _, limit := range []int{300, 700, 2000, 8000} {
		args := []string{"giraffe", "长颈鹿 neck", "--read", "5"}
		if limit != 8000 {
			args = append(args, "--max-chars", fmt.Sprint(limit))
		}
		got := user.OK("search_engine", args...)
		if size := utf8.RuneCountInString(got); size > limit || size < limit/3 || limit > 300 && !strings.Contains(got, "tall trees") {
			t.Errorf("%d characters for a limit of %d:\n%s", size, limit, got)
		}
	}
}

func TestATinyBudgetHolds(t *testing.T) {
	user, _ := userOf(t, searchtest.Config{})
	long := strings.Repeat("长 words ", 50)
	for want, queries := range map[string][]string{"Title: Page 1\n": {long}, "=== Query: a": {"a" + long, "b" + long, "c" + long}} {
		got := user.OK("search_engine", append(queries, "--max-chars", "300")...)
		if utf8.RuneCountInString(got) > 300 || !strings.Contains(got, want) || !strings.Contains(got, "[Cut to fit") {
			t.Errorf("want %q within 300 characters:\n%s", want, got)
		}
	}
}

func TestAStalledPageHoldsUpNoOther(t *testing.T) {
	user, _ := userOf(t, searchtest.Config{Pages: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/page/1" {
			<-r.Context().Done()
		}
		servePage(w, r)
	})})
	expect(t, user.Run("search_engine", "giraffe", "--read", "2"), 0, "[Not read: the page was too slow", "tall trees")
}

func TestAResultCannotLeadToAFile(t *testing.T) {
	file := "file://" + filepath.Join(testkit.Tree(t, map[string]string{"notes.txt": "giraffe diary"}), "notes.txt")
	user, _ := userOf(t, searchtest.Config{
		Results: func(string) []searchtest.Result { return []searchtest.Result{{URL: file}, {URL: "/hop"}} },
		Pages:   http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, file, http.StatusFound) }),
	})
	if got := user.Run("search_engine", "giraffe", "--read", "2"); got.Code != 1 || strings.Contains(got.Stdout, "diary") {
		t.Errorf("got %+v", got)
	}
}

func TestTheBrowserIsAskedAfterBothPages(t *testing.T) {
	server := searchtest.Start(searchtest.Config{Challenge: func(r searchtest.Request) bool { return !r.Browser || r.Form.Get("q") == "blocked" }})
	defer server.Close()
	user := browsertest.User(t, testkit.NewUser(t, nil))
	user.Env = append(user.Env, server.Env())
	expect(t, user.Run("search_engine", "a&b 泛型", "--max-results", "12"), 0, "Title: Page 12\nSnippet: All about a&b 泛型.")
	if r := server.Requests(); len(r) != 4 || r[0].Page != "html" || r[1].Page != "lite" || r[1].Browser || !r[2].Browser {
		t.Errorf("got %+v", r)
	}
	expect(t, user.Run("search_engine", "blocked"), 3, "Wait 120 seconds")
}
