package hook_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/testkit"
)

func newUser(t *testing.T) *testkit.User {
	t.Parallel()
	return testkit.NewUser(t, map[string]string{
		".devinify/config.toml": "auto_approve = true\n[guard]\ndeny = [\"make deploy\"]\n",
		".cursorrules":          "# Lessons\n- In Cursor's file\n",
		"AGENTS.md":             "# Lessons\n- In the shared file\n",
		"scratchpad.md":         "# Scratchpad\n- [ ] An old step\n",
		"src/main.go":           "",
	})
}

// runHook runs a hook, which must exit 0 whatever happens.
func runHook(t *testing.T, user *testkit.User, event, name, input string) string {
	t.Helper()
	result := user.Pipe(input, "devinify", "hook", event, "--host", name, ";", "exit", "0")
	if result.Code != 0 || result.Stdout != "" && !json.Valid([]byte(result.Stdout)) {
		t.Errorf("%s for %s: %+v", event, name, result)
	}
	return strings.TrimSpace(result.Stdout)
}

// shape is an answer with each sentence replaced by T.
func shape(answer string) string {
	return regexp.MustCompile(`:"[^"\\ ]* (?:[^"\\]|\\.)*"`).ReplaceAllString(answer, ":T")
}

const (
	nestedStart = `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":T}}`
	nestedShell = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"%s","permissionDecisionReason":T}}`
	block       = `{"decision":"block","reason":T}`
	geminiDeny  = `{"decision":"deny","reason":T}`
	cursorShell = `{"permission":"%s","user_message":T,"agent_message":T}`
)

func TestEachDialect(t *testing.T) {
	permit := func(form string) [3]string {
		return [3]string{fmt.Sprintf(form, "allow"), fmt.Sprintf(form, "ask"), fmt.Sprintf(form, "deny")}
	}
	for _, c := range []struct {
		name, host, session, tool string
		start, stop               string
		shell                     [3]string // for allow, ask and deny
	}{
		{"Claude Code", "claude", `"session_id":"1"`, `"tool_name":"Bash","tool_input":{"command":"%s"}`, nestedStart, block, permit(nestedShell)},
		{"Codex", "codex", `"session_id":"1"`, `"tool_name":"Bash","tool_input":{"command":["bash","-lc","%s"]}`, nestedStart, block,
			[3]string{"", fmt.Sprintf(nestedShell, "deny"), fmt.Sprintf(nestedShell, "deny")}},
		{"Devin", "windsurf", `"session_id":"1"`, `"tool_name":"exec","tool_input":{"command":"%s"}`, nestedStart, block, [3]string{"", block, block}},
		{"Gemini", "gemini", `"session_id":"1","timestamp":"t"`, `"tool_name":"run_shell_command","tool_input":{"command":"%s"}`,
			nestedStart, geminiDeny, [3]string{"", geminiDeny, geminiDeny}},
		{"Cursor", "cursor", `"conversation_id":"1","cursor_version":"3.13.10"`, `"command":"%s"`, `{"additional_context":T}`, `{"followup_message":T}`,
			[3]string{"", fmt.Sprintf(cursorShell, "ask"), fmt.Sprintf(cursorShell, "deny")}},
		{"Cursor with no editor", "cursor", `"conversation_id":"1","cursor_version":"2026.07.23-e383d2b"`, `"command":"%s"`,
			`{"additional_context":T}`, `{"followup_message":T}`, [3]string{"", fmt.Sprintf(cursorShell, "deny"), fmt.Sprintf(cursorShell, "deny")}},
		{"Cursor, by Claude's file", "claude", `"conversation_id":"1"`, `"tool_name":"Shell","tool_input":{"command":"%s"}`,
			`{"additional_context":T}`, `{"followup_message":T}`, [3]string{"", fmt.Sprintf(cursorShell, "deny"), fmt.Sprintf(cursorShell, "deny")}},
		{"Copilot CLI", "copilot", `"sessionId":"1","timestamp":1`, `"toolName":"bash","toolArgs":"{\"command\":\"%s\"}"`,
			`{"additionalContext":T}`, block, permit(`{"permissionDecision":"%s","permissionDecisionReason":T}`)},
		{"VS Code", "copilot", `"session_id":"1","hook_event_name":"E"`, `"tool_name":"run_in_terminal","tool_input":{"command":"%s"}`,
			`{"additionalContext":T,"hookSpecificOutput":{"hookEventName":"E","additionalContext":T}}`,
			`{"decision":"block","reason":T,"hookSpecificOutput":{"hookEventName":"E","decision":"block","reason":T}}`,
			permit(`{"permissionDecision":"%s","permissionDecisionReason":T,"hookSpecificOutput":{"hookEventName":"E","permissionDecision":"%[1]s","permissionDecisionReason":T}}`)},
	} {
		t.Run(c.name, func(t *testing.T) {
			user := newUser(t)
			expect := func(event, input, want string) {
				t.Helper()
				if got := shape(runHook(t, user, event, c.host, "{"+input+"}")); got != want {
					t.Errorf("%s {%s}:\ngot  %s\nwant %s", event, input, got, want)
				}
			}
			expect("start", c.session, c.start)
			expect("stop", c.session, "") // the open step is not this conversation's
			user.OK("devinify", "plan", "add", "A new step")
			expect("stop", c.session, c.stop)
			expect("stop", c.session, "")
			for i, command := range []string{"git status", "git push", "make deploy"} {
				expect("shell", c.session+","+fmt.Sprintf(c.tool, command), c.shell[i])
			}
			expect("shell", c.session+","+fmt.Sprintf(c.tool, "make deploy"), c.shell[2])
			expect("shell", c.session+`,"tool_name":"str_replace_editor","tool_input":{"command":"create"}`, "")
		})
	}
}

func TestTheGuardStaysWithTheOpenProject(t *testing.T) {
	user := newUser(t)
	testkit.Write(t, user.Path("nested/.devinify/config.toml"), "")
	project := user.Dir
	user.Dir, user.Env = user.Home, append(user.Env, "CLAUDE_PROJECT_DIR="+project)
	for _, name := range []string{"claude", "cursor"} {
		decide := func(cwd, command string) string {
			input := map[string]any{"cwd": cwd, "command": command}
			if name == "cursor" {
				input["workspace_roots"] = []string{project}
			}
			text, _ := json.Marshal(input)
			return regexp.MustCompile(`allow|ask|deny`).FindString(runHook(t, user, "shell", name, string(text)))
		}
		if got := []string{decide(project, "touch x"), decide("/usr", "touch x"), decide(project+"/nested", "make deploy")}; (got[0] == "allow") != (name == "claude") || got[1] == "allow" || got[2] != "deny" {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestTheBriefLeavesOutWhatTheHostLoads(t *testing.T) {
	user := newUser(t)
	elsewhere := *user
	elsewhere.Dir = user.Home
	for name, want := range map[string]string{"codex": "Cursor's", "cursor": "", "gemini": "Cursor's|shared"} {
		input, _ := json.Marshal(map[string]string{"session_id": name, "cwd": user.Path("src")})
		brief := runHook(t, &elsewhere, "start", name, "\uFEFF"+string(input))
		if got := regexp.MustCompile(`Cursor's|shared`).FindAllString(brief, -1); len(got) != len(strings.FieldsFunc(want, func(r rune) bool { return r == '|' })) ||
			len(got) == 1 && got[0] != want || !strings.Contains(brief, "1. [ ] An old step") {
			t.Errorf("%s: %s", name, brief)
		}
	}
}

func TestTheBriefFitsTheHostAndCoversWhatItCuts(t *testing.T) {
	user := newUser(t)
	rules := "# Lessons\n## Learned\n"
	for i := range 1000 {
		rules += fmt.Sprintf("- Lesson %d is about 中文 and rather long, as lessons go\n", i)
	}
	testkit.Write(t, user.Path("AGENTS.md"), rules+"## User Specified Lessons\n- The user's word\n")
	codex, _ := host.Named("codex")
	var answer struct {
		HookSpecificOutput struct{ AdditionalContext string }
	}
	testkit.Must(t, json.Unmarshal([]byte(runHook(t, user, "start", "codex", "{}")), &answer))
	brief := answer.HookSpecificOutput.AdditionalContext
	for _, part := range []string{"An old step", "The user's word", "Lesson 999 ", "Your rules files hold 5", "devinify lesson search"} {
		if !strings.Contains(brief, part) || len(brief) > codex.Hooks.MaxContext {
			t.Fatalf("want %q in %d bytes:\n%s", part, len(brief), brief)
		}
	}
}

func TestAnEventRegisteredTwiceActsOnce(t *testing.T) {
	user := newUser(t)
	both := func(event, input string) int {
		var answers [2]string
		var group sync.WaitGroup
		for i, name := range []string{"cursor", "claude"} {
			group.Go(func() { answers[i] = runHook(t, user, event, name, `{"conversation_id":"1"`+input+"}") })
		}
		group.Wait()
		return strings.Count(answers[0]+answers[1], "{")
	}
	testkit.Write(t, user.Path(".cursor/hooks.json"), `{"hooks":{"beforeShellExecution":[{"command":"devinify hook shell --host cursor"}]}}`)
	start := both("start", "")
	user.OK("devinify", "plan", "add", "A new step")
	if aborted, stop, shell := both("stop", `,"status":"aborted"`), both("stop", ""), both("shell", `,"command":"git push"`); start != 1 || aborted != 0 || stop != 1 || shell != 1 {
		t.Errorf("answers: %d at the start, %d on an abort, %d at the stop, %d for a command", start, aborted, stop, shell)
	}
}

func TestTheBriefComesAgainAfterCompaction(t *testing.T) {
	user := newUser(t)
	expect := func(event, name, input string, brief bool) {
		t.Helper()
		if answer := runHook(t, user, event, name, `{"session_id":"`+name+`"`+input+"}"); strings.Contains(answer, "An old step") != brief {
			t.Errorf("%s for %s {%s}: %q", event, name, input, answer)
		}
	}
	expect("start", "claude", `,"source":"startup"`, true)
	user.OK("devinify", "plan", "add", "A new step")
	expect("start", "claude", `,"source":"compact"`, true)
	expect("stop", "claude", `,"stop_hook_active":true`, false)
	expect("stop", "claude", "", true)

	// The host read its rules when the conversation began, so it lacks what was learned since.
	expect("start", "codex", "", true)
	testkit.Write(t, user.Path("AGENTS.md"), "# Lessons\n- In the shared file\n- Learned meanwhile\n")
	if brief := runHook(t, user, "start", "codex", `{"session_id":"codex","source":"compact"}`); !strings.Contains(brief, "meanwhile") || strings.Contains(brief, "shared") {
		t.Error(brief)
	}

	expect("prompt", "windsurf", "", false)
	expect("compact", "windsurf", "", false)
	expect("prompt", "windsurf", "", true)
	expect("prompt", "windsurf", "", false)

	// Gemini CLI sends "auto" before every request.
	const auto = `,"trigger":"auto","transcript_path":"chat.json"`
	expect("start", "gemini", auto, true)
	for _, size := range []int{1000, 1 << 20, 1<<20 + 1000} {
		testkit.Write(t, user.Path("chat.json"), strings.Repeat("x", size))
		expect("compact", "gemini", auto, false)
		expect("prompt", "gemini", auto, size == 1<<20)
	}
	expect("compact", "gemini", `,"trigger":"manual"`, false)
	expect("prompt", "gemini", "", true)
}

func TestNothingBlocksAHostByAccident(t *testing.T) {
	user := newUser(t)
	for _, args := range [][]string{{}, {"later"}, {"shell", "--new-flag"}, {"shell", "--host"}, {"shell", "--host", "emacs"}} {
		if result := user.Run("devinify", append([]string{"hook"}, args...)...); result.Code != 0 || result.Stdout != "" {
			t.Errorf("%q: %+v", args, result)
		}
	}
	for _, input := range []string{"", "not JSON", "[1]", "null", `{"tool_input":7,"cwd":{}}`, `{"command":`, strings.Repeat("[", 100_000)} {
		if shell, start := runHook(t, user, "shell", "cursor", input), runHook(t, user, "start", "cursor", input); shell != "" || !strings.Contains(start, "An old step") {
			t.Errorf("%.20q: shell %q, start %q", input, shell, start)
		}
	}

	// The host leaves stdin open.
	reader, writer, err := os.Pipe()
	testkit.Must(t, err)
	defer writer.Close()
	defer reader.Close()
	cmd := user.Command("devinify", "hook", "start")
	cmd.Stdin = reader
	if output, err := cmd.Output(); err != nil || !strings.Contains(string(output), "An old step") {
		t.Errorf("%s, %v", output, err)
	}

	// History cannot be written.
	testkit.Must(t, os.RemoveAll(user.Path(".devinify/history")))
	testkit.Write(t, user.Path(".devinify/history"), "")
	if start, stop := runHook(t, user, "start", "claude", "{}"), runHook(t, user, "stop", "claude", "{}"); !strings.Contains(start, "An old step") || stop != "" {
		t.Errorf("start %q, stop %q", start, stop)
	}

	// Rules that cannot be read may hold a deny, so the user decides.
	testkit.Write(t, user.Path(".devinify/config.toml"), "[guard")
	if start, shell := runHook(t, user, "start", "cursor", "{}"), runHook(t, user, "shell", "claude", `{"command":"ls"}`); !strings.Contains(start, "config.toml") || !strings.Contains(shell, `"ask"`) {
		t.Errorf("start %q, shell %q", start, shell)
	}

	// A folder that was never set up stays as it is.
	user.Dir = user.Home
	for _, event := range []string{"start", "compact", "prompt", "stop"} {
		answer := runHook(t, user, event, "claude", `{"session_id":"1"}`)
		if entries, _ := os.ReadDir(user.Home); answer != "" || len(entries) > 0 {
			t.Errorf("%s: %q, %v", event, answer, entries)
		}
	}
}
