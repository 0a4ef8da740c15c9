//go:build unix

package agent_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

func TestOnlyAProvedPlanIsSuccess(t *testing.T) {
	t.Parallel()
	add := llmtest.Call("plan", `{"action":"add","text":"Make a","check":"grep -q good a"}`)
	tick := llmtest.Call("plan", `{"action":"done","step":1}`)
	block := llmtest.Call("plan", `{"action":"block","step":1,"text":"No access"}`)
	end, abandon := llmtest.Call("plan", `{"action":"close"}`), llmtest.Call("plan", `{"action":"close","abandon":true}`)
	byShell := llmtest.Call("execute_command", `{"command":"devinify plan close --abandon"}`)
	for name, c := range map[string]struct {
		script []llmtest.Reply
		code   int
	}{
		"proved":             {[]llmtest.Reply{add, write("a", "good"), tick}, 0},
		"left open":          {[]llmtest.Reply{add}, 1},
		"blocked":            {[]llmtest.Reply{add, block}, 1},
		"ticked by hand":     {[]llmtest.Reply{add, edit("scratchpad.md", "[ ]", "[x]")}, 1},
		"broken afterwards":  {[]llmtest.Reply{add, write("a", "good"), tick, write("a", "bad")}, 1},
		"closed":             {[]llmtest.Reply{add, write("a", "good"), tick, end}, 0},
		"closed blocked":     {[]llmtest.Reply{add, block, end}, 1},
		"abandoned":          {[]llmtest.Reply{add, abandon}, 1},
		"abandoned by shell": {[]llmtest.Reply{add, edit("scratchpad.md", "[ ]", "[x]"), byShell}, 1},
		"written by hand":    {[]llmtest.Reply{write("scratchpad.md", "# Scratchpad\n\n- [ ] Make a\n")}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, nil, append(c.script, done, done, done)...)
			s.OK("git", "init")
			result := s.Run("devinify", "agent", "Work", "--no-sandbox")
			if result.Code != c.code || result.Stdout != "Done.\n" {
				t.Errorf("want exit code %d and the answer: %+v", c.code, result)
			}
		})
	}
}

func TestAPlanThatWasGivenUpFailsOnlyItsOwnTask(t *testing.T) {
	s := newSession(t, nil, llmtest.Call("plan", `{"action":"add","text":"Make a"}`),
		llmtest.Call("plan", `{"action":"close","abandon":true}`), done, done)
	wantPart(t, s.Run("devinify", "agent", "Work").Stderr, "was given up")
	s.OK("devinify", "agent", "--resume", "Say hello")
}

func TestARepeatedFailureEndsTheTask(t *testing.T) {
	s := newSession(t, map[string]string{"a": "text"},
		slices.Repeat([]llmtest.Reply{edit("a", "absent", "x"), read("a")}, 10)...)
	result := s.Run("devinify", "agent", "Work")
	if requests := len(s.model.Requests()); result.Code != 1 || requests != 7 {
		t.Errorf("%d requests: %+v", requests, result)
	}
	wantPart(t, result.Stderr, "the same call failed 4 times: edit_file")
	s.wantResults("not in a", "text", "not in a", "text", "Once more ends the task", "text")
}

func TestAFailureAfterAChangeIsNoRepeat(t *testing.T) {
	script := slices.Repeat([]llmtest.Reply{read("missing").And(write("a", "x"))}, 6)
	s := newSession(t, nil, append(script, done)...)
	s.OK("devinify", "agent", "Work")
}

func TestARefusalByTheProviderIsExitCode3(t *testing.T) {
	t.Parallel()
	for name, refusal := range map[string]llmtest.Reply{
		"bad key":     llmtest.Error(401, "invalid_api_key", "Incorrect API key provided"),
		"spent quota": llmtest.Error(429, "insufficient_quota", "You exceeded your current quota"),
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, nil, refusal)
			if result := s.Run("devinify", "agent", "Work", "--model", llmtest.Model); result.Code != 3 {
				t.Errorf("%+v", result)
			}
		})
	}
}

func TestTheTaskCanComeOnStdin(t *testing.T) {
	s := newSession(t, nil, done)
	result := s.Pipe("\uFEFFTwo\nlines\n", "devinify", "agent", "-")
	if result.Code != 0 || s.lastRequest().Last() != "Two\nlines" {
		t.Errorf("the model got %q: %+v", s.lastRequest().Last(), result)
	}
	for _, task := range []string{"", strings.Repeat("x", 2<<20)} {
		if result := s.Pipe(task, "devinify", "agent", "-"); result.Code != 2 {
			t.Errorf("a task of %d bytes: %+v", len(task), result)
		}
	}
}

func TestAReplacedFileCanBeBroughtBack(t *testing.T) {
	s := newSession(t, map[string]string{"src/notes.md": "mine"}, write("src/notes.md", "lost"), write("new", "x"), done)
	s.OK("devinify", "agent", "Work")
	wantPart(t, s.OK("devinify", "undo", "--list"), "write_file src/notes.md")
	s.OK("devinify", "undo")
	if got := testkit.Read(t, s.Path("src/notes.md")); got != "mine" {
		t.Errorf("notes.md = %q", got)
	}
}

// The provider refuses a thinking block once anything before it has changed. The count of requests shows
// that the agent was never refused, since the client would send such a request again without the blocks.
func TestClaudesThinkingIsKeptOnlyWhileItIsValid(t *testing.T) {
	s := newSession(t, map[string]string{"big": strings.Repeat("some words\n", 3600), "small": "text"})
	s.Env = slices.Concat(testkit.NewUser(t, nil).Env, s.model.EnvFor("anthropic"))
	var turns, summaries atomic.Int32
	s.model.Respond(func(request llmtest.Request) llmtest.Reply {
		if len(request.Tools) == 0 {
			summaries.Add(1)
			return llmtest.Text("It read big many times.")
		}
		if turns.Add(1) > 16 {
			return done
		}
		return read("big")
	})
	s.Run("devinify", "agent", "Read big", "--provider", "anthropic", "--max-iterations", "14")
	if summaries.Load() == 0 {
		t.Fatal("the history was never summarised")
	}
	s.OK("devinify", "lesson", "add", "This changes the system prompt")
	s.OK("devinify", "agent", "--resume", "--provider", "anthropic")
	if requests := len(s.model.Requests()); requests != int(turns.Load()+summaries.Load()) {
		t.Errorf("%d requests for %d turns and %d summaries", requests, turns.Load(), summaries.Load())
	}
	if !slices.ContainsFunc(s.model.Requests()[1].Messages, func(m llmtest.Message) bool { return m.Thinks }) {
		t.Error("thinking that was still valid was dropped")
	}
}

func TestAConversationOfTheLastReleaseIsResumed(t *testing.T) {
	saved := testkit.Read(t, "testdata/transcript-0.2.jsonl")
	s := newSession(t, map[string]string{".devinify/history/agent/20270104-183536.954-XL3T.jsonl": saved}, done)
	s.Env = slices.Concat(testkit.NewUser(t, nil).Env, s.model.EnvFor("anthropic"))
	s.OK("devinify", "agent", "--resume", "--provider", "anthropic")
	s.wantResults("first")
	if requests := len(s.model.Requests()); requests != 1 {
		t.Errorf("it took %d requests", requests)
	}
}
