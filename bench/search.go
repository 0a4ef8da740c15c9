package main

import (
	"context"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/text/codesearch"
	"github.com/devinify/devinify/internal/web/search/searchtest"
)

func init() {
	areas["search"] = area{peers: []peer{debian("curl"), debian("python3-doc")}, run: func(b *bench) {
		benchSearch(b)
		benchSearchRead(b)
		benchSearchCode()
	}}
}

// searchCommand runs search_engine with nothing cached and the whole burst allowance left.
func searchCommand(b *bench, server *searchtest.Server, want string, args ...string) command {
	cache := b.tempDir()
	return command{
		argv: append([]string{"search_engine"}, args...), env: []string{server.Env(), "XDG_CACHE_HOME=" + cache}, want: want,
		before: func() {
			for _, file := range must(filepath.Glob(filepath.Join(cache, "devinify", "search", "*", "*.json"))) {
				check(os.Remove(file))
			}
		},
	}
}

func benchSearch(b *bench) {
	// Long snippets bring the page to a real one's 30 KB.
	server := searchtest.Start(searchtest.Config{Results: func(string) []searchtest.Result {
		return searchtest.Numbered(strings.Repeat("some words ", 260), 10)
	}})
	b.later(server.Close)
	curl := rival{command{argv: []string{"curl", "-s", "-d", "q=words", server.URL + "/html/"}, want: "Page 10"}, 2}
	ours := searchCommand(b, server, "Result 10", "words")
	race("an uncached search", 100, ours, curl)
	ours.before, curl.atMost = nil, 0
	race("a cached search", 100, ours, curl)
}

func benchSearchRead(b *bench) {
	const delay = 200 * time.Millisecond
	for _, c := range []struct{ what, query, pages, want string }{
		{"five usual pages", "python csv writer quoting", "csv json shlex string tempfile", "QUOTE_ALL"},
		{"five of Python's longest pages", "python walk a directory tree", "os stdtypes datetime multiprocessing typing", "os.walk"},
	} {
		// Every page is the slowest, which leaves no idle time to convert the others in.
		server := searchtest.Start(searchtest.Config{
			Results: func(string) (results []searchtest.Result) {
				for page := range strings.FieldsSeq(c.pages) {
					results = append(results, searchtest.Result{URL: "/python/" + page + ".html", Title: page})
				}
				return results
			},
			Pages: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				time.Sleep(delay)
				http.ServeFile(w, r, "/usr/share/doc/python3/html/library/"+path.Base(r.URL.Path))
			}),
		})
		b.later(server.Close)
		curl := command{argv: []string{"curl", "-s", server.URL + "/python/" + strings.Fields(c.pages)[0] + ".html"}, want: "</html>"}
		times := medians(15, searchCommand(b, server, c.want, c.query, "--read", "5").wall, curl.wall)
		extra := times[0] - times[1]
		figure("`--read 5` on "+c.what+", beyond curl's time for one", milliseconds(extra), goal("≤ 100 ms", extra <= 100*time.Millisecond))
	}
}

// The agent calls search_code inside its own process, with this filter, so that is how it is timed.
func benchSearchCode() {
	source := filepath.Join(strings.TrimSpace(command{argv: []string{"go", "env", "GOROOT"}}.run().stdout), "src")
	grep := command{argv: []string{"grep", "-r", "ListenAndServeTLS", source + "/"}, want: "server.go"}
	for _, c := range []struct{ words, want string }{
		{"ListenAndServeTLS", "net/http/server.go"},
		{"where are idle connections closed after a timeout", "net/http/transport.go"},
		{"return error string value type", ".go:"},
	} {
		times := medians(9, grep.wall, func() time.Duration {
			start := time.Now()
			project := config.At(source)
			options := codesearch.Options{Hide: protect.For(project).Secret}
			if text := must(codesearch.Search(context.Background(), project, c.words, options)).Text(); !strings.Contains(text, c.want) {
				panic("search_code did not find " + c.want + ":\n" + text)
			}
			return time.Since(start)
		})
		compare("`search_code` on Go's source: "+c.words, times[1], "grep -r, one word", times[0], 3)
	}
}
