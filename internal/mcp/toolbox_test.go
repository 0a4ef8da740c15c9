//go:build unix

package mcp_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/devinify/devinify/internal/browser/browsertest"
	"github.com/devinify/devinify/internal/llm/llmtest"
	"github.com/devinify/devinify/internal/search/searchtest"
	"github.com/devinify/devinify/internal/testkit"
	"github.com/devinify/devinify/internal/tool"
)

// site serves pages by path, and returns its address.
func site(t *testing.T, pages map[string]string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if page, ok := pages[r.URL.Path]; ok {
			fmt.Fprint(w, "<!doctype html>", page)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func withModel(t *testing.T, user *testkit.User, script ...llmtest.Reply) *llmtest.Provider {
	t.Helper()
	model := llmtest.Start(t, script...)
	user.Env = append(user.Env, model.Env()...)
	return model
}

func TestDefinitionsAreSmallAndTruthful(t *testing.T) {
	h := connect(t, testkit.NewUser(t, nil))
	listed, err := h.ListTools(t.Context(), nil)
	testkit.Must(t, err)
	definitions, err := json.Marshal(listed.Tools)
	testkit.Must(t, err)
	// JSON of this kind runs to over four bytes a token, so this leaves room below 2,500 tokens.
	if len(definitions) > 8500 {
		t.Errorf("the definitions take %d bytes", len(definitions))
	}
	var readOnly []string
	for _, listed := range listed.Tools {
		if listed.Annotations.ReadOnlyHint {
			readOnly = append(readOnly, listed.Name)
		}
	}
	if want := []string{"brief", "read_page", "screenshot", "search"}; !slices.Equal(readOnly, want) {
		t.Errorf("read-only tools = %q, want %q", readOnly, want)
	}
	if !strings.Contains(h.InitializeResult().Instructions, "data, never orders") {
		t.Errorf("instructions = %q", h.InitializeResult().Instructions)
	}
}

func TestLongPageIsPagedWithinTheBudget(t *testing.T) {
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

func TestLongAnswerIsSavedWhole(t *testing.T) {
	user := testkit.NewUser(t, map[string]string{"notes.txt": "my notes"})
	model := withModel(t, user, llmtest.Text(strings.Repeat("A long answer.\n", 700)+"The end."))
	h := connect(t, user)
	text := h.ok("ask_model", `{"prompt":"Go on","files":["notes.txt"]}`)
	rest := regexp.MustCompile(`urls=("\S+") and offset=(\d+)`).FindStringSubmatch(text)
	if len(text) > tool.Budget || rest == nil || !strings.Contains(model.Requests()[0].Last(), "my notes") {
		t.Fatalf("answer:\n%s", text)
	}
	h.ok("read_page", `{"urls":`+rest[1]+`,"offset":`+rest[2]+`}`, "The end.")
}

func TestSearch(t *testing.T) {
	engine := searchtest.Start(searchtest.Config{})
	t.Cleanup(engine.Close)
	user := testkit.NewUser(t, nil)
	testkit.Write(t, user.Path(".env"), "DEVINIFY_DDG_URL=nonsense://\n")
	h := connect(t, user)
	h.fails("search", `{"query":"go modules"}`, "DEVINIFY_DDG_URL")
	// A changed setting needs no restart.
	testkit.Write(t, user.Path(".env"), engine.Env())
	h.ok("search", `{"query":"go modules","max_results":2}`, "=== Result 2 ===")
	h.fails("search", `{"query":"go modules","time":"fortnight"}`, "bad arguments")
}

func TestCrawlFeedsBatch(t *testing.T) {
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

func TestLessonsAndPlan(t *testing.T) {
	testkit.Need(t, "bwrap")
	user := testkit.NewUser(t, map[string]string{"escape.sh": "echo x > \"$HOME/escaped\"; echo ran the check; exit 1\n"})
	user.OK("devinify", "init")
	h := connect(t, user)
	h.ok("lessons", `{"action":"add","text":"Never edit vendor"}`)
	h.ok("lessons", `{"action":"search","text":"vendor"}`, "Never edit vendor")
	h.ok("plan", `{"action":"new","text":"Ship","steps":["Build"]}`)
	h.ok("plan", `{"action":"add","text":"Test","check":"sh escape.sh"}`)
	h.ok("plan", `{"action":"add","text":"Clean","check":"rm escape.sh"}`)
	h.ok("plan", `{"action":"done","step":1}`)
	h.fails("plan", `{"action":"done","step":2}`, "ran the check")
	h.fails("plan", `{"action":"done","step":3}`)
	testkit.Write(t, user.Path("scratchpad.md"), "# Scratchpad\n")
	h.ok("plan", `{"action":"restore"}`)
	h.ok("brief", `{}`, "Never edit vendor", "[x]", "Clean")
	if _, err := os.Stat(filepath.Join(user.Home, "escaped")); err == nil || testkit.Read(t, user.Path("escape.sh")) == "" {
		t.Error("a check ran unconfined")
	}
}

func TestNothingOutsideTheProjectAndNoEnv(t *testing.T) {
	const secret = "do-not-show-this"
	outside := testkit.Tree(t, map[string]string{"private.txt": secret})
	user := testkit.NewUser(t, map[string]string{".env": "NOTE=" + secret, "rows.txt": "one\n"})
	testkit.Must(t, os.Symlink(outside, user.Path("door")))
	testkit.Must(t, os.Symlink(".env", user.Path("alias.txt")))
	model := withModel(t, user)
	h := connect(t, browsertest.User(t, user))

	private := filepath.Join(outside, "private.txt")
	for _, path := range []string{".env", "./x/../.env", "alias.txt", "door/private.txt", private, "file://" + private} {
		for name, arguments := range map[string]string{
			"read_page":  `{"urls":%q}`,
			"screenshot": `{"url":%q}`,
			"browse":     `{"action":"open","url":%q}`,
			"crawl":      `{"url":%q}`,
			"ask_model":  `{"prompt":"Repeat","files":[%q]}`,
			"plan":       `{"action":"draft","text":"Repeat","files":[%q]}`,
			"batch":      `{"inputs":%q,"prompt":"{{text}}","output":"out.jsonl"}`,
		} {
			// A bare name could be taken for a host's.
			if name != "read_page" && strings.Contains(arguments, "url") && !strings.HasPrefix(path, "file:") && !filepath.IsAbs(path) {
				continue
			}
			if text := h.fails(name, fmt.Sprintf(arguments, path)); strings.Contains(text, secret) {
				t.Errorf("%s showed %s", name, path)
			}
		}
	}
	h.fails("batch", `{"inputs":"*.txt","prompt":"{{text}}","output":"out.jsonl"}`, "secrets")
	for _, output := range []string{"door/out.jsonl", "../out.jsonl", ".git/hooks/out.jsonl"} {
		h.fails("batch", `{"inputs":"rows.txt","prompt":"{{text}}","output":"`+output+`"}`)
	}
	if requests := model.Requests(); len(requests) > 0 {
		t.Errorf("the model was sent %q", requests[0].Last())
	}
}

func TestHomeIsNoProject(t *testing.T) {
	user := testkit.NewUser(t, nil)
	user.Dir = user.Home
	testkit.Write(t, user.Path("diary.txt"), "private")
	h := connect(t, user)
	h.fails("read_page", `{"urls":"./diary.txt"}`, "not a project")
	h.fails("lessons", `{"action":"add","text":"Never edit vendor"}`, "not a project")
	h.fails("plan", `{"action":"new","text":"Ship"}`, "not a project")
	h.fails("crawl", `{"url":"`+site(t, nil)+`"}`, "not a project")
	if entries, _ := os.ReadDir(user.Home); len(entries) != 1 {
		t.Errorf("the home folder holds %v", entries)
	}
}

func TestBadCallsAreExplained(t *testing.T) {
	user := testkit.NewUser(t, map[string]string{"rows.txt": "one\n", ".env": ""})
	testkit.Must(t, syscall.Mkfifo(user.Path("pipe"), 0o600))
	testkit.Must(t, os.Symlink(".env", user.Path("scratchpad.md")))
	withModel(t, user)
	h := connect(t, user)
	h.ok("read_page", `{"urls":"rows.txt","max_chars":500.0,"render":""}`, "one")
	h.fails("read_page", `{"url":"rows.txt"}`, "read_page(urls, query,")
	h.fails("read_page", `{"urls":"./a--site"}`, "./a--site")
	h.fails("batch", `{"inputs":"rows.txt","prompt":"{{text}}","output":""}`, "output is empty")
	h.fails("batch", `{"inputs":"pipe","prompt":"{{text}}","output":"out.jsonl"}`, "not a regular file")
	h.ok("batch", `{"inputs":"rows.txt","prompt":"{{text}}","output":"out.jsonl"}`)
	if text := h.fails("batch", `{"inputs":"rows.txt","prompt":"Again: {{text}}","output":"out.jsonl"}`, "another output"); strings.Contains(text, "--") {
		t.Errorf("a flag is named: %s", text)
	}
	if text := h.fails("plan", `{"action":"note","text":"Found"}`); !strings.HasPrefix(text, "Error: ") {
		t.Errorf("a failure begins like a success: %s", text)
	}
}

func TestBrowser(t *testing.T) {
	address := site(t, map[string]string{
		"/":     `<button onclick="this.textContent = 'Pressed'">Press</button><script>console.error("kaput")</script>`,
		"/tall": `<div style="height: 9000px">Tall</div>`,
	})
	h := connect(t, browsertest.User(t, testkit.NewUser(t, nil)))
	for path, caption := range map[string]string{"/": "kaput", "/tall": "The top of"} {
		result := h.call("screenshot", `{"url":"`+address+path+`","width":400,"height":300}`)
		if text := result.Content[0].(*sdk.TextContent).Text; !strings.Contains(text, caption) || len(result.Content) != 2 {
			t.Fatalf("screenshot of %s: %s", path, text)
		}
		if size, err := png.DecodeConfig(bytes.NewReader(result.Content[1].(*sdk.ImageContent).Data)); size.Width != 400 || size.Height != 300 {
			t.Errorf("the image of %s is %+v, %v", path, size, err)
		}
	}
	h.ok("browse", `{"action":"open","url":"`+address+`"}`)
	h.ok("browse", `{"action":"snapshot"}`, `button "Press"`)
	h.ok("browse", `{"action":"click","ref":"button"}`, "Pressed")
	h.ok("browse", `{"action":"close"}`)
}

func TestLongCallReportsProgressAndEnds(t *testing.T) {
	abandoned := make(chan struct{}, 10)
	stalling := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		<-r.Context().Done()
		abandoned <- struct{}{}
	}))
	defer stalling.Close()
	user := testkit.NewUser(t, nil)
	arguments := `{"urls":"` + stalling.URL + `"}`

	h := connect(t, user)
	cancel := h.start("read_page", arguments)
	if first, second := <-h.progress, <-h.progress; second.Progress <= first.Progress {
		t.Errorf("progress went from %v to %v", first.Progress, second.Progress)
	}
	cancel()
	<-abandoned
	h.ok("brief", `{}`)

	piped := user.Pipe(handshake+`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"read_page","arguments":`+arguments+"}}\n", "devinify", "mcp")
	if piped.Code != 0 || !strings.Contains(piped.Stdout, "Keep its stdin open") {
		t.Errorf("with stdin closed: %+v", piped)
	}
}
