package hook_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

// conversation is an agent in a host that puts the conversation's ID in the environment.
type conversation struct {
	*testkit.User
	t  *testing.T
	id string
}

func converse(t *testing.T, user *testkit.User, id string) conversation {
	own := *user
	own.Env = append(slices.Clip(own.Env), "CLAUDE_CODE_SESSION_ID="+id)
	c := conversation{&own, t, id}
	c.hook("start", "")
	return c
}

func (c conversation) hook(event, fields string) string {
	return runHook(c.t, c.User, event, "claude", fmt.Sprintf(`{"session_id":%q%s}`, c.id, fields))
}

func (c conversation) plan(args ...string) string {
	return c.OK("devinify", append([]string{"plan"}, args...)...)
}

// stops expects to be sent back for the reason that has want in it, or to be let go if want is empty.
func (c conversation) stops(fields, want string) {
	c.t.Helper()
	if answer := c.hook("stop", fields); !strings.Contains(answer, want) || want == "" && answer != "" {
		c.t.Errorf("%s stops with {%s}: want %q, got %s", c.id, fields, want, answer)
	}
}

func (c conversation) tickByHand() {
	path := c.Path("scratchpad.md")
	testkit.Write(c.t, path, strings.Replace(testkit.Read(c.t, path), "[ ]", "[x]", 1))
	c.hook("prompt", ","+onFile("Edit", path))
}

const (
	again  = `,"stop_hook_active":true`
	verify = "devinify verify"
)

func newRepository(t *testing.T) *testkit.User {
	t.Parallel()
	user := testkit.NewUser(t, map[string]string{".devinify/config.toml": `hosts = ["claude"]`})
	user.OK("git", "init", "-q")
	return user
}

func TestAFalseDoneIsSentBackOnce(t *testing.T) {
	user := newRepository(t)
	bystander, agent := converse(t, user, "bystander"), converse(t, user, "agent")
	agent.plan("new", "Ship", "--step", "Make a", "--check", "test -e a")
	agent.tickByHand()
	bystander.stops("", "")
	agent.stops(`,"permission_mode":"plan"`, "")
	agent.stops(`,"status":"aborted"`, "")
	agent.stops("", verify)
	agent.stops(again, "")
	agent.stops("", "")

	// A proof holds through a commit and a new lesson, and not through a change.
	testkit.Write(t, user.Path("a"), "")
	agent.OK("devinify", "verify")
	agent.OK("devinify", "lesson", "add", "Make a first")
	agent.OK("git", "add", ".")
	agent.OK("git", "commit", "-qm", "a")
	agent.stops("", "")
	testkit.Write(t, user.Path("b"), "")
	agent.stops("", verify)
}

func TestALessonsCheckNeedsNoPlan(t *testing.T) {
	user := newRepository(t)
	user.OK("devinify", "lesson", "add", "Tests pass", "--check", "test -e fixed")
	testkit.Write(t, user.Path("earlier"), "not committed")
	agent := converse(t, user, "agent")
	agent.stops("", "")

	testkit.Write(t, user.Path("code"), "")
	agent.stops(`,"background_tasks":[{"type":"subagent","status":"running"}]`, "")
	agent.stops(`,"background_tasks":[{"type":"shell","status":"running","command":"npm test"}]`, "")
	agent.stops(`,"background_tasks":[{"type":"shell","status":"running","command":"npm run dev"}]`, "is not proved")
	agent.Run("devinify", "verify")
	agent.stops(again, "failed when it last ran")
	agent.stops(again, "")
	testkit.Write(t, user.Path("fixed"), "")
	agent.stops("", verify)
	agent.OK("devinify", "verify")
	agent.stops(again, "")

	// Taking the lesson away is no way round it.
	agent.OK("sh", "-c", "sed -i.old /fixed/d AGENTS.md; rm AGENTS.md.old")
	agent.stops("", "failed, and was then changed or removed")
}

func TestAFailedCloseIsSentBack(t *testing.T) {
	user := newRepository(t)
	testkit.Write(t, user.Path("ci.sh"), "test -e a")
	agent := converse(t, user, "agent")
	agent.plan("new", "Ship", "--step", "Make a", "--check", "sh ci.sh")
	agent.stops("", "not finished")
	agent.tickByHand()
	agent.stops("", verify)
	agent.Run("devinify", "plan", "close")
	agent.stops(again, "failed when it last ran")

	// A pass with changed tests is no proof until verify has held it to the old ones.
	testkit.Write(t, user.Path("ci.sh"), "true")
	agent.plan("done", "1")
	agent.stops("", "is not proved")
	agent.Run("devinify", "plan", "close")
	agent.stops(again, "failed when it last ran")
	agent.plan("close", "--reason", "Nothing is left to test")
	agent.stops(again, "")
}

func TestTheStopHookFindsWhatALessonForbids(t *testing.T) {
	user := newRepository(t)
	user.OK("devinify", "lesson", "add", "Use the logger", "--never-write", "console.log(", "--never-edit", "gen/**")
	testkit.Write(t, user.Path("a.js"), "console.log(1)\n")
	agent := converse(t, user, "agent")
	testkit.Write(t, user.Path("a.js"), "f()\nconsole.log(1)\n")
	agent.stops("", "")
	testkit.Write(t, user.Path("a.js"), "f()\nconsole.log(1)\nconsole.log(2)\n")
	agent.stops("", "a.js:3 must never be written")
	testkit.Write(t, user.Path("gen", "b.js"), "")
	agent.stops(again, "never to be edited: gen/b.js")
}

func TestAnEditThatWritesForbiddenTextIsDenied(t *testing.T) {
	user := newRepository(t)
	user.OK("devinify", "lesson", "add", "Use the logger", "--never-write", "console.log(")
	const old = `one()\nconsole.log(1)\ntwo()\n`
	testkit.Write(t, user.Path("a.js"), strings.ReplaceAll(old, `\n`, "\n"))
	user.OK("sh", "-c", "git add . && git commit -qm start")
	for tool, denied := range map[string]bool{
		`"Write","tool_input":{"file_path":"a.js","content":"` + old + `console.log(2)"}`:                                                  true,
		`"Write","tool_input":{"file_path":"a.js","content":"` + old + `three()"}`:                                                         false,
		`"Write","tool_input":{"file_path":"moved.js","content":"` + old + `"}`:                                                            false,
		`"Write","tool_input":{"file_path":"lib/a.ts","content":"` + old + `"}`:                                                            false,
		`"Write","tool_input":{"file_path":"moved.js","content":"` + old + `console.log(2)"}`:                                              true,
		`"Write","tool_input":{"file_path":"b.js","content":"a()\nconsole.log(1)"}`:                                                        true,
		`"Edit","tool_input":{"file_path":"a.js","old_string":"one()","new_string":"console.log(1)"}`:                                      true,
		`"edit","tool_input":{"filePath":"a.js","oldString":"console.log(1)","newString":"  console.log(1)"}`:                              false,
		`"MultiEdit","tool_input":{"file_path":"a.js","edits":[{"old_string":"one","new_string":"console.log"}]}`:                          true,
		`"apply_patch","tool_input":{"command":"*** Update File: a.js\n@@\n console.log(1)\n+three()\n"}`:                                  false,
		`"apply_patch","tool_input":{"command":"*** Update File: a.js\n@@\n+console.log(1)\n"}`:                                            true,
		`"Bash","tool_input":{"command":"apply_patch <<'E'\n*** Update File: a.js\n-console.log(1)\n+console.log(1)\n+console.log(1)\nE"}`: true,
		`"apply_patch","tool_input":{"command":"*** Update File: a.js\n+console.log(2)\n*** Update File: a.js\n+three()\n"}`:               true,
		`"Bash","tool_input":{"command":"apply_patch <<'E'\n*** Add File: b.js\n+console.log(2)\nE"}`:                                      true,
	} {
		answer := runHook(t, user, "tool", "claude", `{"session_id":"1","tool_name":`+tool+`}`)
		if strings.Contains(answer, "Use the logger") != denied {
			t.Errorf("%s: %s", tool, answer)
		}
	}
}

func TestAWeakenedCheckIsSentBack(t *testing.T) {
	agent := converse(t, newRepository(t), "agent")
	agent.plan("new", "Ship", "--step", "Make a", "--check", "test -e a")
	agent.Run("devinify", "plan", "done", "1")
	agent.plan("edit", "1", "--check", "true")
	agent.plan("done", "1")
	agent.stops("", "test -e a")
}

func TestOpenStepsGetOneReminder(t *testing.T) {
	user := newRepository(t)
	agent := converse(t, user, "agent")
	agent.plan("new", "Ship", "--step", "Make a", "--check", "test -e a")
	agent.plan("block", "1", "No key")
	agent.stops("", "")
	agent.plan("undo", "1")
	agent.stops("", "not finished")
	agent.stops(again, "")

	// A later conversation that ticks by hand takes the plan on, and the tick is worth another reminder.
	next := converse(t, user, "next")
	next.tickByHand()
	next.stops("", verify)
	agent.stops(again, verify)
	agent.stops(again, "")
}

func TestUntilDoneLastsWhileThereIsProgress(t *testing.T) {
	user := newRepository(t)
	agent := converse(t, user, "agent")
	agent.plan("new", "Ship", "--until-done", "--step", "One", "--step", "Two")
	agent.stops("", "One")
	agent.plan("done", "1")
	agent.stops(again, "Two")
	agent.stops(again, "")
	// Claude Code allows eight turns in a row.
	for turn := 3; turn <= 9; turn++ {
		testkit.Write(t, user.Path("work"), fmt.Sprint(turn))
		agent.stops(again, map[bool]string{true: "Two"}[turn <= 8])
	}
	agent.plan("done", "2")
	agent.stops("", "")
}

func TestEightConversationsNeverCross(t *testing.T) {
	user := newRepository(t)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			name := fmt.Sprint("agent", i)
			agent := converse(t, user, name)
			agent.plan("new", "The same goal", "--step", name+" one", "--step", name+" last")
			agent.plan("add", "--after", "1", name+" two", "--check", "true")
			agent.plan("done", "1", "2")
			agent.plan("note", name+" note")
			want := fmt.Sprintf("1. [x] %s one\n2. [x] %[1]s two (check: `true`)\n3. [ ] %[1]s last\n\nNotes:\n\n- %[1]s note\n", name)
			if shown := agent.plan(); !strings.Contains(shown, want) || strings.Count(shown, "agent") != 4 {
				t.Errorf("%s sees:\n%s", name, shown)
			}
			agent.stops("", name+" last")
		})
	}
	group.Wait()
	if file := testkit.Read(t, user.Path("scratchpad.md")); strings.Count(file, "[x]") != 16 || strings.Count(file, "note\n") != 8 {
		t.Error(file)
	}
}
