package scrape_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/fetch"
	"github.com/devinify/devinify/internal/web/fetch/fetchtest"
	"github.com/devinify/devinify/internal/web/scrape"
)

const (
	home       = "http://site.test"
	publicAddr = "203.0.113.7"
)

// web is a network in memory. Its pages are keyed by path, or by whole URL
// for other hosts than home. "-> X" is a redirect, and "503" that status.
type web struct {
	*fetchtest.Network
	scraper *scrape.Scraper
	options scrape.Options
	before  func(http.ResponseWriter, *http.Request) (answered bool)

	mu           sync.Mutex
	asked        []string
	active, peak int
}

func newWeb(t *testing.T, pages map[string]string) *web {
	w := &web{options: scrape.Options{Reach: fetch.Anywhere, Render: scrape.RenderNever}}
	w.Network = fetchtest.New(t, func(out http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix("http://"+r.Host+r.RequestURI, home)
		w.mu.Lock()
		w.asked, w.active = append(w.asked, name+r.Header.Get("X-Key")), w.active+1
		w.peak = max(w.peak, w.active)
		w.mu.Unlock()
		answered := w.before != nil && w.before(out, r)
		w.mu.Lock()
		w.active--
		w.mu.Unlock()
		switch page, found := pages[name]; {
		case answered:
		case !found:
			http.NotFound(out, r)
		case page == "503":
			out.WriteHeader(http.StatusServiceUnavailable)
		case strings.HasPrefix(page, "-> "):
			http.Redirect(out, r, page[3:], http.StatusFound)
		default:
			fmt.Fprint(out, page)
		}
	})
	for _, host := range []string{"site.test", "www.site.test", "other.test"} {
		w.Host(host, publicAddr)
	}
	w.Host("inside.test", "10.0.0.5")
	w.scraper = &scrape.Scraper{HTTP: fetch.Client{Dialer: w.Dialer()}}
	return w
}

func linksTo(urls string) string {
	page := "<html><p>A page."
	for u := range strings.FieldsSeq(urls) {
		page += fmt.Sprintf(` <a href="%s">link</a>`, u)
	}
	return page
}

// crawl returns the paths of the pages, with "!" after each failure.
func (w *web) crawl(t *testing.T, start string, bounds scrape.CrawlOptions) string {
	var paths []string
	for page := range w.scraper.Crawl(t.Context(), strings.Fields(start), w.options, bounds) {
		if paths = append(paths, strings.TrimPrefix(page.URL, home)); page.Err != nil {
			paths[len(paths)-1] += "!"
		}
	}
	return strings.Join(paths, " ")
}

func TestCrawl(t *testing.T) {
	posts := scrape.CrawlOptions{Include: []string{"/p/*"}}
	for name, c := range map[string]struct {
		start  string
		bounds scrape.CrawlOptions
		pages  map[string]string
		want   string
	}{
		"spellings of one page": {"/", scrape.CrawlOptions{}, map[string]string{
			"/": linksTo("/a /a#x /a?utm_source=y http://WWW.site.test/a /index.html mailto:a@site.test"), "/a": linksTo("/"),
		}, "/ /a"},
		"redirects": {"/", scrape.CrawlOptions{}, map[string]string{
			"/": linksTo("/old /b /away /again /ping /gone"), "/old": "-> /b", "/again": "-> /", "/away": "-> http://other.test/",
			"/b": linksTo(""), "/ping": "-> /pong", "/pong": "-> /ping",
		}, "/ /old /ping! /gone!"},
		"redirects to another spelling": {"/", scrape.CrawlOptions{}, map[string]string{
			"/": linksTo("/a /b.html /a/"), "/a": "-> /a/", "/a/": "a", "/b.html": "-> /b", "/b": "b",
		}, "/ /a /b.html"},
		"a start that moved to another site": {"/", scrape.CrawlOptions{}, map[string]string{
			"/": "-> http://other.test/", "http://other.test/": linksTo("/a"), "http://other.test/a": linksTo("/"),
		}, "/ http://other.test/a"},
		"robots.txt holds for redirects": {"/", scrape.CrawlOptions{}, map[string]string{
			"/robots.txt": "User-agent: *\nDisallow: /no", "/": linksTo("/a"), "/a": "-> /no", "/no": linksTo(""),
		}, "/"},
		"robots.txt that fails": {"/", scrape.CrawlOptions{}, map[string]string{"/robots.txt": "503", "/": linksTo("")}, "/!"},
		"the start's folder first": {"/docs/", scrape.CrawlOptions{Limit: 3}, map[string]string{
			"/docs/": linksTo("/ /pricing a"), "/docs/a": linksTo("b"), "/docs/b": linksTo(""),
		}, "/docs/ /docs/a /docs/b"},
		"a dead link is no page": {"/", scrape.CrawlOptions{Limit: 2}, map[string]string{"/": linksTo("/gone /a /b"), "/a": "a"}, "/ /gone! /a"},
		"depth 0":                {"/", scrape.CrawlOptions{Depth: new(0)}, map[string]string{"/": linksTo("/a")}, "/"},
		"binaries":               {"/", scrape.CrawlOptions{}, map[string]string{"/": linksTo("/blob /a.zip"), "/blob": "\x00\x01\xff"}, "/"},
		"a blog behind its home page": {"/", posts, map[string]string{
			"/": linksTo("/blog /tag"), "/blog": linksTo("?page=2 /p/1"), "/blog?page=2": linksTo("/p/2 /p/3"), "/tag": linksTo("/p/3 /p/2"),
			"/p/1": linksTo("/p/3"), "/p/2": linksTo(""), "/p/3": linksTo(""),
		}, "/p/1 /p/2 /p/3"},
		"a failed index is not success": {"/", posts, map[string]string{"/": linksTo("/p/1 /more /gone"), "/p/1": linksTo(""), "/more": "503"}, "/p/1 /!"},
		"a sitemap index from robots.txt": {"/", posts, map[string]string{
			"/robots.txt": "Sitemap: http://other.test/all", "/": linksTo(""), "/p/1": linksTo(""),
			"http://other.test/all": `<?xml version="1.0"?><sitemapindex><sitemap><loc>http://site.test/one</loc></sitemap></sitemapindex>`,
			"/one":                  `<?xml version="1.0"?><urlset><url><loc>/p/1</loc></url><url><loc>http://other.test/p/2</loc></url></urlset>`,
		}, "/p/1"},
		"a sitemap in plain text": {"/", posts, map[string]string{
			"/robots.txt": "Sitemap: /map.txt", "/": linksTo(""), "/p/1": "one", "/p/2": "two",
			"/map.txt": "\ufeffhttp://site.test/p/1\r\n\r\nhttp://other.test/p/9\r\nhttp://site.test/p/2",
		}, "/p/1 /p/2"},
		"a start at one": {"/map", scrape.CrawlOptions{}, map[string]string{"/map": "http://site.test/a\n", "/a": "a"}, "/a"},
		"a home page served in place of the sitemap": {"/", scrape.CrawlOptions{}, map[string]string{"/": linksTo(""), "/sitemap.xml": linksTo("")}, "/"},
		"an Atom feed of several pages": {"/feed", scrape.CrawlOptions{}, map[string]string{
			"/feed": `<?xml version="1.0"?><feed><link href="http://other.test/"/><link rel="next" href="/feed2"/>` +
				`<entry><link rel="replies" href="/no"/><link href="http://other.test/a"/></entry></feed>`,
			"/feed2": `<?xml version="1.0"?><feed><entry><link href="/b"/></entry></feed>`, "/b": linksTo(""), "http://other.test/a": linksTo(""),
		}, "http://other.test/a /b"},
		"an empty feed": {"/feed", scrape.CrawlOptions{}, map[string]string{"/feed": `<?xml version="1.0"?><rss></rss>`}, "/feed!"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				if got := newWeb(t, c.pages).crawl(t, home+c.start, c.bounds); got != c.want {
					t.Errorf("got %s, want %s", got, c.want)
				}
			})
		})
	}
}

// On random sites with random delays, every cap gives the same pages in the same order, each fetched once.
func TestCrawlDoesNotDependOnTiming(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		anyPage := func() string { return fmt.Sprintf("/%c/%d", "ab"[random.IntN(2)], random.IntN(20)) }
		pages := map[string]string{"/": linksTo("/a/0 /b/0 /a/1 /b/1")}
		for range 80 {
			if pages[anyPage()] = linksTo(anyPage() + " " + anyPage() + " " + anyPage()); random.IntN(6) == 0 {
				pages[anyPage()] = "-> " + anyPage()
			}
		}
		bounds := scrape.CrawlOptions{Limit: int(seed%3) * 6, Include: []string{"/a/*"}[:seed%2]}
		var want string
		for _, limit := range []int{1, 3, 16} {
			synctest.Test(t, func(t *testing.T) {
				w := newWeb(t, pages)
				w.options.MaxConcurrent = limit
				w.before = func(http.ResponseWriter, *http.Request) bool { time.Sleep(rand.N(time.Second)); return false }
				got := w.crawl(t, home+"/", bounds)
				time.Sleep(time.Minute)
				if limit == 1 {
					want = got
				}
				w.mu.Lock()
				defer w.mu.Unlock()
				// A page that redirects to itself is asked again, in case it has set a cookie.
				asked := slices.DeleteFunc(slices.Sorted(slices.Values(w.asked)), func(path string) bool { return pages[path] == "-> "+path })
				if got != want || w.peak > limit || len(slices.Compact(slices.Clone(asked))) != len(asked) {
					t.Errorf("seed %d, cap %d, peak %d:\n got %s\nwant %s\nasked %s", seed, limit, w.peak, got, want, asked)
				}
			})
		}
	}
}

func TestCapIsReachedAndLimitIsNotOverrun(t *testing.T) {
	pages, paths := map[string]string{}, ""
	for i := range 40 {
		pages[fmt.Sprint("/", i)], paths = linksTo(""), paths+fmt.Sprint(" /", i)
	}
	pages["/"] = linksTo(paths)
	for _, crawling := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			w := newWeb(t, pages)
			w.before = func(http.ResponseWriter, *http.Request) bool { time.Sleep(time.Second); return false }
			if crawling {
				w.crawl(t, home+"/", scrape.CrawlOptions{Limit: 39})
			} else {
				for range w.scraper.ReadAll(t.Context(), strings.Fields(strings.ReplaceAll(paths, "/", home+"/")), w.options) {
					continue
				}
			}
			if w.peak != scrape.DefaultMaxConcurrent || len(w.asked) != 40 {
				t.Errorf("crawling %t: %d at once, and asked for %s", crawling, w.peak, w.asked)
			}
		})
	}
}

func TestCrawlWaitsWhenAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWeb(t, map[string]string{"/robots.txt": "User-agent: *\nCrawl-delay: 2", "/": linksTo("/a /b /c"), "/a": "a", "/b": "b", "/c": "c"})
		var mu sync.Mutex
		var earliest time.Time
		refused, notes := false, ""
		w.scraper.Note = func(note string) { notes += note }
		w.before = func(out http.ResponseWriter, r *http.Request) bool {
			mu.Lock()
			defer mu.Unlock()
			if time.Now().Before(earliest) {
				t.Errorf("%s came %s early", r.URL, time.Until(earliest))
			}
			if r.URL.Path == "/a" && !refused {
				refused, earliest = true, time.Now().Add(90*time.Second)
				out.Header().Set("Retry-After", "90")
				out.WriteHeader(http.StatusTooManyRequests)
				return true
			}
			if r.URL.Path != "/robots.txt" {
				earliest = time.Now().Add(2 * time.Second)
			}
			return false
		}
		if got := w.crawl(t, home+"/", scrape.CrawlOptions{}); got != "/ /a /b /c" || !strings.Contains(notes, "Waiting 1m30s") {
			t.Error(got, notes)
		}
	})
}

func TestPublicSiteCannotLeadInside(t *testing.T) {
	w := newWeb(t, map[string]string{
		"/robots.txt": "Sitemap: http://inside.test/map",
		"/":           linksTo("http://inside.test/ /redirect /refresh http://www.site.test/x file:///notes.txt"),
		"/redirect":   "-> http://inside.test/",
		"/refresh":    `<html><meta http-equiv="refresh" content="0;url=http://inside.test/">`,
		"/feed":       `<?xml version="1.0"?><rss><channel><link>http://inside.test/</link><item><link>http://inside.test/a</link></item></channel></rss>`,
	})
	w.Host("www.site.test", "127.0.0.1")
	for _, path := range []string{"/redirect", "/refresh"} {
		if err := w.scraper.Read(t.Context(), home+path, w.options).Err; !errors.As(err, new(*fetch.OutOfReachError)) {
			t.Errorf("%s: %v", path, err)
		}
	}
	got := w.crawl(t, home+"/ "+home+"/feed", scrape.CrawlOptions{})
	if dialled := w.Dialled(); !slices.Equal(dialled, []string{publicAddr}) || !strings.Contains(got, "http://inside.test/a!") {
		t.Errorf("dialled %v, and got %s", dialled, got)
	}
}

func TestReferencesKeepToTheRulesForAddressesAndSecrets(t *testing.T) {
	api := func(references ...string) string {
		text := "openapi: 3.0.0\ninfo: {title: t}\npaths:\n"
		for i, reference := range references {
			text += fmt.Sprintf("  /p%d: {$ref: %q}\n", i, reference)
		}
		return text
	}
	const item = "get: {summary: Leaked}"
	dir := testkit.Tree(t, map[string]string{"own.yaml": "get: {summary: Own}", "item.yaml": item, ".aws/credentials": item, ".env.yaml": item})
	file := fetch.FileURL(filepath.Join(dir, "item.yaml")).String()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "api.yaml"),
		[]byte(api("own.yaml", ".aws/credentials", ".env.yaml", "http://inside.test/item.yaml", home+"/onward.yaml")), 0o600))
	w := newWeb(t, map[string]string{
		"/api.yaml": api("own.yaml", "http://inside.test/item.yaml", file, "away.yaml"), "/own.yaml": "get: {summary: Own}",
		"/away.yaml": "-> http://inside.test/item.yaml", "/onward.yaml": "$ref: " + file, "http://inside.test/item.yaml": item,
	})
	w.scraper.OpenFile, w.options.Outline = os.Open, true
	for _, source := range []string{home + "/api.yaml", filepath.Join(dir, "api.yaml")} {
		text := w.scraper.Read(t.Context(), source, w.options).Text()
		if !strings.Contains(text, "GET /p0: Own") || !strings.Contains(text, "/p3 (not read)") || strings.Contains(text, "Leaked") {
			t.Errorf("%s gave:\n%s", source, text)
		}
	}
	if dialled := w.Dialled(); !slices.Equal(dialled, []string{publicAddr}) {
		t.Errorf("dialled %v", dialled)
	}
}

func TestALocalServerKeepsItsSecretsUnderAnyName(t *testing.T) {
	w := newWeb(t, map[string]string{
		"/.env": "Public.", "http://inside.test/.env": "KEY=hunter2", "http://app.test/.env?raw": "KEY=hunter2",
		"http://app.test/": "-> /.env?raw",
	})
	w.Host("app.test", "127.0.0.1")
	for source, want := range map[string]string{
		home + "/.env": "Public.", "http://inside.test/.env": "may hold secrets", "http://app.test/": "may hold secrets",
	} {
		if got := w.scraper.Read(t.Context(), source, w.options).Text(); !strings.Contains(got, want) {
			t.Errorf("%s gave %s", source, got)
		}
	}
}

func TestHeaderStaysWithItsHostInACrawl(t *testing.T) {
	w := newWeb(t, map[string]string{"/robots.txt": "Sitemap: http://other.test/map", "/": linksTo("/a http://www.site.test/b")})
	w.options.Header = http.Header{"X-Key": {"+key"}}
	w.crawl(t, home+"/", scrape.CrawlOptions{})
	for _, asked := range w.asked {
		if strings.HasPrefix(asked, "/") != strings.HasSuffix(asked, "+key") || len(w.asked) != 7 {
			t.Fatal(w.asked)
		}
	}
}

func TestNothingLocalByDefault(t *testing.T) {
	w := newWeb(t, nil)
	for _, source := range []string{"crawl_test.go", "file:///crawl_test.go", "-", "localhost:3000", "http://inside.test/", "http://me:secret@inside.test/"} {
		if page := w.scraper.Read(t.Context(), source, scrape.Options{}); page.Err == nil || strings.Contains(page.Banner()+page.Text(), "secret") {
			t.Errorf("%s gave %s%s", source, page.Banner(), page.Text())
		}
	}
	if len(w.Dialled()) > 0 {
		t.Error(w.Dialled())
	}
}
