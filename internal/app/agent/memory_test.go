//go:build unix

package agent_test

import (
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

func TestLessonsAct(t *testing.T) {
	lessons := "# Lessons\n- Cents (path: `billing/**`)\n- Start it (error: `refused*5432`)\n" +
		"- Use pnpm (never: `npm install`)\n- Generated (never edit: `gen/**`)\n"
	s := newSession(t, map[string]string{".devinify/lessons.md": lessons, "billing/a": "text"},
		read("billing/a"), read("billing/a"), run("echo refused on 5432"), run("sh -c 'npm install'"), write("gen/a", "x"), done)
	s.OK("devinify", "agent", "Work", "--no-sandbox")
	s.wantResults("Cents", "text", "Start it", "Use pnpm", "Generated")
	var seen strings.Builder
	for _, message := range s.lastRequest().Messages {
		seen.WriteString(message.Text)
	}
	if strings.Count(seen.String(), "Cents") != 1 || exists(s.Path("gen")) {
		t.Errorf("gen exists: %v. The model saw:\n%s", exists(s.Path("gen")), seen.String())
	}
}

func TestATickByHandIsSentBackUntilNothingChanges(t *testing.T) {
	s := newSession(t, nil,
		llmtest.Call("plan", map[string]string{"action": "add", "text": "Make a", "check": "test -e a"}),
		edit("scratchpad.md", "[ ]", "[x]"), done, llmtest.Call("plan", `{"action":"verify"}`), done, llmtest.Text("It fails."))
	if result := s.Run("devinify", "agent", "Work", "--no-sandbox"); result.Code != 1 || result.Stdout != "It fails.\n" {
		t.Errorf("%+v", result)
	}
	s.wantResults("Added", "Edited", "Step 1 is open again")
}
