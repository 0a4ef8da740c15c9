package scrape_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/web/scrape"
)

func TestCrawlDoesNotFollowLinksThatAct(t *testing.T) {
	always := []string{"/posts/1/delete", "/delete/7", "/edit.php?action=trash", "/x?_wpnonce=9", "/marked", "/wired"}
	signedIn := []string{"/logout", "/users/sign_out", "/account/delete", "/deleteAccount", "/bye", "/cart?remove=3"}
	never := []string{"/docs/how-to-delete-a-file", "/api/delete.html", "/blog/2024/05/close-to-home", "/about"}
	pages := map[string]string{"/": linksTo(strings.Join(slices.Concat(always[:4], signedIn[:4], signedIn[5:], never), " ")+" /moved") +
		`<a href="/marked" rel="ugc nofollow">x</a><a href="/wired" data-method="post">x</a><a href="/bye">Log out</a>`, "/moved": "-> /posts/2/destroy"}
	for _, cookie := range []string{"", "session=1"} {
		w := newWeb(t, pages)
		skipped, followed := append([]string{"/posts/2/destroy"}, always...), never
		if cookie != "" {
			w.options.Header = http.Header{"Cookie": {cookie}}
			skipped = append(skipped, signedIn...)
		} else {
			followed = slices.Concat(never, signedIn)
		}
		w.crawl(t, home+"/", scrape.CrawlOptions{})
		for _, path := range slices.Concat(skipped, followed) {
			if got := slices.Contains(w.asked, path); got != slices.Contains(followed, path) {
				t.Errorf("with cookie %q, %s was fetched: %v", cookie, path, got)
			}
		}
	}
}

func TestEndlessSitesEnd(t *testing.T) {
	text := strings.Repeat("A sentence of the page's own text. ", 10)
	var serial atomic.Int64
	sessions := func(mark string) func(*http.Request) string {
		return func(r *http.Request) string {
			id := fmt.Sprintf("%s%032d", mark, serial.Add(1))
			return "<h1>" + r.URL.Path[:2] + "</h1><p>" + text + "</p><footer>Served as number " + id + "</footer>" + linksTo("/a"+id+" /b"+id+" /c"+id)
		}
	}
	for name, c := range map[string]struct {
		start string
		page  func(*http.Request) string
		pages int
	}{
		"a known session parameter": {"/a", sessions("?PHPSESSID="), 3},
		"a session in the path":     {"/a", sessions(";jsessionid="), 3},
		"an unknown parameter":      {"/a", sessions("?visit="), 3},
		"a session that the text shows": {"/", func(*http.Request) string {
			id := fmt.Sprintf("?s=%032d", serial.Add(1))
			return "<p>" + text + id + linksTo("/a"+id+" /b"+id+" /c"+id)
		}, 4},
		"months by name": {"/2024/Jan", func(r *http.Request) string {
			month, _ := time.Parse("/2006/Jan", r.URL.Path)
			return "<p>No events in " + month.Format("January 2006") + linksTo(month.AddDate(0, 1, 0).Format("/2006/Jan"))
		}, 13},
		"a relative link":            {"/a/", func(*http.Request) string { return "<p>" + text + linksTo("a/ b/") }, 1},
		"a loop that shows its path": {"/a/", func(r *http.Request) string { return "<p>" + r.URL.Path + linksTo("a/") }, 3},
		"a calendar": {"/events?month=2024-01", func(r *http.Request) string {
			month, _ := time.Parse("2006-01", r.URL.Query().Get("month"))
			return "<p>No events in " + month.Format("January 2006") + linksTo(month.AddDate(0, 1, 0).Format("?month=2006-01"))
		}, 13},
		"empty pages of results": {"/list?page=1", func(r *http.Request) string {
			page, _ := strconv.Atoi(r.URL.Query().Get("page"))
			return fmt.Sprint("<p>Nothing on page ", page) + linksTo(fmt.Sprint("?page=", page+1))
		}, 51},
	} {
		w := newWeb(t, nil)
		w.before = func(out http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, ".txt") || strings.HasSuffix(r.URL.Path, ".xml") {
				return false
			}
			fmt.Fprint(out, "<!doctype html>", c.page(r))
			return true
		}
		if got := strings.Fields(w.crawl(t, home+c.start, scrape.CrawlOptions{Limit: 200})); len(got) != c.pages || strings.HasSuffix(got[0], "!") {
			t.Errorf("%s: %d pages, want %d: %.200s", name, len(got), c.pages, strings.Join(got, " "))
		}
	}
}

func TestSearchReadsWhatTheSitesGuideSuggestsFirst(t *testing.T) {
	w := newWeb(t, map[string]string{
		"/": linksTo("/about /pricing /retries"), "/about": "About.", "/pricing": "Prices.", "/retries": "<html><p>Set the retry limit.",
		"/llms.txt":   "# Site\n\n- [About](/about.md): who we are\n- [Failures](/retries.md): how to retry a request\n",
		"/retries.md": "# Failures\n\nSet the retry limit.",
	})
	w.options.Query = "retry"
	if got := w.crawl(t, home+"/", scrape.CrawlOptions{Limit: 2}); got != "/ /retries.md" {
		t.Errorf("with a limit: %s", got)
	}
	if got := w.crawl(t, home+"/", scrape.CrawlOptions{}); strings.Count(got, "/retries") != 1 {
		t.Errorf("with none: %s", got)
	}
}

func TestCookieLastsAcrossARefresh(t *testing.T) {
	for _, refresh := range []string{"0;url=/?again", "0"} {
		w := newWeb(t, nil)
		w.before = func(out http.ResponseWriter, r *http.Request) bool {
			if _, err := r.Cookie("seen"); err == nil {
				fmt.Fprint(out, "<html><p>The ferry.")
				return true
			}
			http.SetCookie(out, &http.Cookie{Name: "seen", Value: "1"})
			fmt.Fprintf(out, "<html><meta http-equiv=refresh content=%q>", refresh)
			return true
		}
		if page := w.scraper.Read(t.Context(), home, w.options); page.Markdown != "The ferry." {
			t.Errorf("%s: %q, %v", refresh, page.Markdown, page.Err)
		}
	}
}
