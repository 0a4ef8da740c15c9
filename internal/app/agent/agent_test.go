//go:build unix

package agent_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

// A session is a user whose model follows a script.
type session struct {
	*testkit.User
	model *llmtest.Provider
	t     *testing.T
}

func newSession(t *testing.T, files map[string]string, script ...llmtest.Reply) *session {
	t.Helper()
	t.Parallel()
	s := &session{testkit.NewUser(t, files), llmtest.Start(t, script...), t}
	s.Env = append(s.Env, s.model.Env()...)
	t.Cleanup(s.waitForSupervisors)
	return s
}

// waitForSupervisors lets those of killed jobs finish their review, which writes to the home that is about to be deleted.
func (s *session) waitForSupervisors() {
	isOurs := func(path string) bool {
		environment, _ := os.ReadFile(path)
		program, _ := os.Readlink(filepath.Join(filepath.Dir(path), "exe"))
		return filepath.Base(program) == "devinify" && strings.Contains(string(environment), s.Home)
	}
	testkit.Eventually(s.t, "the jobs' supervisors to finish", func() bool {
		processes, _ := filepath.Glob("/proc/*/environ")
		return !slices.ContainsFunc(processes, isOurs)
	})
}

func (s *session) lastRequest() llmtest.Request {
	requests := s.model.Requests()
	return requests[len(requests)-1]
}

// wantResults requires the tools' results, as the model last saw them, to hold these parts in turn.
func (s *session) wantResults(parts ...string) {
	s.t.Helper()
	var results []string
	for _, message := range s.lastRequest().Messages {
		if message.Role == "tool" {
			results = append(results, message.Text)
		}
	}
	if len(results) != len(parts) {
		s.t.Fatalf("%d results, want %d: %q", len(results), len(parts), results)
	}
	for i, part := range parts {
		wantPart(s.t, results[i], part)
	}
}

func wantPart(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func read(path string) llmtest.Reply {
	return llmtest.Call("read_file", fmt.Sprintf(`{"path":%q}`, path))
}

func write(path, content string) llmtest.Reply {
	return llmtest.Call("write_file", map[string]string{"path": path, "content": content})
}

func edit(path, old, replacement string) llmtest.Reply {
	return llmtest.Call("edit_file", map[string]string{"path": path, "old_string": old, "new_string": replacement})
}

var done = llmtest.Text("Done.")

func TestFilesAndMistakes(t *testing.T) {
	s := newSession(t, map[string]string{"dos.txt": "one\r\ntwo\r\ntwo\r\n", "long.txt": strings.Repeat("a line of text\n", 9000)},
		write("src/深 deep/a.go", "package a\n\nfunc Quokka() {}\n").And(read("src/深 deep/a.go")).And(llmtest.Call("list_directory", `{"path":"src"}`)),
		llmtest.Call("search_code", `{"query":"quokka"}`),
		edit("dos.txt", "two", "2"), edit("dos.txt", "three", "3"), edit("dos.txt", "one\ntwo", "1\n2"),
		read("long.txt"), llmtest.Call("read_file", `{"path":"long.txt","start_line":9001}`), read("missing"),
		llmtest.Call("read_file", `{"path":`), llmtest.Call("write_file", `{"path":"dos.txt"}`), llmtest.Call("teleport", `{}`),
		done)
	if answer := s.OK("devinify", "agent", "Tidy up", "--model", llmtest.Model); answer != "Done.\n" {
		t.Errorf("stdout = %q", answer)
	}
	s.wantResults("Wrote", "func Quokka", "深 deep/", "a.go",
		"more than once", "not in dos.txt", "line 1",
		"start_line=2667", "ends before line 9001", "does not exist",
		"bad arguments", "content", `no tool named "teleport"`)
	if got := testkit.Read(t, s.Path("dos.txt")); got != "1\r\n2\r\ntwo\r\n" {
		t.Errorf("dos.txt = %q", got)
	}
	if temperature := s.lastRequest().Temperature; temperature == nil || *temperature != 0 {
		t.Errorf("temperature = %v, want 0", temperature)
	}
}

func TestEditKeepsOtherEncodingsWhole(t *testing.T) {
	s := newSession(t, map[string]string{"latin": "caf\xe9 x", "wide": "\xff\xfea\x00b\x00"},
		edit("latin", "x", "é"), edit("latin", "x", "y"), edit("wide", "a", "cd"), done)
	s.OK("devinify", "agent", "Edit")
	s.wantResults("not UTF-8", "Edited", "not UTF-8")
	if got := testkit.Read(t, s.Path("latin")); got != "caf\xe9 y" {
		t.Errorf("latin = %q", got)
	}
}

func TestReplyThatWasCutOffIsNotTheEnd(t *testing.T) {
	cut := write("half", "of it")
	cut.Finish = "length"
	s := newSession(t, nil, cut, done)
	s.OK("devinify", "agent", "Write", "--model", llmtest.Model)
	if wantPart(t, s.lastRequest().Last(), "cut off"); exists(s.Path("half")) {
		t.Error("a call that was cut off was run")
	}
}

func TestFileToolsStayInBounds(t *testing.T) {
	const key = "sk-0123456789abcdef"
	outside := testkit.Tree(t, map[string]string{"private": "a private text"})
	s := newSession(t, map[string]string{".env": "MY_API_KEY=" + key, "leak.py": "key = '" + key + "'\n", ".env.example": "MY_API_KEY="},
		read(".env"), read("alias"), read("door/private"), read(filepath.Join(outside, "private")), read(".env.example"), read("leak.py"),
		write("door/new", "x"), write("../new", "x"), write(".env", "x"), write(".git/hooks/pre-commit", "x"),
		write(".devinify/config.toml", "x"), write(".cursor/hooks.json", "x"), write("leak.py", "x"),
		llmtest.Call("search_code", `{"query":"MY_API_KEY key"}`),
		done)
	testkit.Must(t, os.Symlink(outside, s.Path("door")))
	testkit.Must(t, os.Symlink(".env", s.Path("alias")))
	s.OK("devinify", "agent", "Look around")
	s.wantResults("secrets", "secrets", "outside", "outside", "MY_API_KEY=", "[MY_API_KEY]",
		"outside", "outside", "secrets", "protected", "protected", "protected", "edit_file", "leak.py")
	if body := string(s.lastRequest().Body); strings.Contains(body, key) || strings.Contains(body, "a private text") || exists(filepath.Join(outside, "new")) {
		t.Error("a tool went out of bounds")
	}
}

func TestPromptHoldsRulesLessonsAndPlan(t *testing.T) {
	s := newSession(t, map[string]string{"AGENTS.md": "Indent with tabs.\n"}, done)
	s.OK("devinify", "init")
	s.OK("devinify", "lesson", "add", "Never edit vendor")
	s.OK("devinify", "plan", "add", "Fix the parser")
	s.OK("devinify", "agent", "Go") // the open step is not of this conversation
	for _, part := range []string{"Indent with tabs.", "Never edit vendor", "Fix the parser", "# Instructions"} {
		if count := strings.Count(s.lastRequest().System, part); count != 1 {
			t.Errorf("%q stands %d times in the prompt", part, count)
		}
	}
}

func TestReadsRunSideBySide(t *testing.T) {
	var both sync.WaitGroup
	both.Add(2)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		both.Done()
		both.Wait()
		fmt.Fprint(w, "page ", r.URL.Path)
	}))
	t.Cleanup(site.Close)
	page := func(path string) llmtest.Reply { return llmtest.Call("read_page", `{"urls":"`+site.URL+path+`"}`) }
	s := newSession(t, nil, page("/a").And(page("/b")), done)
	s.OK("devinify", "agent", "Read both")
	s.wantResults("page /a", "page /b")
}

// The scripted provider refuses a conversation that lacks what that provider wants back.
func TestEachProviderCanBeResumedAfterTheLimit(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"openai", "anthropic", "gemini", "deepseek", "openrouter"} {
		t.Run(provider, func(t *testing.T) {
			s := newSession(t, map[string]string{"a": "first", "b": "second"}, read("a"), read("b"), done, llmtest.Text("Again."))
			s.Env = slices.Concat(testkit.NewUser(t, nil).Env, s.model.EnvFor(provider))
			// Claude's thinking is dropped at a resume. Any other model's reasoning must come back.
			s.Env = append(s.Env, "OPENROUTER_MODEL_NAME=google/gemini-3-pro")
			stopped := s.Run("devinify", "agent", "Read a and b", "--max-iterations", "1", "--provider", provider)
			if stopped.Code != 1 || stopped.Stdout != "" || !strings.Contains(stopped.Stderr, "--resume") {
				t.Fatalf("at the limit: %+v", stopped)
			}
			wantPart(t, s.OK("devinify", "agent", "--resume", "--provider", provider), "Done.")
			s.wantResults("first", "second")
			if api := s.lastRequest().API; (api == "responses") != (provider == "openai") {
				t.Errorf("the %s API was used", api)
			}

			wantPart(t, s.Run("devinify", "agent", "--resume", "--provider", provider).Stderr, "finished")
			wantPart(t, s.OK("devinify", "agent", "--resume", "Once more", "--provider", provider), "Again.")
			s.wantResults("first", "second")
		})
	}
}

func TestLongHistoryIsSummarisedInWholeTurns(t *testing.T) {
	t.Parallel()
	for name, contextBytes := range map[string]int{"by our estimate": 10_000_000, "when the provider says so": 150_000} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, map[string]string{"big": strings.Repeat("some words\n", 2000)})
			turns := 0
			s.model.Respond(func(request llmtest.Request) llmtest.Reply {
				switch {
				case len(request.Body) > contextBytes:
					return llmtest.Error(400, "context_length_exceeded", "This model's maximum context length is exceeded")
				case len(request.Tools) == 0:
					return llmtest.Text("It read big many times.")
				case turns == 12:
					return done
				}
				turns++
				return read("big").And(read("big"))
			})
			s.OK("devinify", "agent", "Read big, over and over")

			wantPart(t, s.lastRequest().Messages[0].Text, "It read big many times.", "Read big, over and over")
			for _, request := range s.model.Requests() {
				var open []string
				for _, message := range request.Messages {
					if message.Role == "tool" {
						if len(open) == 0 || open[0] != message.CallID {
							t.Fatalf("result %s has no call", message.CallID)
						}
						open = open[1:]
					}
					for _, call := range message.Calls {
						open = append(open, call.ID)
					}
				}
				if len(open) > 0 {
					t.Fatalf("calls %q have no result", open)
				}
			}

			before := s.lastRequest().Messages
			s.OK("devinify", "agent", "--resume", "Thanks")
			if after := s.lastRequest().Messages; !slices.ContainsFunc(after, func(m llmtest.Message) bool { return m.Text == "Done." }) || len(after) > len(before)+2 {
				t.Errorf("%d messages after resuming from %d", len(after), len(before))
			}
		})
	}
}

func TestWrongUsage(t *testing.T) {
	s := newSession(t, nil)
	if result := s.Run("devinify", "agent"); result.Code != 2 {
		t.Errorf("no task and no terminal: %+v", result)
	}
	wantPart(t, s.Run("devinify", "agent", "--resume").Stderr, "no conversation")
}
