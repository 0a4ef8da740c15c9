//go:build realhosts

// Package realhosts runs devinify inside real agent hosts, and looks at what
// reaches the model. That proves the wiring, not that a model obeys the rules.
// scripts/real-hosts installs the hosts and runs these tests with no network.
package realhosts

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/testkit"
)

type realHost struct {
	name     string
	hooks    bool
	settings func(url string) (path, content string) // in the user's home
	env      func(url string) []string
	argv     []string // the program is below node_modules
	shell    func(command string) turn
	mcpBrief turn
}

var hosts = []realHost{
	{
		name: "codex", hooks: true,
		settings: func(url string) (string, string) {
			return ".codex/config.toml", fmt.Sprintf(`model = "mock"
model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
`, url)
		},
		env:  func(string) []string { return []string{"MOCK_KEY=dummy"} },
		argv: []string{".bin/codex", "exec", "--trust", "--dangerously-bypass-hook-trust", "hello"},
		shell: func(command string) turn {
			return turn{tool: "exec_command", arguments: map[string]string{"cmd": command}}
		},
		mcpBrief: turn{tool: "brief", namespace: "mcp__devinify", arguments: map[string]string{}},
	},
	{
		name: "opencode",
		settings: func(url string) (string, string) {
			return ".config/opencode/opencode.json", `{"model":"mock/mock","provider":{"mock":{"npm":"@ai-sdk/openai-compatible",
				"options":{"baseURL":"` + url + `/v1","apiKey":"dummy"},"models":{"mock":{}}}}}`
		},
		env: func(string) []string {
			return []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "npm_config_offline=true"}
		},
		argv: []string{"opencode-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) + "/bin/opencode", "run", "hello"},
		shell: func(command string) turn {
			return turn{tool: "bash", arguments: map[string]string{"command": command, "description": "a step"}}
		},
		mcpBrief: turn{tool: "devinify_brief", arguments: map[string]string{}},
	},
	{
		name: "gemini", hooks: true,
		settings: func(string) (string, string) {
			return ".gemini/settings.json", `{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}`
		},
		env: func(url string) []string {
			return []string{"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_CLI_TRUST_WORKSPACE=true"}
		},
		argv: []string{".bin/gemini", "-m", "gemini-2.5-pro", "--yolo", "-p", "hello"},
		shell: func(command string) turn {
			return turn{tool: "run_shell_command", arguments: map[string]string{"command": command}}
		},
		mcpBrief: turn{tool: "mcp_devinify_brief", arguments: map[string]string{}},
	},
}

const (
	rules  = "Begin each task with"
	lesson = "Quokkas need a migration first"
	step   = "Rename the wombat table"
)

func forEachHost(t *testing.T, test func(*testing.T, realHost)) {
	interfaces, err := net.Interfaces()
	testkit.Must(t, err)
	outward := func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }
	if os.Getenv("DEVINIFY_HOSTS_DIR") == "" || slices.ContainsFunc(interfaces, outward) {
		t.Fatal("run these tests with scripts/real-hosts, which takes the network away")
	}
	for _, h := range hosts {
		t.Run(h.name, func(t *testing.T) { test(t, h) })
	}
}

// newProject is a repository after `devinify init`, with a lesson and a plan from a moment ago.
func newProject(t *testing.T, initArgs ...string) *testkit.User {
	user := testkit.NewUser(t, map[string]string{"page.html": "<title>Numbats</title><p>Numbats eat termites.</p>", "keep.txt": "keep"})
	// Codex lets commands write anywhere in the temporary folder, which no real home is in.
	home, err := os.MkdirTemp(os.Getenv("DEVINIFY_HOSTS_DIR"), "home")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	user.Home, user.Env = home, append(user.Env, "HOME="+home)
	// Codex runs commands in a login shell, which may set PATH anew.
	testkit.Write(t, filepath.Join(home, ".profile"), fmt.Sprintf("PATH='%s':$PATH\n", testkit.BinDir(t)))
	user.OK("git", "init", "-q")
	user.OK("devinify", append([]string{"init"}, initArgs...)...)
	user.OK("devinify", "lesson", "add", lesson)
	user.OK("devinify", "plan", "add", step)
	return user
}

// converse runs the host through a script, and returns its request before each turn.
func (h realHost) converse(t *testing.T, user *testkit.User, script ...turn) []string {
	m := startModel(t, script)
	path, content := h.settings(m.url)
	testkit.Write(t, filepath.Join(user.Home, path), content)
	user.Env = append(user.Env, h.env(m.url)...)
	program := filepath.Join(os.Getenv("DEVINIFY_HOSTS_DIR"), "node_modules", h.argv[0])
	result := user.Run("timeout", append([]string{fmt.Sprint((3 * time.Minute).Seconds()), program}, h.argv[1:]...)...)
	requests := m.received()
	t.Cleanup(func() {
		if t.Failed() && len(requests) > 0 {
			t.Logf("%s printed:\n%s%s\nIts last request:\n%s", h.name, result.Stdout, result.Stderr, requests[len(requests)-1])
		}
	})
	if result.Code != 0 || len(requests) <= len(script) {
		t.Fatalf("exit %d after %d requests\n%s%s", result.Code, len(requests), result.Stdout, result.Stderr)
	}
	return requests
}

func expect(t *testing.T, request, text string, times int) {
	t.Helper()
	if got := strings.Count(request, text); got != times {
		t.Errorf("the model got %q %d times, want %d", text, got, times)
	}
}

func TestRulesLessonPlanAndTools(t *testing.T) {
	forEachHost(t, func(t *testing.T, h realHost) {
		user := newProject(t, "--hosts", h.name)
		requests := h.converse(t, user,
			h.shell("web_scraper page.html --render never"), h.shell("devinify lesson add 'Learned inside the host'"), h.shell("devinify brief"))
		expect(t, requests[0], rules, 1)
		expect(t, requests[0], lesson, 1)
		if h.hooks {
			expect(t, requests[0], step, 1)
		}
		expect(t, requests[1], "Numbats eat termites", 1)
		expect(t, requests[3], step, strings.Count(requests[0], step)+1)
		if !strings.Contains(testkit.Read(t, user.Path("AGENTS.md")), "- Learned inside the host") {
			t.Error("the agent's lesson is not in AGENTS.md")
		}
		if len(requests) != 4 {
			t.Errorf("%d requests: an agent that left the plan alone was not let go", len(requests))
		}
	})
}

func TestALessonFromAnotherIDEArrivesByHook(t *testing.T) {
	forEachHost(t, func(t *testing.T, h realHost) {
		if !h.hooks {
			t.Skip("it has no command hooks")
		}
		requests := h.converse(t, newProject(t, "--hosts", "cursor,"+h.name, "--lessons-file", ".cursorrules"))
		expect(t, requests[0], lesson, 1)
	})
}

func TestOpenStepsGetOneReminder(t *testing.T) {
	forEachHost(t, func(t *testing.T, h realHost) {
		if !h.hooks {
			t.Skip("it has no command hooks")
		}
		requests := h.converse(t, newProject(t, "--hosts", h.name), h.shell("devinify plan add 'One more'"), turn{})
		expect(t, requests[len(requests)-1], "is not finished", 1)
		expect(t, requests[len(requests)-1], "This is your devinify brief", 1)
		if len(requests) != 3 {
			t.Errorf("%d requests, want 3", len(requests))
		}
	})
}

func TestSomeoneElsesChangeGetsNoReminder(t *testing.T) {
	forEachHost(t, func(t *testing.T, h realHost) {
		if !h.hooks {
			t.Skip("it has no command hooks")
		}
		// The step's words stay out of the conversation, as they would if a person typed them.
		user := newProject(t, "--hosts", h.name)
		testkit.Write(t, user.Path("typed.txt"), "- [ ] Feed the bilbies\n")
		requests := h.converse(t, user, h.shell("dd if=typed.txt of=scratchpad.md oflag=append conv=notrunc"))
		if len(requests) != 2 || !strings.Contains(user.OK("devinify", "plan"), "bilbies") {
			t.Errorf("%d requests, want 2 and a changed plan", len(requests))
		}
	})
}

func TestTheBriefComesAgainAfterCompaction(t *testing.T) {
	forEachHost(t, func(t *testing.T, h realHost) {
		if h.name != "codex" {
			t.Skip("it cannot be given the brief in the middle of a turn")
		}
		learn := h.shell("devinify lesson add 'Learned before the compaction'")
		learn.tokens = 10_000_000
		requests := h.converse(t, newProject(t, "--hosts", h.name), learn)
		expect(t, requests[1], "Added lesson", 0) // so it was compacted
		expect(t, requests[1], step, 1)
		expect(t, requests[1], lesson, 1)
		expect(t, requests[1], "Learned before the compaction", 1)
	})
}

func TestTheGuardStopsACommand(t *testing.T) {
	forEachHost(t, func(t *testing.T, h realHost) {
		if !h.hooks {
			t.Skip("it has no command hooks")
		}
		user := newProject(t, "--hosts", h.name, "--guard")
		requests := h.converse(t, user, h.shell("cat page.html"), h.shell("rm keep.txt"))
		expect(t, requests[1], "Numbats eat termites", 1)
		expect(t, requests[2], "devinify guard:", 1)
		if _, err := os.Stat(user.Path("keep.txt")); err != nil {
			t.Error(err)
		}
	})
}

func TestATeammateWithoutDevinifyIsNotBlocked(t *testing.T) {
	forEachHost(t, func(t *testing.T, h realHost) {
		user := newProject(t, "--hosts", h.name, "--guard")
		user.Env = append(user.Env, "PATH="+os.Getenv("PATH"))
		testkit.Must(t, os.Remove(filepath.Join(user.Home, ".profile")))
		requests := h.converse(t, user, h.shell("command -v devinify || cat page.html"))
		expect(t, requests[1], "Numbats eat termites", 1)
	})
}

func TestMCP(t *testing.T) {
	forEachHost(t, func(t *testing.T, h realHost) {
		requests := h.converse(t, newProject(t, "--hosts", h.name, "--mcp", "--no-hooks"), h.mcpBrief)
		expect(t, requests[0], step, 0)
		expect(t, requests[1], step, 1)
	})
}
