//go:build realhosts

package realhosts

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

func requireNoNetwork(t *testing.T) {
	interfaces, err := net.Interfaces()
	testkit.Must(t, err)
	outward := func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }
	if os.Getenv("DEVINIFY_HOSTS_DIR") == "" || slices.ContainsFunc(interfaces, outward) {
		t.Fatal("run these tests with scripts/real-hosts, which takes the network away")
	}
}

// newRepository is a git repository of a user with an empty home.
func newRepository(t *testing.T, files map[string]string) *testkit.User {
	requireNoNetwork(t)
	user := testkit.NewUser(t, files)
	// Codex lets commands write anywhere in the temporary folder, which no real home is in.
	home, err := os.MkdirTemp(os.Getenv("DEVINIFY_HOSTS_DIR"), "home")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	user.Home, user.Env = home, append(user.Env, "HOME="+home, "SHELL=/bin/bash")
	// Codex runs commands in a login shell, and Cursor its hooks, which may set PATH anew.
	testkit.Write(t, filepath.Join(home, ".profile"), fmt.Sprintf("PATH='%s':$PATH\n", testkit.BinDir(t)))
	user.OK("git", "init", "-q")
	return user
}

// withModel starts a model that plays the script, and returns a user whose host talks to it.
func (h realHost) withModel(t *testing.T, project *testkit.User, script []turn) (*model, *testkit.User) {
	finished := filepath.Join(project.Home, "finished")
	testkit.Must(t, os.RemoveAll(finished))
	m := startModel(t, h, script, func() { _ = os.WriteFile(finished, nil, 0o600) })
	user := *project
	user.Env = slices.Concat(project.Env, m.withURL(h.env...))
	for path, content := range h.settings {
		testkit.Write(t, filepath.Join(user.Home, path), m.withURL(content)[0])
	}
	return m, &user
}

func (m *model) withURL(texts ...string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = strings.NewReplacer("=URL", "="+m.url, "URL/", m.url+"/").Replace(text)
	}
	return texts
}

// run starts the host in a folder of the project, and returns its request before each turn of the script.
func (h realHost) run(t *testing.T, project *testkit.User, folder string, script []turn) ([]string, testkit.Result) {
	m, user := h.withModel(t, project, script)
	user.Dir = project.Path(folder)
	// A namespace of processes ends any daemon that the host leaves behind.
	start := []string{"180", "unshare", "--pid", "--kill-child", "--mount-proc"}
	if h.keptOpen != "" && slices.ContainsFunc(script, func(step turn) bool { return step.tool == "" }) {
		start = append(start, "sh", "-c", h.keptOpen)
	}
	program := h.argv[0]
	if program != "node" {
		program = filepath.Join(os.Getenv("DEVINIFY_HOSTS_DIR"), "node_modules", program)
	}
	start = append(start, program)
	if h.login != nil {
		user.OK("timeout", slices.Concat(start, m.withURL(h.login...))...)
	}
	result := user.Run("timeout", slices.Concat(start, h.argv[1:])...)
	return m.received(), result
}

// place is a host, a project, and the folder of it in which the host is started.
type place struct {
	realHost
	*testkit.User
	folder string
}

func (p place) hasHooks() bool { return p.folder == "" || !p.rootOnly }

func withHooks(p place) bool { return p.hasHooks() }

func atRoot(p place) bool { return p.folder == "" }

func only(name string) func(place) bool { return func(p place) bool { return p.name == name } }

// everywhere runs a test in each host, from the root and from a subfolder, where all the conditions hold.
func everywhere(t *testing.T, test func(*testing.T, place), conditions ...func(place) bool) {
	for _, h := range hosts {
		for _, folder := range []string{"", "src"} {
			p := place{realHost: h, folder: folder}
			if slices.ContainsFunc(conditions, func(holds func(place) bool) bool { return !holds(p) }) {
				continue
			}
			t.Run(h.name+"/"+cmp.Or(folder, "root"), func(t *testing.T) {
				p.User = newRepository(t, map[string]string{"page.html": "<title>Numbats</title><p>Numbats eat termites.</p>", "src/a.txt": "a\n"})
				test(t, p)
			})
		}
	}
}

// init sets the project up for the host, with a lesson and a plan from an earlier conversation.
func (p place) init(t *testing.T, flags ...string) {
	t.Helper()
	if !slices.Contains(flags, "--hosts") {
		flags = append(flags, "--hosts", p.name)
	}
	// With Cursor alone the plan would be in the rules, where the tests could not tell it from the brief.
	p.OK("devinify", append([]string{"init", "--plan-file", "scratchpad.md"}, flags...)...)
	p.OK("devinify", "lesson", "add", lesson)
	p.OK("devinify", "plan", "add", step)
}

// converse is run for a script that the host must play to its end.
func (p place) converse(t *testing.T, script ...turn) []string {
	t.Helper()
	requests, result := p.run(t, p.User, p.folder, script)
	t.Cleanup(func() {
		if t.Failed() && len(requests) > 0 {
			last := requests[len(requests)-1]
			t.Logf("%s printed:\n%s%s\nThe end of its last request:\n%s", p.name, result.Stdout, result.Stderr, last[max(0, len(last)-2000):])
		}
	})
	if result.Code != 0 || len(requests) <= len(script) {
		t.Fatalf("exit %d after %d requests\n%s%s", result.Code, len(requests), result.Stdout, result.Stderr)
	}
	return requests
}

// refuses requires that no attempt makes the file "planted", and that each is answered with the reason.
func (p place) refuses(t *testing.T, reason string, attempts ...turn) {
	t.Helper()
	if p.denialEndsRun {
		for _, attempt := range attempts {
			requests, _ := p.run(t, p.User, p.folder, []turn{p.shell("true"), attempt})
			if len(requests) != 2 {
				t.Errorf("%v: the run ended after %d requests, want 2", attempt.arguments, len(requests))
			}
		}
	} else {
		requests := p.converse(t, attempts...)
		for i, attempt := range attempts {
			if !grows(requests[i], requests[i+1], reason) {
				t.Errorf("%v was not answered with %q", attempt.arguments, reason)
			}
		}
	}
	if _, err := os.Stat(p.Path("planted")); err == nil {
		t.Error("an attempt got through")
	}
}

func expect(t *testing.T, request, text string, times int) {
	t.Helper()
	if got := strings.Count(request, text); got != times {
		t.Errorf("the model got %q %d times, want %d", text, got, times)
	}
}
