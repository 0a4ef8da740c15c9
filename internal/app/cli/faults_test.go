//go:build linux

// Package cli_test tests the four binaries together.
package cli_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
	"github.com/devinify/devinify/internal/web/search/searchtest"
)

type command struct {
	line   string // split at spaces
	stdin  string
	keeps  string // "FILE: TEXT" that is on disk afterwards
	online bool   // it needs a server
	silent bool   // it prints nothing on stdout
}

// workday is the commands in an order in which each succeeds on a sound machine.
func workday(site string) []command {
	id := document.Lesson{Text: "pnpm"}.ID()
	return []command{
		{line: "devinify init", keeps: ".cursorrules: # Lessons"},
		{line: "devinify lesson add pnpm", keeps: ".cursorrules: - pnpm"},
		{line: "devinify lesson list"},
		{line: "devinify lesson search pnpm"},
		{line: "devinify lesson archive " + id, keeps: ".devinify/archive.md: - pnpm"},
		{line: "devinify lesson remove " + id},
		{line: "devinify lesson restore"},
		{line: "devinify plan draft Ship", keeps: "scratchpad.md: Launch", online: true},
		{line: "devinify plan new Sail", keeps: "scratchpad.md: Sail"},
		{line: "devinify plan add Rig --check pwd", keeps: "scratchpad.md: [ ] Rig"},
		{line: "devinify plan done 1", keeps: "scratchpad.md: [x] Rig"},
		{line: "devinify plan note Windy", keeps: "scratchpad.md: Windy"},
		{line: "devinify plan review", online: true},
		{line: "devinify plan restore"},
		{line: "devinify verify"},
		{line: "devinify plan list"},
		{line: "devinify lesson review"},
		{line: "devinify plan"},
		{line: "devinify brief"},
		{line: "devinify hook start", stdin: `{"session_id":"1"}`},
		{line: "devinify guard ls"},
		{line: "devinify doctor --online", online: true},
		{line: "devinify mcp", stdin: mcpCall("ask_model", `{"prompt":"hello"}`), online: true},
		{line: "devinify mcp", stdin: mcpCall("search", `{"query":"boats"}`), online: true},
		{line: "devinify agent Greet", online: true},
		{line: "devinify completion bash"},
		{line: "search_engine ships", online: true},
		{line: "llm_api --version"},
		{line: "llm_api --prompt hello", online: true},
		{line: "llm_api batch rows.csv --prompt {{text}}", online: true},
		{line: "llm_api batch rows.csv --prompt {{text}} --output out.csv", keeps: "out.csv: echo: two", online: true, silent: true},
		{line: "web_scraper " + site + "/page/1", online: true},
		{line: "web_scraper " + site + "/page/1 --crawl --limit 2 --output-dir pages", online: true},
		{line: "web_scraper stop"},
		{line: "devinify uninstall", keeps: "scratchpad.md: Windy"},
	}
}

func mcpCall(tool, arguments string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"` + tool + `","arguments":` + arguments + "}}\n"
}

func TestEveryCommandSurvives(t *testing.T) {
	t.Parallel()
	prints, online := func(c command) bool { return !c.silent }, func(c command) bool { return c.online }
	for name, fault := range map[string]struct {
		arrange func(*testing.T, *machine)
		stops   func(command) bool // nil if all commands succeed regardless
		says    string
	}{
		"a read-only home": {arrange: func(t *testing.T, m *machine) { testkit.Must(t, os.Chmod(m.Home, 0o555)) }},
		"no home": {arrange: func(_ *testing.T, m *machine) {
			m.Env = slices.DeleteFunc(m.Env, func(setting string) bool { return strings.HasPrefix(setting, "HOME=") })
		}},
		"a proxy":      {arrange: func(t *testing.T, m *machine) { m.behind(loopbackProxy(t)) }},
		"a dead proxy": {func(_ *testing.T, m *machine) { m.behind("http://me:" + password + "@127.0.0.1:1") }, online, "proxy"},
		"a full disk":  {func(t *testing.T, m *machine) { m.stdout = fullDisk(t) }, prints, "no space left"},
		// As with any Unix tool, the signal is the whole message.
		"a closed pipe": {func(t *testing.T, m *machine) { m.stdout = closedPipe(t) }, prints, "broken pipe"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			fault.arrange(t, m)
			try := func(c command) {
				output, err := m.run(c)
				failed := err != nil || strings.Contains(output, `"isError":true`)
				stopped := fault.stops != nil && fault.stops(c)
				// A hook may report its trouble and still exit 0.
				wrongCode := failed != stopped && (failed || !strings.HasPrefix(c.line, "devinify hook"))
				if wrongCode || stopped && !strings.Contains(fmt.Sprint(output, err), fault.says) || strings.Contains(output, password) {
					t.Errorf("%s: %v\n%s", c.line, err, output)
				}
				// Work that was done is kept, even if the news of it could not be printed.
				if file, text, found := strings.Cut(c.keeps, ": "); found && (!stopped || m.stdout != nil) && !strings.Contains(testkit.Read(t, m.Path(file)), text) {
					t.Errorf("%s: %s lacks %q", c.line, file, text)
				}
			}
			// Those that cannot connect change nothing and wait between retries, so they run together, before uninstall.
			day := workday(m.site)
			var unconnected []command
			for _, c := range day[:len(day)-1] {
				if c.online && fault.says == "proxy" {
					unconnected = append(unconnected, c)
				} else {
					try(c)
				}
			}
			var together sync.WaitGroup
			for _, c := range unconnected {
				together.Go(func() { try(c) })
			}
			together.Wait()
			try(day[len(day)-1])
			testkit.Eventually(t, "nothing runs", func() bool { return m.running() == 0 })
		})
	}
}

func TestASignalLeavesWholePagesAndNoProcess(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			saved := func() []string {
				files, _ := filepath.Glob(m.Path("pages", "*.md"))
				return files
			}
			testkit.Write(t, m.Path("slow.pdf"), slowPDF())
			for line, underWay := range map[string]func() bool{
				"web_scraper " + m.site + "/page/1 --crawl --limit 5000 --output-dir pages": func() bool { return len(saved()) > 3 },
				// The command, the PDF's reader and the shell that ties the two together.
				"web_scraper slow.pdf": func() bool { return m.running() == 3 },
			} {
				cmd := m.command(line)
				testkit.Must(t, cmd.Start())
				testkit.Eventually(t, line+" is under way", underWay)
				testkit.Must(t, cmd.Process.Signal(signal))
				if err := cmd.Wait(); proc.ExitCode(cmd.ProcessState) != 128+int(signal) {
					t.Errorf("%s: %v", line, err)
				}
				testkit.Eventually(t, "nothing runs", func() bool { return m.running() == 0 })
			}
			for _, file := range saved() {
				if !strings.Contains(testkit.Read(t, file), "The end.") {
					t.Errorf("%s is cut short", file)
				}
			}
		})
	}
}

// machine is a user with a provider, a search engine and an endless site, all on loopback.
type machine struct {
	*testkit.User
	site   string
	stdout *os.File // nil collects it
}

func newMachine(t *testing.T) *machine {
	provider := llmtest.Start(t, llmtest.Text(`{"steps":[{"step":"Launch","success":"It floats","check":""}]}`))
	search := searchtest.Start(searchtest.Config{Pages: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var n int
		_, _ = fmt.Sscanf(r.URL.Path, "/page/%d", &n)
		fmt.Fprintf(w, `<title>Page %d</title><p>%s<a href="/page/%d">Next</a> The end.`, n, strings.Repeat(fmt.Sprintf("Ship %d sails. ", n), 2000), n+1)
	})})
	t.Cleanup(search.Close)
	user := testkit.NewUser(t, map[string]string{"my 项目/rows.csv": "text\none\ntwo\n"})
	user.Dir, user.Env = user.Path("my 项目"), slices.Concat(user.Env, provider.Env(), []string{search.Env()})
	return &machine{User: user, site: search.URL}
}

func (m *machine) command(line string) *exec.Cmd {
	words := strings.Fields(line)
	cmd := m.Command(words[0], words[1:]...)
	if os.Getuid() == 0 {
		// Root may write anywhere. In a namespace of its own it is a plain user who has the same files.
		plain := []syscall.SysProcIDMap{{ContainerID: 54321, HostID: 0, Size: 1}}
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: plain, GidMappings: plain}
	}
	return cmd
}

func (m *machine) run(c command) (output string, err error) {
	var printed strings.Builder
	cmd := m.command(c.line)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.stdin), &printed, &printed
	if m.stdout != nil {
		cmd.Stdout = m.stdout
	}
	err = cmd.Run()
	// The temporary folder is named after the fault, which must not pass for naming the cause.
	return strings.ReplaceAll(printed.String(), filepath.Dir(m.Home), ""), err
}

// running counts the processes that work in the user's folder.
func (m *machine) running() int {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	return len(slices.DeleteFunc(links, func(link string) bool {
		dir, _ := os.Readlink(link)
		return dir != m.Dir
	}))
}

const password = "hunter2"

// behind gives the servers a name that only the proxy knows. Go sends nothing
// for loopback to a proxy, and asks no resolver about an .onion name.
func (m *machine) behind(proxy string) {
	rename := strings.NewReplacer("127.0.0.1", "mock.onion").Replace
	m.site = rename(m.site)
	for i, setting := range m.Env {
		if strings.Contains(setting, "_URL=") {
			m.Env[i] = rename(setting)
		}
	}
	m.Env = append(m.Env, "HTTP_PROXY="+proxy)
}

func loopbackProxy(t *testing.T) string {
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Host = net.JoinHostPort("127.0.0.1", r.In.URL.Port())
	}})
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func fullDisk(t *testing.T) *os.File {
	file, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func closedPipe(t *testing.T) *os.File {
	reader, writer, err := os.Pipe()
	testkit.Must(t, err)
	testkit.Must(t, reader.Close())
	t.Cleanup(func() { _ = writer.Close() })
	return writer
}

// slowPDF draws one long stream on each of a great many pages.
func slowPDF() string {
	const pages = 2000
	drawing := strings.Repeat("q Q ", 200_000)
	var kids strings.Builder
	for i := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", 4+i)
	}
	objects := append([]string{
		"<</Type/Catalog/Pages 2 0 R>>",
		fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", pages, &kids),
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(drawing), drawing),
	}, slices.Repeat([]string{"<</Type/Page/Contents 3 0 R>>"}, pages)...)
	file, table := []byte("%PDF-1.4\n"), []byte("0000000000 65535 f \n")
	for i, object := range objects {
		table = fmt.Appendf(table, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n0 %[2]d\n%[3]strailer<</Size %[2]d/Root 1 0 R>>\nstartxref\n%[4]d\n%%%%EOF\n", file, len(objects)+1, table, len(file))
}
