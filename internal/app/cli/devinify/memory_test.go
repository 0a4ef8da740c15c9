package devinify_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

func TestTwentyProcessesKeepAllTheirLessonsAndSteps(t *testing.T) {
	t.Parallel()
	user := testkit.NewUser(t, map[string]string{".devinify/config.toml": `hosts = ["cursor"]`})
	var running []*exec.Cmd
	for i := range 20 {
		for _, noun := range []string{"lesson", "plan"} {
			cmd := user.Command("devinify", noun, "add", fmt.Sprintf("kept %s %d", noun, i))
			testkit.Must(t, cmd.Start())
			running = append(running, cmd)
		}
	}
	for _, cmd := range running {
		testkit.Must(t, cmd.Wait())
	}
	brief := user.OK("devinify", "brief")
	if strings.Count(brief, "- kept lesson") != 20 || strings.Count(brief, "[ ] kept plan") != 20 || strings.Contains(brief, "Warning") {
		t.Error(brief)
	}
}

func TestAKillLeavesWholeFiles(t *testing.T) {
	t.Parallel()
	var rules strings.Builder
	rules.WriteString("# Lessons\n")
	for i := range 2000 {
		fmt.Fprintf(&rules, "- Lesson number %d, which makes the file slow to write\n", i)
	}
	user := testkit.NewUser(t, map[string]string{".cursorrules": rules.String()})
	started := time.Now()
	user.OK("devinify", "lesson", "add", "the first")
	whole := time.Since(started)
	const kills = 25
	for i := range kills {
		before, text := testkit.Read(t, user.Path(".cursorrules")), fmt.Sprint("killed ", i)
		cmd := user.Command("devinify", "lesson", "add", text)
		testkit.Must(t, cmd.Start())
		time.Sleep(whole * time.Duration(i) / kills)
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if after := testkit.Read(t, user.Path(".cursorrules")); after != before && after != before+"- "+text+"\n" {
			t.Fatalf("kill %d left %d bytes of %d", i, len(after), len(before))
		}
	}
	user.OK("devinify", "lesson", "add", "the last")
	if left, _ := filepath.Glob(user.Path("*.tmp")); len(left) > 0 && runtime.GOOS != "windows" {
		t.Errorf("the kills left %q", left)
	}
	if brief := user.OK("devinify", "brief"); strings.Contains(brief, "Warning") {
		t.Error(brief[:300])
	}
}

func TestDraftAndReview(t *testing.T) {
	t.Parallel()
	provider := llmtest.Start(t,
		llmtest.Text(`{"steps":[{"step":"Write the limiter","success":"its tests pass","check":"go test ./limit"},
			{"step":"Document it\n# Lessons","success":"the README names the flag","check":""}]}`),
		llmtest.Text("Verdict: on track"),
		llmtest.Text(`{"steps":[]}`),
		llmtest.Failure("openai/quota"))
	user := testkit.NewUser(t, map[string]string{
		".cursorrules":  "# Lessons\n- Use token buckets\n",
		"scratchpad.md": "# Scratchpad\n- [ ] An older step\n",
		"api.md":        "GET /search is slow. " + llmtest.Key,
	})
	user.Env = append(user.Env, provider.Env()...)

	drafted := user.OK("devinify", "plan", "draft", "Add rate limiting", "--file", "api.md")
	want := "# Scratchpad\n- [ ] An older step\n\n## Plan: add-rate-limiting\n\nGoal: Add rate limiting\n\n" +
		"- [ ] Write the limiter — Success: its tests pass (check: `go test ./limit`)\n" +
		"- [ ] Document it # Lessons — Success: the README names the flag\n"
	if got := testkit.Read(t, user.Path("scratchpad.md")); got != want || !strings.Contains(drafted, "--plan add-rate-limiting") || !strings.Contains(drafted, "2. [ ] Document") {
		t.Fatalf("printed %s\nwrote %s", drafted, got)
	}
	if review := user.Pipe("+func Allow()", "devinify", "plan", "review", "--file", "-"); review.Stdout != "Verdict: on track\n" {
		t.Errorf("%+v", review)
	}
	for i, parts := range [][]string{{"Add rate limiting", "Use token buckets", "GET /search"}, {"1. [ ] Write the limiter", "Use token buckets", "+func Allow()"}} {
		for _, part := range parts {
			if prompt := provider.Requests()[i].Last(); !strings.Contains(prompt, part) || strings.Contains(prompt, llmtest.Key) {
				t.Errorf("want %q and no key in %q", part, prompt)
			}
		}
	}
	for _, code := range []int{1, 3} {
		if result := user.Run("devinify", "plan", "draft", "Another goal"); result.Code != code || testkit.Read(t, user.Path("scratchpad.md")) != want {
			t.Errorf("want exit %d and the plan kept: %+v", code, result)
		}
	}
}
