package sandbox_test

import (
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/web/browser/browsertest"
)

var sharedFlags = []string{"--network", "--read-only-git"}

func share(t *testing.T, u *testkit.User) (stop func() error) {
	t.Helper()
	stop, err := open(t, u).Share(t.Context())
	testkit.Must(t, err)
	t.Cleanup(func() { _ = stop() })
	return stop
}

// It logs each request, which would end it if nobody read its output.
const loggingServer = `require("http").createServer((_, response) => {
	require("fs").writeSync(1, "request\n".repeat(100))
	response.setHeader("Content-Type", "text/html")
	response.end("<button onclick='this.innerText = ++this.value'>Count</button>")
}).listen(0, "127.0.0.1", function () { require("fs").writeFileSync("port", "" + this.address().port) })`

func TestAServerAndAPageLastInASharedSandbox(t *testing.T) {
	testkit.Need(t, "node")
	u, _ := inWorktree(t)
	browsertest.User(t, u)
	testkit.Write(t, u.Path("server.js"), loggingServer)
	stop := share(t, u)
	serve := func() (url string) {
		mustRun(t, u, "rm -f port; node server.js & echo $! > pid; until test -s port; do sleep 0.02; done", sharedFlags...)
		return "http://127.0.0.1:" + testkit.Read(t, u.Path("port"))
	}
	answers := func(url string) bool {
		response, err := http.Get(url)
		return err == nil && response.Body.Close() == nil
	}

	url := serve()
	mustRun(t, u, "web_scraper browse open "+url, sharedFlags...)
	if got := mustRun(t, u, "web_scraper browse click button", sharedFlags...); !strings.Contains(got, `"1"`) {
		t.Errorf("got %q", got)
	}
	mustRun(t, u, "kill $(cat pid)", sharedFlags...)
	testkit.Eventually(t, "the server to end", func() bool { return !answers(url) })

	url = serve()
	if !answers(url) || stop() != nil || answers(url) {
		t.Error("a server should answer until the sandbox is stopped")
	}
	mustRun(t, u, "true", sharedFlags...)
}

func TestASharedSandboxConfinesAsAnyOther(t *testing.T) {
	u, main := inWorktree(t)
	u.Env = append(u.Env, "GITHUB_TOKEN=made-up", "ORDINARY=kept")
	testkit.Write(t, u.Path(".env"), "API_KEY=made-up\n")
	testkit.Write(t, filepath.Join(u.Home, "notes"), "private")
	stop := share(t, u)
	mustRun(t, u, "echo shared > /dev/shm/mark", sharedFlags...)

	got := u.Pipe("in\n", "devinify", "sandbox", "--network", "--read-only-git", "sh", "-c",
		"cat - /dev/shm/mark .env ~/notes "+main+"/.env; echo $GITHUB_TOKEN$ORDINARY; echo > .mcp.json; git tag v1; exit 7")
	if got.Code != 7 || got.Stdout != "in\nshared\nAPI_KEY=hidden-by-devinify-sandbox\nkept\n" ||
		u.OK("sh", "-c", "git tag; cat .mcp.json") != "{}" {
		t.Errorf("got %+v", got)
	}
	if got := confined(u, "cat /dev/shm/mark", "--read-only-git"); got.Code == 0 {
		t.Error("a command with no network joined")
	}
	if got := u.OK("sh", "-c", "devinify sandbox --network --read-only-git yes | head -1"); got != "y\n" {
		t.Errorf("got %q", got)
	}

	for signal, farewell := range map[syscall.Signal]string{syscall.SIGINT: "bye\n", syscall.SIGKILL: ""} {
		cmd, output := started(t, u, "trap 'echo bye; exit' INT; echo $$ > pid; echo ready; while :; do sleep 0.02; done", sharedFlags...)
		testkit.Must(t, cmd.Process.Signal(signal))
		if rest, _ := io.ReadAll(output); string(rest) != farewell {
			t.Errorf("%s: %q", signal, rest)
		}
		_ = cmd.Wait()
		testkit.Eventually(t, "the command to end", func() bool { return confined(u, "kill -0 $(cat pid)", sharedFlags...).Code != 0 })
	}

	if got := confined(u, "echo {} > opencode.json", sharedFlags...); got.Code == 0 || !strings.Contains(got.Stderr, "opencode.json") {
		t.Errorf("got %+v", got)
	}
	if err := stop(); err == nil || !strings.Contains(err.Error(), "opencode.json") {
		t.Errorf("got %v", err)
	}
}

func TestASandboxInASandbox(t *testing.T) {
	t.Parallel()
	u, _ := inWorktree(t)
	for _, flag := range []string{"--network=false", "--network"} {
		got := confined(u, "devinify sandbox sh -c 'cat a; echo > .mcp.json; exit 7'", flag)
		if got.Code != 7 || got.Stdout != "one\n" || testkit.Read(t, u.Path(".mcp.json")) != "{}" {
			t.Errorf("%s: %+v", flag, got)
		}
	}
	// The variable alone does not pass for a sandbox.
	u.Env = append(u.Env, "DEVINIFY_CONFINED=1")
	mustRefuse(t, u, "echo > .mcp.json")
}

func TestCommandsGoOnWhenTheSharedSandboxHasToEnd(t *testing.T) {
	u, _ := inWorktree(t)
	testkit.Write(t, u.Path(".env"), "API_KEY=made-up\n")
	stop := share(t, u)
	mustRun(t, u, "touch /dev/shm/mark", sharedFlags...)
	u.OK("sed", "-i", "s/^/A/", ".env")
	testkit.Eventually(t, "a new sandbox", func() bool { return confined(u, "test ! -e /dev/shm/mark", sharedFlags...).Code == 0 })
	if got := mustRun(t, u, "cat .env", sharedFlags...); got != "AAPI_KEY=hidden-by-devinify-sandbox\n" {
		t.Errorf("got %q", got)
	}
	testkit.Must(t, stop())
}
