//go:build unix

package mcp_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

func TestCursorAgent(t *testing.T) {
	t.Parallel()
	standIn := filepath.Join(t.TempDir(), "cursor-agent")
	if output, err := exec.Command("go", "build", "-o", standIn, "./testdata/cursor-agent").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	serve := func(t *testing.T, env ...string) (*host, *testkit.User) {
		user := testkit.NewUser(t, map[string]string{"sub/file": ""})
		user.Env = append(append(user.Env, "CURSOR_AGENT_PATH="+standIn), env...)
		return connect(t, user, "--cursor-agent"), user
	}

	t.Run("a prompt stays a prompt", func(t *testing.T) {
		t.Parallel()
		h, user := serve(t)
		want := "mode= force=false model= dir=" + user.Dir + " prompt=--force $(touch x)"
		if got := h.ok("cursor_agent_chat", `{"prompt":"--force $(touch x)","output_format":"markdown"}`); got != want {
			t.Errorf("answer = %q, want %q", got, want)
		}
		h.ok("cursor_agent_run", `{"prompt":"status"}`, "prompt=piped status")
		h.ok("cursor_agent_run", `{"prompt":"`+strings.Repeat("long ", 50_000)+`"}`, "prompt=piped long")
		h.ok("cursor_agent_run", `{"prompt":"--force","extra_args":["--workspace"]}`, "force=false", "prompt=--force")
		h.fails("cursor_agent_chat", `{}`, "prompt")
		h.fails("cursor_agent_analyze_files", `{"paths":[]}`, "paths is empty")
		h.fails("cursor_agent_edit_file", `{"file":"a.go","instruction":" "}`, "instruction is empty")
	})

	t.Run("options and settings", func(t *testing.T) {
		t.Parallel()
		h, user := serve(t, "CURSOR_AGENT_MODEL=auto", "CURSOR_AGENT_FORCE=1", "CURSOR_AGENT_ECHO_PROMPT=true")
		h.ok("cursor_agent_chat", `{"prompt":"hi"}`, "Prompt used:\nhi", "force=true model=auto")
		h.ok("cursor_agent_chat", `{"prompt":"hi","force":false,"model":"m","cwd":"sub"}`, "force=false model=m dir="+user.Path("sub"))
		h.ok("cursor_agent_chat", `{"prompt":"hi","extra_args":["-m","old"]}`, "model=old")
		h.ok("cursor_agent_chat", `{"prompt":"hi","output_format":"json","echo_prompt":false}`, `{"type":"result"`, `"session_id":"s"`)
		h.ok("cursor_agent_chat", `{"prompt":"hi","executable":"cursor-agent"}`)
		h.fails("cursor_agent_chat", `{"prompt":"hi","executable":"sh"}`, "CURSOR_AGENT_PATH")
		h.fails("cursor_agent_chat", `{"prompt":"hi","cwd":"nowhere"}`, "not a folder")
	})

	t.Run("only an applied edit may write", func(t *testing.T) {
		t.Parallel()
		h, _ := serve(t, "CURSOR_AGENT_FORCE=1")
		const readOnly = "mode=ask force=false"
		h.ok("cursor_agent_analyze_files", `{"paths":"a.go","force":true}`, readOnly, "- a.go")
		h.ok("cursor_agent_search_repo", `{"query":"TODO","include":["*.go","*.md"],"exclude":"vendor/**"}`, readOnly, "- *.md", "- vendor/**")
		h.ok("cursor_agent_plan_task", `{"goal":"ship","constraints":["no cgo"],"extra_args":["--model","m"]}`, readOnly, "no cgo", "model=m")
		h.ok("cursor_agent_edit_file", `{"file":"a.go","instruction":"tidy"}`, readOnly)
		h.ok("cursor_agent_edit_file", `{"file":"a.go","instruction":"tidy","apply":true,"dry_run":true}`, readOnly)
		h.ok("cursor_agent_edit_file", `{"file":"a.go","instruction":"tidy","apply":true}`, "mode= force=true")
		for _, flag := range []string{"--yolo", "-pf", "--mode=plan", "--", "logout"} {
			h.fails("cursor_agent_plan_task", `{"goal":"ship","extra_args":["`+flag+`"]}`, "extra_args")
		}
	})

	t.Run("raw", func(t *testing.T) {
		t.Parallel()
		h, _ := serve(t)
		h.ok("cursor_agent_raw", `{"argv":["status"]}`, "Logged in")
		h.ok("cursor_agent_raw", `{"argv":["hello"],"print":true}`, "prompt=hello")
		h.fails("cursor_agent_raw", `{"argv":["--nonsense"]}`, "unknown option")
		h.fails("cursor_agent_raw", `{"argv":["-p","hello"]}`, "--trust")
	})

	t.Run("success needs a result", func(t *testing.T) {
		t.Parallel()
		for behaviour, part := range map[string]string{"logged-out": "cursor-agent login", "untrusted": "Workspace Trust", "error": "reported an error"} {
			h, _ := serve(t, "STAND_IN="+behaviour)
			h.fails("cursor_agent_chat", `{"prompt":"hi"}`, part)
		}
		h, _ := serve(t, "STAND_IN=race")
		h.ok("cursor_agent_chat", `{"prompt":"hi"}`, "prompt=hi")
		h.fails("cursor_agent_chat", `{"prompt":"hi","model":"gone"}`, "Available models: auto")
	})

	for _, limit := range []string{"CURSOR_AGENT_TIMEOUT_MS", "CURSOR_AGENT_IDLE_EXIT_MS"} {
		t.Run(limit+" returns what had arrived", func(t *testing.T) {
			t.Parallel()
			h, user := serve(t, "STAND_IN=hang", limit+"=3000")
			worker := watchWorker(t, user)
			h.fails("cursor_agent_chat", `{"prompt":"hi"}`, "Let me look.", limit)
			<-worker.ended
		})
	}

	t.Run("a run that lingers after its result is ended", func(t *testing.T) {
		t.Parallel()
		h, user := serve(t, "STAND_IN=linger")
		worker := watchWorker(t, user)
		h.ok("cursor_agent_chat", `{"prompt":"hi"}`, "prompt=hi")
		<-worker.ended
	})

	t.Run("cancelling ends the whole group", func(t *testing.T) {
		t.Parallel()
		h, user := serve(t, "STAND_IN=hang")
		worker := watchWorker(t, user)
		cancel := h.start("cursor_agent_chat", `{"prompt":"hi"}`)
		<-worker.started
		<-h.progress
		cancel()
		<-worker.ended
	})

	t.Run("debugging shows no secret", func(t *testing.T) {
		t.Parallel()
		h, _ := serve(t, "DEBUG_CURSOR_MCP=1")
		h.ok("cursor_agent_chat", `{"prompt":"hunter2","model":"hunter2"}`)
		testkit.Must(t, h.Close())
		if log := h.stderr.String(); !strings.Contains(log, "--model") || strings.Contains(log, "hunter2") {
			t.Errorf("stderr = %q", log)
		}
	})

	t.Run("it is found under its new name", func(t *testing.T) {
		t.Parallel()
		user := testkit.NewUser(t, nil)
		user.Env = append(user.Env, "PATH="+testkit.BinDir(t))
		h := connect(t, user, "--cursor-agent")
		h.fails("cursor_agent_chat", `{"prompt":"hi"}`, "CURSOR_AGENT_PATH")
		bin := filepath.Join(user.Home, ".local", "bin")
		testkit.Must(t, os.MkdirAll(bin, 0o777))
		testkit.Must(t, os.Symlink(standIn, filepath.Join(bin, "agent")))
		h.ok("cursor_agent_chat", `{"prompt":"hi"}`, "prompt=hi")
	})
}

type workerWatch struct{ started, ended chan struct{} }

// watchWorker follows the stand-in's child through a named pipe, which ends only when the child is dead.
func watchWorker(t *testing.T, user *testkit.User) workerWatch {
	t.Helper()
	path := user.Path("worker.pipe")
	testkit.Must(t, syscall.Mkfifo(path, 0o600))
	watch := workerWatch{make(chan struct{}), make(chan struct{})}
	go func() {
		defer close(watch.ended)
		pipe, err := os.Open(path)
		close(watch.started)
		if err == nil {
			defer pipe.Close()
			_, _ = io.ReadAll(pipe)
		}
	}()
	return watch
}
