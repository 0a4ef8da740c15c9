package scrape

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/devinify/devinify/internal/base/testkit"
)

func urlOf(t *testing.T, path string) *url.URL {
	t.Helper()
	u, err := url.Parse("https://site.test" + path)
	testkit.Must(t, err)
	return u
}

func TestRobots(t *testing.T) {
	for _, c := range []struct{ text, allowed, forbidden string }{
		{"User-agent: *\r\nDisallow: /a # why\rAllow: /a/open\nDisallow: /*.pdf$\nDisallow: /*?s=", "/ /a/open/x /b.pdf?v /s", "/a /about /b/c.pdf /x?s=1"},
		{"User-agent: *\nDisallow: /\n\nUser-agent: other\nUser-agent: Devinify/1\nDisallow:", "/ /a", ""},
		{"User-agent: devinify\nDisallow: /a\nUser-agent: *\nDisallow: /b\nUser-agent: devinify\nDisallow: /c", "/b", "/a /c"},
		{"Disallow: /stray\nUser-agent: *\nCrawl-delay: soon\nnonsense\nDISALLOW : /caf%C3%A9", "/stray", "/café /caf%c3%a9"},
		{"User-agent: *\nDisallow: /a%2Ab\nDisallow: /c%2fd\nDisallow: /e%24\nDisallow: /f/g\nDisallow: /%7Eh",
			"/axb /c/d /e /f%2Fg", "/a*b /a%2ab /c%2Fd /e$ /f/g /~h"},
		{"User-agent: *\nDisallow: /tie\nAllow: /tie\nUser-agent: dev\nDisallow: /", "/tie /a", ""},
	} {
		for paths, want := range map[string]bool{c.allowed: true, c.forbidden: false} {
			for path := range strings.FieldsSeq(paths) {
				if parseRobots(c.text).allows(urlOf(t, path)) != want {
					t.Errorf("%q: allowed %s should be %t", c.text, path, want)
				}
			}
		}
	}
}

func TestIncludes(t *testing.T) {
	for pattern, c := range map[string]struct{ in, out string }{
		"/blog/*":                   {"/blog/a /blog/2024/a/ /blog/a?x=1", "/ /blog /blog/ /en/blog/a"},
		"/blog/**":                  {"/blog/a/b", "/blogs"},
		"blog/*":                    {"/blog/a", "/en/blog/a"},
		"*/post/*":                  {"/post/1 /en/post/1", "/posts/1"},
		"/docs/**/*.html":           {"/docs/a.html /docs/a/b/c.html", "/docs/a.txt"},
		"/docs/":                    {"/docs/ /docs/a/b", "/docsy"},
		"https://site.test/a/*":     {"/a/1", "/b/1"},
		"site.test/a/*":             {"/a/1", "/b/1"},
		"/item?id=*":                {"/item?id=4", "/item"},
		"*test*":                    {"/a/testing", "/a"},
		"/文档/*":                     {"/%E6%96%87%E6%A1%A3/a", "/a"},
		"/20[0-9][0-9]/??/{a,b}*":   {"/2024/01/also /2019/12/b", "/20xx/01/a /2024/1/a /2024/01/c"},
		"/releases/[!0-9]*/index.?": {"/releases/next/index.x", "/releases/9/index.x"},
	} {
		filter, err := compileIncludes(t.Context(), []string{pattern})
		testkit.Must(t, err)
		for paths, want := range map[string]bool{c.in: true, c.out: false} {
			for path := range strings.FieldsSeq(paths) {
				if filter.matches(urlOf(t, path)) != want {
					t.Errorf("%s: matching %s should be %t", pattern, path, want)
				}
			}
		}
	}
}

// Whatever the bytes, there is a page or an error, it is safe to print, and its file stays in its folder.
func FuzzContent(f *testing.F) {
	f.Add([]byte("---\ntitle: A\n---\n# A\n[x](y)\n## B\x1b\n\n\ntext\r"), "text/markdown", "b", uint8(1))
	f.Add([]byte("<?xml version='1.0'?><rss><channel><item><guid>http://a/</guid></item></channel></rss>"), "", "../../AGENTS.md", uint8(0))
	f.Add([]byte("User-agent: *\nDisallow: /*$\nCrawl-delay: 1e99"), "text/plain", "", uint8(2))
	f.Add([]byte("\xc2\x01\x9b"), "text/plain; charset=utf-8", "con", uint8(3))
	f.Fuzz(func(t *testing.T, body []byte, contentType, fragment string, mode uint8) {
		options := Options{Outline: mode%4 == 1, Links: mode%4 == 2, MaxChars: int(mode / 4)}
		v := new(Scraper).newVisit(t.Context(), &url.URL{Scheme: "https", Host: "site.test", Fragment: fragment}, options)
		page := v.parse(Page{}, content{body: body, contentType: contentType}).view(fragment)
		text := strings.ReplaceAll(page.Text(), "\r\n", "\n")
		if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("printed %q", text)
		}
		if name := fileName(fragment, ".md"); !filepath.IsLocal(name) || strings.ContainsAny(name[:len(name)-3], `/\:. `) || len(name) > 200 {
			t.Errorf("saved as %q", name)
		}
		_, _ = parseList(body)
		if delay := parseRobots(string(body)).delay; delay < 0 || delay > maxCrawlDelay {
			t.Errorf("a delay of %s", delay)
		}
	})
}
