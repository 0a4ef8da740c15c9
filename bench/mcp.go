package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/model/llm/llmtest"
	"github.com/devinify/devinify/internal/web/search/searchtest"
)

func init() {
	areas["mcp"] = area{peers: []peer{npm("@playwright/mcp@0.0.88")}, run: benchMCP}
}

func benchMCP(b *bench) {
	project := b.tempDir()
	listTools := func(argv ...string) func() time.Duration {
		return func() time.Duration {
			start := time.Now()
			server := startMCP(command{argv: argv, dir: project})
			defer server.stop()
			server.request("tools/list", `{}`, `"inputSchema"`)
			return time.Since(start)
		}
	}
	times := medians(15, listTools("devinify", "mcp"), listTools("playwright-mcp"))
	compare("Start to `tools/list`", times[0], "@playwright/mcp", times[1], 0.2)

	mcpBesideCLI(b, project)
	agentTurns(b)
}

// mcpBesideCLI times each tool in a running server beside the command that does the same.
func mcpBesideCLI(b *bench, project string) {
	model := llmtest.New()
	b.later(model.Close)
	engine := searchtest.Start(searchtest.Config{})
	b.later(engine.Close)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sections := map[string]int{"/100KB": 700, "/1MB": 7000}[r.URL.Path]
		fmt.Fprint(w, "<!doctype html><title>Manual</title><main>")
		for i := range sections {
			fmt.Fprintf(w, "<h2>Section %d</h2><p>Each section has a paragraph of ordinary length, <a href=/%[1]d>one link</a> and <code>some code</code> in it.</p>", i)
		}
	}))
	b.later(site.Close)
	env := append(model.Env(), engine.Env())

	var lessons strings.Builder
	for i := range 200 {
		fmt.Fprintf(&lessons, "- Lesson %d: run the tests of module %[1]d before changing its interface\n", i)
	}
	check(os.WriteFile(filepath.Join(project, "AGENTS.md"), []byte("# Lessons\n\n"+lessons.String()), 0o666))
	check(os.WriteFile(filepath.Join(project, "rows.txt"), []byte(lessons.String()), 0o666))
	fresh := func() { _ = os.Remove(filepath.Join(project, "out.jsonl")) }

	server := startMCP(command{argv: []string{"devinify", "mcp"}, dir: project, env: env})
	b.later(server.stop)
	for _, c := range []struct {
		what, tool, arguments, want string
		argv                        []string
	}{
		{"200 lessons", "brief", `{}`, "Lesson 199", []string{"devinify", "brief"}},
		{"search", "lessons", `{"action":"search","text":"117"}`, "Lesson 117", []string{"devinify", "lesson", "search", "117"}},
		{"note", "plan", `{"action":"note","text":"Found"}`, "", []string{"devinify", "plan", "note", "Found"}},
		{"100 KB", "read_page", `{"urls":"` + site.URL + `/100KB"}`, "Section 1", []string{"web_scraper", "--max-chars=7600", site.URL + "/100KB"}},
		{"1 MB", "read_page", `{"urls":"` + site.URL + `/1MB"}`, "Section 1", []string{"web_scraper", "--max-chars=7600", site.URL + "/1MB"}},
		{"cached", "search", `{"query":"go modules"}`, "Result 1", []string{"search_engine", "go modules"}},
		{"one prompt", "ask_model", `{"prompt":"hello"}`, "echo: hello", []string{"llm_api", "--prompt", "hello"}},
		{"200 rows", "batch", `{"inputs":"rows.txt","prompt":"{{text}}","output":"out.jsonl"}`, "",
			[]string{"llm_api", "batch", "rows.txt", "--prompt", "{{text}}", "--output", "out.jsonl"}},
	} {
		call := func() time.Duration {
			fresh()
			start := time.Now()
			server.request("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, c.tool, c.arguments), c.want)
			return time.Since(start)
		}
		times := medians(21, call, command{argv: c.argv, dir: project, env: env, want: c.want, before: fresh}.wall)
		compare(fmt.Sprintf("`%s`, %s", c.tool, c.what), times[0], "the command", times[1], 0)
	}
}

// agentTurns times the agent's own work, with a model that answers at once.
func agentTurns(b *bench) {
	project := b.tempDir()
	check(os.WriteFile(filepath.Join(project, "main.go"), []byte(strings.Repeat("// A line of source.\n", 100)), 0o666))
	model := llmtest.New()
	b.later(model.Close)
	model.Forget()
	for _, turns := range []int{10, 100} {
		script := func() {
			for range turns / 2 {
				model.Script(llmtest.Call("read_file", `{"path":"main.go"}`), llmtest.Call("execute_command", `{"command":"ls"}`))
			}
			model.Script(llmtest.Text("Done."))
		}
		race(fmt.Sprintf("`devinify agent`, %d turns, half of them sandboxed commands", turns), 5,
			command{argv: []string{"devinify", "agent", "Work", "--max-iterations=200"}, dir: project, env: model.Env(), before: script, want: "Done."})
	}
}

// An mcpServer is a running server, spoken to with no client library in between.
type mcpServer struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
	id  int
}

func startMCP(c command) *mcpServer {
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), c.env...)
	s := &mcpServer{cmd: cmd, in: must(cmd.StdinPipe()), out: bufio.NewReader(must(cmd.StdoutPipe()))}
	check(cmd.Start())
	s.request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`, "serverInfo")
	fmt.Fprintln(s.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return s
}

func (s *mcpServer) request(method, params, want string) {
	s.id++
	fmt.Fprintf(s.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", s.id, method, params)
	line := must(s.out.ReadString('\n'))
	var reply struct {
		Result *struct{ IsError bool }
	}
	if check(json.Unmarshal([]byte(line), &reply)); reply.Result == nil || reply.Result.IsError || !strings.Contains(line, want) {
		check(errors.New(method + " " + params + " gave " + line))
	}
}

func (s *mcpServer) stop() {
	_ = s.in.Close()
	_ = s.cmd.Wait()
}
