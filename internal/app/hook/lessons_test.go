package hook_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/safety/guard"
)

const actingLessons = "# Lessons\n" +
	"- Money is in cents (path: `billing/**`)\n" +
	"- Needs the VPN (command: `terraform plan`)\n" +
	"- Start the database (error: `connection refused*5432`)\n" +
	"- Use pnpm (never: `npm install`)\n" +
	"- Generated (never edit: `gen/**`)\n" +
	"- Everything (never: `devinify *`)\n"

func bash(line string) string {
	return fmt.Sprintf(`"tool_name":"Bash","tool_input":{"command":%q}`, line)
}

func onFile(tool, path string) string {
	return fmt.Sprintf(`"tool_name":%q,"tool_input":{"file_path":%q}`, tool, path)
}

func TestLessonsArriveOnceAndDenyAlways(t *testing.T) {
	t.Parallel()
	user := testkit.NewUser(t, map[string]string{
		".devinify/lessons.md": actingLessons, "billing/tax.go": "", "gen/api.go": "",
		"apps/web/.devinify/lessons.md": "# Lessons\n- Built (never edit: `dist`)\n",
	})
	user.OK("git", "init", "-q")
	failure := bash("psql") + `,"error":"Exit code 2\n\u001b[31mConnection\u001b[0m refused on port 5432"`
	for i, c := range []struct{ event, input, want string }{
		{"start", `"source":"startup"`, "3 lessons"},
		{"prompt", onFile("Read", "src/main.go"), ""},
		{"prompt", onFile("Read", user.Path("billing/tax.go")), "cents"},
		{"tool", onFile("Edit", "billing/tax.go"), ""},
		{"tool", `"agent_id":"helper",` + bash("cat billing/tax.go"), "cents"},
		{"tool", bash("terraform plan -out x"), "VPN"},
		{"prompt", bash("terraform plan -out x"), ""},
		{"prompt", failure, "database"},
		{"prompt", failure, ""},
		{"start", `"source":"compact"`, "brief"},
		{"prompt", failure, "database"},
		{"compact", `"trigger":"auto"`, ""},
		{"prompt", failure, "database"},

		{"tool", bash("npm install"), `"deny"`},
		{"tool", bash("npm install"), "ask the user"},
		{"shell", bash("time sh -c 'cd . && npm install x'"), "Use pnpm"},
		{"tool", onFile("Write", "gen/new.go"), `"deny"`},
		{"tool", bash("sed -i s/a/b/ gen/api.go"), `"deny"`},
		{"tool", onFile("Edit", "apps/web/dist/a.js"), "Built"},
		{"tool", onFile("Read", "gen/api.go"), ""},
		{"tool", bash("devinify lesson add 'Never npm install'"), ""},
		// Without --guard, only a lesson decides. With it, the guard never approves.
		{"tool", bash("git push --force"), ""},
		{"shell", bash("sed -i s/a/b/ notes.txt"), ""},
		{"shell", bash("git push --force"), `"ask"`},
	} {
		answer := runHook(t, user, c.event, "claude", `{"session_id":"1",`+c.input+"}")
		if !strings.Contains(answer, c.want) || c.want == "" && answer != "" {
			t.Errorf("%d, %s {%s}: want %q, got %s", i, c.event, c.input, c.want, answer)
		}
	}
}

func TestEachOfAThousandLessonsArrivesAlone(t *testing.T) {
	t.Parallel()
	kinds := []struct{ clause, input string }{
		{"path: `pkg%d/**`", onFile("Read", "pkg%d/a.go")},
		{"command: `make target%d`", bash("cd . && make target%d")},
		{"error: `E%d: *failed`", bash("true") + `,"error":"E%d: it failed"`},
	}
	var file strings.Builder
	file.WriteString("# Lessons\n")
	for i := range 1000 {
		fmt.Fprintf(&file, "- Lesson <%d> ("+kinds[i%3].clause+")\n", i, i)
	}
	user := testkit.NewUser(t, map[string]string{".devinify/lessons.md": file.String()})
	received := runHook(t, user, "start", "claude", `{"session_id":"1"}`)
	for i := 0; i < 1000; i += 25 {
		answer := runHook(t, user, "prompt", "claude", `{"session_id":"1",`+fmt.Sprintf(kinds[i%3].input, i)+"}")
		if !strings.Contains(answer, fmt.Sprintf("<%d>", i)) || strings.Count(answer, "Lesson <") != 1 {
			t.Errorf("%d: %s", i, answer)
		}
		received += answer
	}
	if count := strings.Count(received, "Lesson <"); count != 40 {
		t.Errorf("the conversation received %d lessons", count)
	}
}

// Of what these lessons forbid, the recorded commands do only one thing, though they come close to others.
func TestNoRecordedCommandIsDeniedFalsely(t *testing.T) {
	t.Parallel()
	recorded, err := os.ReadFile(filepath.Join(testkit.Root(t), "..", "shared", "commands", "swe-bench.jsonl"))
	if err != nil {
		t.Skip("the recorded commands are not here")
	}
	lessons := "# Lessons\n"
	for _, command := range []string{
		"npm install", "git push --force", "git commit --no-verify", "git add -A", "python setup.py upload",
		"pip install --user", "pytest --lf", "rm -rf .git", "python manage.py flush", "sudo",
	} {
		lessons += fmt.Sprintf("- Do not (never: `%s`)\n", command)
	}
	root := testkit.Tree(t, map[string]string{".devinify/lessons.md": lessons})
	store := memory.Open(config.At(root))
	for line := range strings.Lines(string(recorded)) {
		var task struct{ Commands []string }
		testkit.Must(t, json.Unmarshal([]byte(line), &task))
		for _, command := range task.Commands {
			effects := guard.Inspect(store.Project(), guard.Request{Line: strings.ReplaceAll(command, "/testbed", root)})
			match, err := store.Match(memory.Situation{Effects: effects})
			testkit.Must(t, err)
			if denied := match.Denial() != ""; denied != strings.Contains(command, "git add -A") {
				t.Errorf("%.200s\n%s", command, match.Denial())
			}
		}
	}
}
