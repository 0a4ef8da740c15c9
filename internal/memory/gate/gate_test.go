package gate

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
	"github.com/devinify/devinify/internal/safety/guard"
)

// The commands in these tests are strings for the parser. Nothing runs them.

func sampleProject(t *testing.T, userConfig string, files map[string]string) *config.Project {
	t.Helper()
	t.Setenv("HOME", testkit.Tree(t, nil))
	t.Setenv("XDG_CONFIG_HOME", "")
	path, err := config.UserPath("config.toml")
	testkit.Must(t, err)
	testkit.Write(t, path, userConfig)
	return config.At(testkit.Tree(t, files))
}

func check(t *testing.T, project *config.Project, request guard.Request) Result {
	t.Helper()
	result, err := Check(t.Context(), project, request, Options{Lessons: true, Guard: true})
	testkit.Must(t, err)
	return result
}

func TestLessonsComeFirst(t *testing.T) {
	project := sampleProject(t, "", map[string]string{
		".devinify/lessons.md":     "# Lessons\n- Use uv (never: `pytest`, `!uv run pytest`)\n",
		"web/.devinify/lessons.md": "# Lessons\n- Use pnpm (never: `npm install`)\n",
		"notes.md":                 "text",
	})
	for line, forbidden := range map[string]bool{
		"rm notes.md; pytest":           true,
		"uv run pytest && pytest":       true,
		"cd web && npm install":         true,
		"npm --prefix web install":      true,
		"timeout 9 uv run pytest -x":    false,
		"(cd web && ls) && npm install": false,
	} {
		got := check(t, project, guard.Request{Line: line, Saves: true})
		if (got.Match.Denial() != "") != forbidden || (got.Verdict.Decision == 0) != forbidden || got.Saved != nil {
			t.Errorf("%s: %+v, %s", line, got.Verdict, got.Match)
		}
	}
}

func TestLessonsActWhenTheRulesAreBroken(t *testing.T) {
	project := sampleProject(t, "not TOML", map[string]string{".devinify/lessons.md": "# Lessons\n- No (never: `make`)\n"})
	if got := check(t, project, guard.Request{Line: "make"}); got.Match.Denial() == "" {
		t.Errorf("%+v", got)
	}
	if got := check(t, project, guard.Request{Line: "ls"}); got.RulesErr == nil || got.Verdict.Decision != guard.Ask {
		t.Errorf("%+v", got)
	}
}

func TestAFileToolsWritesAreJudged(t *testing.T) {
	project := sampleProject(t, "", map[string]string{"src/a.go": "text"})
	for path, want := range map[string]guard.Decision{
		"a.go": guard.Allow, "new/b.go": guard.Allow, "../../other": guard.Ask, "../.git/config": guard.Ask, "../.env": guard.Ask,
	} {
		got := check(t, project, guard.Request{Dir: "src", Writes: []string{filepath.FromSlash(path)}, Saves: true})
		if got.Verdict.Decision != want || got.Saved != nil {
			t.Errorf("%s: %+v", path, got)
		}
	}
}

func TestTheModelJudgesOnlyWhatNothingCovers(t *testing.T) {
	llmtest.Isolate(t)
	provider := llmtest.Start(t,
		llmtest.JSON(opinion{"allow", "a linter"}), llmtest.JSON(opinion{"deny", "a wiper"}),
		llmtest.JSON(opinion{"sure", ""}), llmtest.Failure("openai/quota"))
	provider.Setenv(t)
	project := sampleProject(t, "[guard]\njudge = true\ndeny = ['banned']", map[string]string{"app.db": "data"})
	expect := func(want guard.Decision, lines ...string) {
		t.Helper()
		for _, line := range lines {
			if got := check(t, project, guard.Request{Line: line}).Verdict; got.Decision != want {
				t.Errorf("%s: %+v", line, got)
			}
		}
	}
	expect(guard.Allow, "ls")
	expect(guard.Ask, "newtool; rm app.db", "newtool .env", "newtool $X", "newtool > ~/x")
	expect(guard.Deny, "banned", "newtool; rm -rf ~")
	if n := len(provider.Requests()); n != 0 {
		t.Fatalf("the model was asked %d times about what the rules decide", n)
	}
	expect(guard.Allow, "newtool --key "+llmtest.Key)
	expect(guard.Deny, "wiper")
	expect(guard.Ask, "newtool", "newtool")
	if sent := provider.Requests()[0].Last(); strings.Contains(sent, llmtest.Key) || !strings.Contains(sent, "newtool") {
		t.Errorf("sent %s", sent)
	}
}
