//go:build unix

package llmapi_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

const rowCount = 40

func newJob(t *testing.T, output string) (*testkit.User, *llmtest.Provider, []string) {
	var rows strings.Builder
	for i := range rowCount {
		fmt.Fprintln(&rows, "row", i+1)
	}
	user, provider := testkit.NewUser(t, map[string]string{"行 rows.txt": rows.String()}), llmtest.Start(t)
	user.Env = append(user.Env, provider.Env()...)
	return user, provider, []string{"batch", "行 rows.txt", "--prompt", "{{text}}", "--output", output}
}

// The first row never answers, so all that is kept arrived out of order.
func TestResumesAfterASignal(t *testing.T) {
	for signal, output := range map[syscall.Signal]string{syscall.SIGINT: "out.csv", syscall.SIGKILL: "out.jsonl"} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			user, provider, args := newJob(t, output)
			provider.Respond(func(request llmtest.Request) llmtest.Reply {
				return llmtest.Reply{Text: "first run", Stall: request.Last() == "row 1"}
			})
			cmd := user.Command("llm_api", args...)
			testkit.Must(t, cmd.Start())
			testkit.Eventually(t, "the other rows' answers", func() bool {
				direct, _ := os.ReadFile(user.Path(output))
				beside, _ := os.ReadFile(user.Path(".out.csv.devinify", "answers.jsonl"))
				return strings.Count(string(direct)+string(beside), "\n") == rowCount-1
			})
			testkit.Must(t, cmd.Process.Signal(signal))
			if err := cmd.Wait(); signal == syscall.SIGINT && cmd.ProcessState.ExitCode() != 130 {
				t.Errorf("after Ctrl-C: %v", err)
			}

			provider.Respond(llmtest.Echo)
			user.OK("llm_api", args...)
			got := testkit.Read(t, user.Path(output))
			if len(provider.Requests()) != rowCount+1 || strings.Count(got, "first run") != rowCount-1 || strings.Index(got, "echo: row 1") > strings.Index(got, "first run") {
				t.Errorf("%d requests:\n%s", len(provider.Requests()), got)
			}
		})
	}
}

func TestResumesAfterAFullDisk(t *testing.T) {
	user, provider, args := newJob(t, "out.jsonl")
	args = append(args, "--max-concurrent", "1")
	full := user.Run("sh", append([]string{"-c", `ulimit -f 4; exec llm_api "$@"`, "sh"}, args...)...)
	if full.Code != 1 || !strings.Contains(full.Stderr, "cannot keep the answers") {
		t.Fatalf("%+v", full)
	}
	user.OK("llm_api", args...)
	// The answer that could not be written is lost, and so may be the one asked for meanwhile.
	if asked := len(provider.Requests()); asked > rowCount+2 || strings.Count(testkit.Read(t, user.Path("out.jsonl")), "echo") != rowCount {
		t.Errorf("%d requests for %d rows", asked, rowCount)
	}
}

func TestStreamsOnATerminal(t *testing.T) {
	user, provider, _ := newJob(t, "")
	provider.Script(llmtest.Text("Plain \x1b[2Jtext"))
	cmd := user.Command("llm_api", "--prompt", "Hello")
	terminal, err := pty.Start(cmd)
	testkit.Must(t, err)
	defer terminal.Close()
	line, _ := bufio.NewReader(terminal).ReadString('\n')
	if err := cmd.Wait(); err != nil || line != "Plain [2Jtext\r\n" || !provider.Requests()[0].Stream {
		t.Errorf("%v: %q", err, line)
	}
}

func TestAProxyThatFailsIsNamed(t *testing.T) {
	t.Parallel()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusProxyAuthRequired) }))
	defer proxy.Close()
	user := testkit.NewUser(t, nil)
	user.Env = append(user.Env, "HTTPS_PROXY="+proxy.URL, "NO_PROXY=", "no_proxy=")
	for _, want := range []string{"opened no tunnel to provider.test:443: HTTP 407", "cannot reach the proxy"} {
		if got := user.Run("llm_api", "--prompt", "Hello", "--model", "m", "--base-url", "https://provider.test"); got.Code != 1 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%+v, want %s", got, want)
		}
		proxy.Close()
	}
}
