package templates_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
	"github.com/devinify/devinify/internal/web/browser/browsertest"
	"github.com/devinify/devinify/internal/web/search/searchtest"
)

// Models ignore long rules.
const maxChars = 4000

func instructions(t *testing.T, user *testkit.User, name string) string {
	t.Helper()
	doc := document.Parse([]byte(testkit.Read(t, user.Path(name))))
	return doc.Slice(doc.Block)
}

func TestTheLongestInstructionsFit(t *testing.T) {
	for hosts, name := range map[string]string{"cursor": ".cursorrules", "windsurf": ".windsurfrules", "codex": "AGENTS.md"} {
		user := testkit.NewUser(t, nil)
		user.OK("devinify", "init", "--bin-dir", t.TempDir(), "--planner", "--hosts", hosts,
			"--lessons-file", ".github/copilot-instructions.md", "--plan-file", "docs/planning/scratchpad.md")
		text := instructions(t, user, name)
		if length := utf8.RuneCountInString(text); length > maxChars || !strings.Contains(text, "plan review") || strings.Contains(text, "${") {
			t.Errorf("%s, %d characters:\n%s", name, length, text)
		}
	}
}

func site(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	fmt.Fprintf(w, `<!doctype html><title>Tasks</title><main><h1>Tasks</h1><button onclick="this.after('Saved')">Save</button><p>A task runs a coroutine. This page is %s.</p>
<h2 id="cancel">Cancel a task</h2><p>To cancel a task in asyncio, call its cancel method.</p>
<h2 id="kill">Kill a slow subprocess</h2><p>Give it a timeout, and catch TimeoutExpired.</p>
<p>Read on: <a href="one.html">one</a>, <a href="two.html">two</a>, <a href="three.html">three</a>.</p></main>`, r.URL.Path)
}

func answer(request llmtest.Request) llmtest.Reply {
	switch last := request.Messages[len(request.Messages)-1]; {
	case strings.HasPrefix(last.Text, "Summarise") && strings.Contains(last.Text, "A task runs a coroutine"):
		return llmtest.Text("A summary.")
	case request.Format != "":
		return llmtest.Text(`{"steps": [{"step": "Write the tests", "success": "They pass", "check": ""}]}`)
	}
	return llmtest.Text("Next: Write the tests.")
}

// What shows that an example did its job, by the start of its line.
var evidence = map[string]string{
	"devinify plan new":             "2. [ ] Deploy",
	"devinify plan edit":            "go test ./export",
	"devinify plan note":            "scratchpad.md",
	"devinify plan done":            "`go test ./export` passed",
	"devinify plan block":           "blocked: Needs",
	"devinify plan close":           "`go test ./export` passed",
	"devinify plan draft":           "Write the tests",
	"devinify plan review":          "Write the tests",
	"devinify lesson add --user":    ".cursorrules",
	"devinify lesson add 'Use":      "It matches 0 existing lines",
	"devinify lesson add 'Vet":      "Added lesson",
	"devinify lesson add 'Run":      ".devinify/lessons.md",
	"devinify lesson edit":          "db-up first (error: ",
	"search_engine --package":       "zod 3.0.0",
	"search_engine 'python":         "TimeoutExpired",
	"web_scraper SITE/3/library":    "call its cancel method",
	"web_scraper SITE/doc":          "",
	"web_scraper browse open":       `button "Save"`,
	"web_scraper browse click":      "Saved",
	"web_scraper browse wait":       "Done waiting",
	"web_scraper browse screenshot": ".png",
	"devinify with-server":          "save.flow passed",
	"web_scraper browse save":       "save.flow",
}

var project = map[string]string{
	"go.mod":                        "module example.com/app\n",
	"export/export_test.go":         "package export\n\nimport \"testing\"\n\nfunc TestExport(*testing.T) {}\n",
	"package.json":                  `{"dependencies":{"zod":"3"},"scripts":{"start":"node server.js"}}`,
	"server.js":                     `require("http").createServer((_, reply) => reply.end()).listen(process.env.PORT, "127.0.0.1")`,
	"node_modules/zod/package.json": `{"name":"zod","version":"3.0.0"}`,
	"node_modules/zod/README.md":    "# zod\n\n## Optional\n\nCall optional() to make a field optional, and default() to fill it.\n",
}

// TestEveryExampleRuns pastes each example into a shell, changing only the sites' URLs.
func TestEveryExampleRuns(t *testing.T) {
	testkit.Need(t, "bash")
	testkit.Need(t, "npm")
	server := searchtest.Start(searchtest.Config{Pages: http.HandlerFunc(site)})
	defer server.Close()
	provider := llmtest.Start(t)
	provider.Respond(answer)
	user := browsertest.User(t, testkit.NewUser(t, project))
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	testkit.Must(t, err)
	user.Env = append(user.Env, "GOCACHE="+strings.TrimSpace(string(buildCache)), "GOFLAGS=")
	user.Env = append(append(user.Env, provider.Env()...), server.Env())
	unused := httptest.NewServer(nil)
	unused.Close()
	user.Env = append(user.Env, fmt.Sprint("PORT=", unused.Listener.Addr().(*net.TCPAddr).Port))
	user.OK("devinify", "init", "--bin-dir", t.TempDir(), "--planner")
	rules := instructions(t, user, ".cursorrules")

	examples := 0
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(rules, -1) {
		for line := range strings.Lines(regexp.MustCompile(`https?://[^/\s]+`).ReplaceAllString(block[1], "SITE")) {
			if verdict := user.OK("devinify", "guard", strings.ReplaceAll(line, "SITE", "https://docs.example")); !strings.HasPrefix(verdict, "allow") {
				t.Errorf("the guard stops %s%s", line, verdict)
			}
			typed := strings.Replace(line, "--url SITE", "--url http://127.0.0.1:$PORT", 1)
			output := user.OK("bash", "-o", "pipefail", "-c", strings.ReplaceAll(typed, "SITE", server.URL))
			for start, want := range evidence {
				if strings.HasPrefix(line, start) && !strings.Contains(output, want) {
					t.Errorf("%sprinted no %q:\n%s", line, want, output)
				}
			}
			examples++
		}
	}
	if examples != len(evidence) {
		t.Errorf("ran %d examples, and know %d", examples, len(evidence))
	}
	if rows := testkit.Read(t, user.Path("out.jsonl")); strings.Count(rows, `"output":"A summary."`) != 3 {
		t.Errorf("the batch wrote:\n%s", rows)
	}
	if brief := user.OK("devinify", "brief"); !strings.Contains(brief, "Use pnpm") || !strings.Contains(brief, "Add CSV export") {
		t.Errorf("the brief is:\n%s", brief)
	}

	// The prose names only what exists.
	var help strings.Builder
	for _, command := range []string{"devinify plan new", "devinify plan draft", "devinify plan close", "devinify lesson add", "search_engine", "web_scraper", "llm_api", "llm_api batch"} {
		help.WriteString(user.OK("bash", "-c", command+" --help"))
	}
	for _, flag := range regexp.MustCompile("`(--[a-z-]+)").FindAllStringSubmatch(rules, -1) {
		if !strings.Contains(help.String(), flag[1]+" ") {
			t.Errorf("no command has %s", flag[1])
		}
	}
}
