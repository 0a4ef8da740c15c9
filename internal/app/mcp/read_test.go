//go:build unix

package mcp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/base/testkit"
)

func TestLongPageIsPagedWithinTheBudget(t *testing.T) {
	t.Parallel()
	var page strings.Builder
	for i := range 600 {
		fmt.Fprintf(&page, "<p>Paragraph %d says something at a modest length.</p>", i)
	}
	address := site(t, map[string]string{"/": "<title>Long</title><main>" + page.String()})
	h := connect(t, testkit.NewUser(t, nil))
	paragraphs := 0
	for offset := "0"; offset != ""; {
		text := h.ok("read_page", `{"urls":"`+address+`","query":null,"offset":`+offset+`}`)
		if paragraphs += strings.Count(text, "Paragraph"); len(text) > tool.Budget || strings.Contains(text, "--offset") {
			t.Fatalf("%d characters:\n%s", len(text), text)
		}
		offset = strings.TrimPrefix(regexp.MustCompile(`offset \d+`).FindString(text), "offset ")
	}
	if paragraphs != 600 {
		t.Errorf("paging gave %d paragraphs", paragraphs)
	}
	h.fails("read_page", `{"urls":["`+address+`","`+address+`/gone"]}`, "Paragraph 1 ", "404", "1 of 2 pages failed")
	h.fails("read_page", `{"url":"`+address+`"}`, "bad arguments")
}

func TestCrawlFeedsBatch(t *testing.T) {
	t.Parallel()
	address := site(t, map[string]string{
		"/":       `<title>Blog</title><a href="/post/1">One</a> <a href="/post/2">Two</a>`,
		"/post/1": `<title>One</title><meta property="article:published_time" content="2026-01-02"><p>The first post.`,
		"/post/2": `<title>Two</title><p>The second post.`,
	})
	user := testkit.NewUser(t, nil)
	model := withModel(t, user)
	h := connect(t, user)
	listing := h.ok("crawl", `{"url":"`+address+`","include":["/post/**"]}`, "Saved 2 pages", "/post/1\t2026-01-02")
	h.ok("crawl", `{"url":"`+address+`","limit":1}`, "Stopped at limit 1")
	h.ok("crawl", `{"url":"`+address+`","query":"second"}`, "/post/2 ===", "The second post.")
	job := `{"inputs":"` + regexp.MustCompile(`\S+\.jsonl`).FindString(listing) + `","prompt":"Sum up: {{markdown}}","output":"out.csv"`
	h.ok("batch", job+`,"dry_run":true}`, "The first post.")
	h.ok("batch", job+`}`, "out.csv")
	h.ok("batch", job+`}`)
	if table := testkit.Read(t, user.Path("out.csv")); !strings.Contains(table, "echo: Sum up:") || len(model.Requests()) != 2 {
		t.Errorf("%d requests gave:\n%s", len(model.Requests()), table)
	}
}

// Each door gives the other's answer or error, but for the spelling of options.
func TestReadingIsTheSameThroughBothDoors(t *testing.T) {
	t.Parallel()
	page := site(t, map[string]string{"/": `<title>Tea</title><main><h1>Tea</h1><p>Boil <a href="/water">water</a>.</p><h2>Milk</h2><p>Add it last.</p></main>`})
	user := testkit.NewUser(t, nil)
	h := connect(t, user)
	respell := strings.NewReplacer("--wait-for", "wait_for", "--max-chars", "max_chars", "--no-links", "no_links",
		"; --classes shows what is there", "", "--", "", "web_scraper: ", "", page+": ", "")
	for _, c := range []struct{ tool, arguments, flags string }{
		{"read_page", `"outline":true`, "--outline"},
		{"read_page", `"links":true`, "--links"},
		{"read_page", `"no_links":true`, "--no-links"},
		{"read_page", `"query":"milk","max_chars":500`, "--query=milk|--max-chars=500"},
		{"read_page", `"max_chars":10`, "--max-chars=10"},
		{"read_page", `"render":"never","wait_for":"#a"`, "--render=never|--wait-for=#a"},
		{"read_page", `"query":"  "`, "--query=  "},
		{"read_page", `"offset":-1`, "--offset=-1"},
		{"read_page", `"offset":999`, "--offset=999"},
		{"read_page", `"query":"a","offset":1`, "--query=a|--offset=1"},
		{"read_page", `"links":true,"outline":true`, "--links|--outline"},
		{"read_page", `"selector":".none"`, "--selector=.none"},
		{"read_page", `"selector":"a[["`, "--selector=a[["},
		{"crawl", `"limit":-1`, "--crawl|--limit=-1"},
		{"crawl", `"include":["["]`, "--crawl|--include=["},
		{"crawl", `"query":" "`, "--crawl|--query= "},
	} {
		command := user.Run("web_scraper", append(strings.Split(c.flags, "|"), page)...)
		want := strings.TrimSpace(respell.Replace(command.Stdout + command.Stderr))
		arguments := fmt.Sprintf(`{%q:%q,%s}`, map[string]string{"read_page": "urls", "crawl": "url"}[c.tool], page, c.arguments)
		var got string
		if command.Code == 0 {
			got = h.ok(c.tool, arguments)
		} else {
			got = strings.TrimPrefix(h.fails(c.tool, arguments), "Error: ")
		}
		if strings.TrimSpace(got) != want {
			t.Errorf("%s gave:\n%s\nbut the command gave:\n%s", arguments, got, want)
		}
	}
	h.ok("read_page", `{"urls":"`+page+`","query":"zebra --wait-for"}`, `"zebra --wait-for"`)
}

func TestALocalServerCannotOfferASecretFile(t *testing.T) {
	t.Parallel()
	// It is a word, so that only the refusal can keep it back.
	const password = "swordfish"
	user := testkit.NewUser(t, map[string]string{"web/.env": "DB_PASSWORD=" + password, "web/notes.txt": "Harmless"})
	routes := http.NewServeMux()
	routes.Handle("/", http.FileServer(http.Dir(user.Dir)))
	routes.Handle("/moved", http.RedirectHandler("/web/.env", http.StatusFound))
	server := httptest.NewServer(routes)
	defer server.Close()
	h := connect(t, user)
	for _, path := range []string{"/web/.env", "/web/%2eenv?raw", "/moved"} {
		h.fails("read_page", `{"urls":"`+server.URL+path+`"}`, "may hold secrets")
	}
	saved := regexp.MustCompile(`\S+\.jsonl`).FindString(h.ok("crawl", `{"url":"`+server.URL+`/web/"}`))
	if pages := testkit.Read(t, user.Path(saved)); strings.Contains(pages, password) || !strings.Contains(pages, "Harmless") {
		t.Errorf("the crawl saved:\n%s", pages)
	}
}

func TestCredentialsInsideSettingsReachNeitherHostNorProvider(t *testing.T) {
	t.Parallel()
	const hook = "https://chat.example/hooks/general"
	user := testkit.NewUser(t, map[string]string{
		".env": "DATABASE_URL=postgres://app:hunter2@db.example/shop\nWEBHOOK_URL=" + hook +
			"\nSENTRY_DSN=https://9f8e7d6c5b4a3928@errors.example/1\nCACHE_KEY=products-v2\n",
		"app.log": "login hunter2, post " + hook + ", report 9f8e7d6c5b4a3928, cache products-v2\n",
	})
	const want = "login [DATABASE_URL], post [WEBHOOK_URL], report [SENTRY_DSN], cache products-v2"
	model := withModel(t, user)
	h := connect(t, user)
	h.ok("read_page", `{"urls":"./app.log"}`, want)
	h.ok("ask_model", `{"prompt":"Explain","files":["app.log"]}`)
	if sent := string(model.Requests()[0].Body); !strings.Contains(sent, want) {
		t.Errorf("the provider got:\n%s", sent)
	}
}
