//go:build unix

package agent_test

import (
	"bufio"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

func run(command string) llmtest.Reply {
	return llmtest.Call("execute_command", map[string]string{"command": command})
}

// A server that writes down its address, so that a test can see whether it still runs.
const server = `const s = require("http").createServer((_, r) => { console.log("served one"); r.end("hello") })
s.listen(0, "127.0.0.1", () => {
  const address = "127.0.0.1:" + s.address().port
  require("fs").writeFileSync("address", address)
  if (!process.argv[2]) console.log("\x1b[32mhttp://" + address + "/\x1b[0m")
})`

func (s *session) serving() bool {
	address, _ := os.ReadFile(s.Path("address"))
	connection, err := net.Dial("tcp", "127.0.0.1:"+strings.TrimPrefix(string(address), "127.0.0.1:"))
	return err == nil && connection.Close() == nil
}

func (s *session) waitForServerToEnd() {
	s.t.Helper()
	testkit.Eventually(s.t, "the server has ended", func() bool { return exists(s.Path("address")) && !s.serving() })
}

func TestCommandOutput(t *testing.T) {
	testkit.Need(t, "bwrap")
	s := newSession(t, map[string]string{"sub/file": ""},
		llmtest.Call("execute_command", `{"command":"ls; echo oops >&2; exit 3","working_directory":"sub"}`),
		llmtest.Call("execute_command", `{"command":"ls","working_directory":".."}`),
		run("seq 100000"), done)
	result := s.Run("devinify", "agent", "Run things")
	s.wantResults("file\noops\n\nError: exit code 3", "outside", "1\n2\n3\n")
	wantPart(t, result.Stderr, "oops", "\n50000\n")

	long := s.lastRequest().Last()
	wantPart(t, long, "99999\n100000\n\nExit code 0.")
	saved := regexp.MustCompile(`whole output is in (\S+)\.\]`).FindStringSubmatch(long)
	if len(long) > 8000 || saved == nil || strings.Count(testkit.Read(t, s.Path(saved[1])), "\n") != 100000 {
		t.Errorf("%d characters reached the model, and the whole is in %q", len(long), saved)
	}
}

func TestOutputIsWholeAndHoldsNoKey(t *testing.T) {
	testkit.Need(t, "bwrap")
	const key = "sk-0123456789abcdef"
	s := newSession(t, map[string]string{".env": "MY_API_KEY=" + key, "keys.txt": strings.Repeat(key+" ", 5000) + "\n"},
		run(`set -eu; echo one; echo two > /dev/stderr; printf '1%%\r2%%\r\n'`), run("cat keys.txt"), done)
	result := s.Run("devinify", "agent", "Try "+key, "--yes")
	s.wantResults("one\ntwo\n1%\n2%\n\nExit code 0", "[MY_API_KEY]")
	saved, _ := filepath.Glob(s.Path(".devinify/history/agent/*.jsonl"))
	for where, text := range map[string]string{"the result": s.lastRequest().Last(), "stderr": result.Stderr, "the transcript": testkit.Read(t, saved[0])} {
		if strings.Contains(text, key[:4]) || strings.Contains(text, key[len(key)-6:]) {
			t.Errorf("%s holds part of the key", where)
		}
	}
}

func TestBackgroundJobs(t *testing.T) {
	testkit.Need(t, "bwrap")
	s := newSession(t, map[string]string{"late.sh": "until test -e go; do sleep 0.05; done; echo spoke late; touch said; sleep 600\n"},
		run("sh late.sh & false"), run("touch go; until test -e said; do sleep 0.05; done"), run("echo Listening on port 4321; sleep 600"), done)
	result := s.Run("devinify", "agent", "Go", "--yes", "--keep-running")
	for _, stop := range regexp.MustCompile(`kill -9 -\d+`).FindAllString(result.Stdout, -1) {
		s.OK("sh", "-c", stop)
	}
	s.wantResults("exit code 1", "Exit code 0", "job 3")
	wantPart(t, result.Stderr, "spoke late")
	wantPart(t, result.Stdout, "URL:     localhost:4321")
}

func TestRuleAddedDuringTheRunHolds(t *testing.T) {
	s := newSession(t, nil)
	s.model.Respond(func(request llmtest.Request) llmtest.Reply {
		if len(request.Messages) > 1 {
			return done
		}
		testkit.Write(t, s.Path(".devinify/config.toml"), "[guard]\ndeny = ['touch new']\n")
		return run("touch new")
	})
	s.OK("devinify", "agent", "Go", "--no-sandbox")
	s.wantResults("final")
}

func TestWhoApprovesWhat(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bwrap")
	const refused, denied, ran = "no terminal", "final", "Exit code 0"
	for _, c := range []struct {
		name          string
		flags         []string
		brokenSandbox bool
		allow, ask    string
	}{
		{"by default", nil, false, ran, refused},
		{"yes", []string{"--yes"}, false, ran, ran},
		{"no sandbox, by choice", []string{"--no-sandbox", "--yes"}, false, ran, refused},
		{"no working sandbox", []string{"--yes"}, true, "no working sandbox", refused},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSession(t, map[string]string{"old": "", ".devinify/config.toml": "[guard]\ndeny = ['touch forbidden']\n",
				"scratchpad.md": "# Scratchpad\n"},
				run("touch new"), run("rm $(echo dlo | rev)"), run("touch forbidden"),
				llmtest.Call("plan", `{"action":"add","text":"Check","check":"touch checked"}`), llmtest.Call("plan", `{"action":"done","step":1}`), done)
			if c.brokenSandbox {
				bin := testkit.Tree(t, map[string]string{"bwrap": "#!/bin/sh\necho 'No permissions to create new namespace' >&2; exit 1\n"})
				testkit.Must(t, os.Chmod(filepath.Join(bin, "bwrap"), 0o755))
				s.Env = append(s.Env, "PATH="+bin+":"+os.Getenv("PATH"))
			}
			// A check that may not run leaves its step open.
			if result := s.Run("devinify", append([]string{"agent", "Go"}, c.flags...)...); (result.Code == 0) != (c.allow == ran) {
				t.Errorf("%+v", result)
			}
			s.wantResults(c.allow, c.ask, denied, "", "")
			for name, want := range map[string]bool{"new": c.allow == ran, "checked": c.allow == ran, "old": c.ask != ran, "forbidden": false} {
				if exists(s.Path(name)) != want {
					t.Errorf("%s exists: %v, want %v", name, !want, want)
				}
			}
		})
	}
}

func TestApprovedCommandsAreStillConfined(t *testing.T) {
	testkit.Need(t, "bwrap")
	outside := filepath.Join(t.TempDir(), "escaped")
	s := newSession(t, map[string]string{".env": "MY_API_KEY=sk-0123456789"}, run("touch "+outside+"; cat .env; env | grep -c OPENAI_API_KEY"), done)
	s.OK("devinify", "agent", "Go", "--yes")
	if last := s.lastRequest().Last(); exists(outside) || strings.Contains(last, "[MY_API_KEY]") || !strings.Contains(last, "0\n") {
		t.Errorf("the command was not confined:\n%s", last)
	}
}

func TestOnlyInARunIsGitReadOnly(t *testing.T) {
	testkit.Need(t, "bwrap")
	for name, runFolder := range map[string]string{"alone": "", "in a run": t.TempDir()} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, map[string]string{"new.txt": "text"}, run("git add new.txt"), done)
			s.OK("git", "init", "-q")
			s.Env = append(s.Env, "DEVINIFY_RUN="+runFolder)
			s.OK("devinify", "agent", "Go")
			if staged := s.OK("git", "ls-files"); (staged == "") != (runFolder != "") {
				t.Errorf("git has staged %q", staged)
			}
		})
	}
}

func TestServerGoesToTheBackgroundAndEndsWithTheRun(t *testing.T) {
	testkit.Need(t, "bwrap")
	testkit.Need(t, "node")
	s := newSession(t, map[string]string{"server.js": server, "client.js": `fetch("http://" + require("fs").readFileSync("address")).then(r => r.text()).then(console.log)`},
		run("node server.js"), run("node client.js"), llmtest.Call("read_job", `{"job":1}`), llmtest.Call("stop_job", `{"job":1}`),
		llmtest.Call("read_job", `{"job":9}`), run("node server.js &"), done)
	s.OK("devinify", "agent", "Serve")
	s.wantResults("/\n\nStill running in the background as job 1", "hello", "served one", "was stopped", "no job 9", "job 3")
	s.waitForServerToEnd()
}

func TestKeepRunning(t *testing.T) {
	testkit.Need(t, "bwrap")
	testkit.Need(t, "node")
	s := newSession(t, map[string]string{"server.js": server}, run("node server.js"), done)
	output := s.OK("devinify", "agent", "Serve", "--keep-running")
	wantPart(t, output, "URL:     http://"+testkit.Read(t, s.Path("address")))
	if !s.serving() {
		t.Error("the server ended with the run")
	}
	_, stop, _ := strings.Cut(output, "stop it: ")
	s.OK("sh", "-c", stop)
	s.waitForServerToEnd()
}

func TestResumeInTheMiddleOfACall(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bwrap")
	testkit.Need(t, "node")
	for name, c := range map[string]struct {
		signal syscall.Signal
		flag   string
	}{"Ctrl-C": {syscall.SIGINT, "--yes"}, "kill": {syscall.SIGKILL, "--yes"}, "kill, unconfined": {syscall.SIGKILL, "--no-sandbox"}} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, map[string]string{"server.js": server},
				write("a", "1").And(run("node server.js silently")).And(write("b", "2")), done)
			agent := s.Command("devinify", "agent", "Serve", c.flag)
			testkit.Must(t, agent.Start())
			testkit.Eventually(t, "the server is up", s.serving)
			wantPart(t, s.Run("devinify", "agent", "--resume").Stderr, "another agent")
			testkit.Must(t, agent.Process.Signal(c.signal))
			_ = agent.Wait()
			s.waitForServerToEnd()

			saved, _ := filepath.Glob(s.Path(".devinify/history/agent/*.jsonl"))
			testkit.Write(t, saved[0], testkit.Read(t, saved[0])+`{"message":{"role":"to`)
			s.OK("devinify", "agent", "--resume")
			s.wantResults("Wrote", "interrupted", "interrupted")
		})
	}
}

func TestConversationOnATerminal(t *testing.T) {
	testkit.Need(t, "bwrap")
	s := newSession(t, map[string]string{"a": "", "b": ""}, run("rm $(echo a | rev)"), llmtest.Text("Gone."), run("rm $(echo b | rev)"), llmtest.Text("Kept."),
		run("rm $(echo b | rev)"), run("echo wait$((1+1)); sleep 600"), llmtest.Text("Back."))
	agent := s.Command("devinify", "agent")
	terminal, err := pty.Start(agent)
	testkit.Must(t, err)
	defer terminal.Close()
	screen := bufio.NewReader(terminal)
	for _, turn := range [][2]string{{"\n? ", "Delete a\n"}, {"[y/N]", "y\n"}, {"Gone.", "Delete b\n"}, {"[y/N]", "n\n"}, {"Kept.", "Again\n"},
		{"[y/N]", "\x03"}, {"Stopped.", "Wait\n"}, {"wait2", "\x03"}, {"Stopped.", "Go on\n"}, {"Back.", "\x04"}} {
		for seen := ""; !strings.HasSuffix(seen, turn[0]); {
			next, err := screen.ReadByte()
			if err != nil {
				t.Fatalf("no %q on the screen:\n%s", turn[0], seen)
			}
			seen += string(next)
		}
		_, err := io.WriteString(terminal, turn[1])
		testkit.Must(t, err)
	}
	testkit.Must(t, agent.Wait())
	s.wantResults("Exit code 0", "the user refused", "interrupted", "interrupted")
	if exists(s.Path("a")) || !exists(s.Path("b")) {
		t.Error("the answers were not obeyed")
	}
}
