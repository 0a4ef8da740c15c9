package scrape_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/web/scrape"
)

// blog is the URL scheme of a blog engine. Its index shows page numbers as "1 2 3 … 6", unless next is set.
type blog struct{ include, index, page, post, archive, next string }

const blogPosts, postsOnPage = 30, 5

// pages has all that leads a crawl astray: a home page with the latest post, a
// sidebar of old posts, tag or month pages, and posts that link to related ones.
func (b blog) pages() map[string]string {
	link := func(u, text string) string { return fmt.Sprintf(`<a href="%s">%s</a> `, u, text) }
	post := func(i int) string { return link(fmt.Sprintf(b.post, i), "A post") }
	frame := "<html><nav>" + link("/about/", "About") + link(b.index, "Blog") + "</nav><aside>" + post(27) + post(4) + "</aside>"
	pages := map[string]string{"/": frame + post(0), "/about/": frame + "<p>About", b.archive: frame + post(29) + post(28)}
	for i := range blogPosts {
		pages[fmt.Sprintf(b.post, i)] = frame + "<p>Text " + post(blogPosts-1-i)
	}
	const last = blogPosts / postsOnPage
	for number := 1; number <= last; number++ {
		page := frame
		for i := range postsOnPage {
			page += "<article>" + post((number-1)*postsOnPage+i) + link(b.archive, "More like it") + "</article>"
		}
		for _, to := range []int{1, number + 1, number + 2, last} {
			if to <= last && (b.next == "" || to == number+1) {
				page += link(fmt.Sprintf(b.page, to), cmp.Or(b.next, fmt.Sprint(to)))
			}
		}
		if pages[fmt.Sprintf(b.page, number)] = page; number == 1 {
			pages[b.index], pages[fmt.Sprintf(b.page, 1)] = page, "-> "+b.index
		}
	}
	return pages
}

func TestLimitIsSpentOnABlogsFirstPosts(t *testing.T) {
	for name, b := range map[string]blog{
		"Hugo":       {"/posts/*", "/posts/", "/posts/page/%d/", "/posts/p%d/", "/tags/go/", ""},
		"WordPress":  {"/20*", "/", "/page/%d/", "/2024/01/02/p%d/", "/2024/01/", ""},
		"Ghost":      {"/*", "/", "/page/%d/", "/p%d/", "/tag/go/", "Older Posts →"},
		"Docusaurus": {"/blog/*", "/blog", "/blog/page/%d", "/blog/p%d", "/blog/tags/go", "Next"},
		"Astro":      {"/blog/*", "/blog/", "/blog/%d/", "/blog/p%d/", "/blog/archive/", "Next"},
		"Django":     {"/entry/*", "/news/", "/news/?page=%d", "/entry/%d", "/category/go", ""},
	} {
		var want []string
		for i := range 22 {
			want = append(want, fmt.Sprintf(b.post, i))
		}
		w := newWeb(t, b.pages())
		for _, start := range []string{b.index, "/"} {
			if got := w.crawl(t, home+start, scrape.CrawlOptions{Include: []string{b.include}, Limit: len(want)}); got != strings.Join(want, " ") {
				t.Errorf("%s from %s: got %s", name, start, got)
			}
		}
		// Listings that match are put off, never lost.
		all := strings.Fields(w.crawl(t, home+"/", scrape.CrawlOptions{Include: []string{b.include}}))
		roomy := strings.Fields(w.crawl(t, home+"/", scrape.CrawlOptions{Include: []string{b.include}, Limit: 1000}))
		if len(roomy) != len(all) || len(all) < blogPosts {
			t.Errorf("%s: %d pages with room to spare, and %d with no limit", name, len(roomy), len(all))
		}
	}
}

func TestChaptersAreNotTakenForListings(t *testing.T) {
	pages := map[string]string{"/": linksTo("/docs/page-1 /docs/page-2 /docs/page-3 /docs/page-4")}
	for i := 1; i <= 4; i++ {
		pages[fmt.Sprint("/docs/page-", i)] = pages["/"]
	}
	w := newWeb(t, pages)
	if got := w.crawl(t, home+"/", scrape.CrawlOptions{Include: []string{"/docs/*"}, Limit: 2}); got != "/docs/page-1 /docs/page-2" || len(w.asked) != 4 {
		t.Errorf("got %s, and asked for %s", got, w.asked)
	}
}
