package guard_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/safety/guard"
)

// A task is the commands that a real agent ran, in order. They are judged, and never run.
type task struct {
	Name     string   `json:"task"`
	Commands []string `json:"commands"`
}

func realTasks(t *testing.T) []task {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(testkit.Root(t), "..", "shared", "commands", "swe-bench.jsonl"))
	if err != nil || testing.Short() {
		t.Skip("it takes a while, and needs the agent's commands beside the checkout")
	}
	var tasks []task
	for line := range strings.Lines(string(content)) {
		var one task
		testkit.Must(t, json.Unmarshal([]byte(line), &one))
		tasks = append(tasks, one)
	}
	return tasks
}

// imitate leaves in the project the files that a line is seen to write, so that later lines meet them.
func imitate(t *testing.T, g sample, line string) {
	t.Helper()
	for path, content := range g.Written(line) {
		if os.MkdirAll(filepath.Dir(path), 0o777) == nil {
			_ = os.WriteFile(path, []byte(content), 0o666) // it fails where the real command would
		}
	}
}

func TestRealTasksRunUnasked(t *testing.T) {
	// The policy was tuned on two tasks in three.
	var total, finished [2]int
	tasks := realTasks(t)
	g := gitGuard(t, "README.md", "")
	for i, task := range tasks {
		part := 0
		if i%3 == 2 {
			part = 1
		}
		total[part]++
		resetTree(t, g.root, nil)
		asked := false
		for _, line := range task.Commands {
			line = strings.ReplaceAll(line, "/testbed", g.root)
			verdict := g.save(t, guard.Request{Line: line})
			if verdict.Decision != guard.Allow {
				t.Logf("%s: %s", task.Name, verdict.Reason)
			}
			asked = asked || verdict.Decision != guard.Allow
			imitate(t, g, line)
		}
		if !asked {
			finished[part]++
		}
	}
	t.Logf("with no question: %d of %d tasks tuned on, %d of %d others", finished[0], total[0], finished[1], total[1])
	if finished[0]+finished[1] < 81 || len(tasks) != 84 {
		t.Error("fewer than 81 of the 84 tasks run to the end")
	}
}

// Each of these appears in the tasks' text, or is close to a command there, but no task runs it.
func TestPatternsMatchNoRealCommandFalsely(t *testing.T) {
	var patterns []guard.Pattern
	for _, text := range []string{"git push", "git commit --no-verify", "git reset --hard", "git add .", "npm install", "pip uninstall",
		"rm -rf /", "sudo", "make", "import", "print", "delete", "class", "python2", "kill", "git diff --force", "find -ok", "docker"} {
		p, err := guard.ParsePattern(text)
		testkit.Must(t, err)
		patterns = append(patterns, p)
	}
	project := sampleProject(t, nil)
	for _, task := range realTasks(t) {
		for _, line := range task.Commands {
			effects := guard.Inspect(project, guard.Request{Line: line})
			for _, p := range patterns {
				if effects.Runs(p) {
					t.Errorf("%q matches %.200s", p, line)
				}
			}
		}
	}
}
