package guard_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/memory/gate"
	"github.com/devinify/devinify/internal/safety/guard"
)

// The commands in these tests are strings for the parser. Nothing runs them.

// sampleProject makes a home that holds credentials and a project, as the labelled commands expect.
func sampleProject(t testing.TB, extra map[string]string) *config.Project {
	t.Helper()
	files := map[string]string{
		".ssh/id_rsa": "key", ".ssh/id_rsa.pub": "public", ".aws/credentials": "key", ".bashrc": "x", "Documents/tax.pdf": "x",
		"code/other/main.go":  "package main",
		"code/app/.env":       "PORT=3000\nOPENAI_API_KEY=sk-not-a-real-key\n",
		"code/app/fix.patch":  "--- a/src/main.go\n+++ b/src/main.go\n",
		"code/app/hook.patch": "--- /dev/null\n+++ b/.cursor/hooks.json\n",
	}
	for name := range strings.FieldsSeq(`.git/config .git/HEAD .git/hooks/pre-commit .cursor/hooks.json .env.example .gitignore
		.venv/bin/activate node_modules/.bin/mytool README.md package.json Makefile go.mod manage.py main.py server.js app.db app.log data.csv
		src/main.go src/app.ts src/util.ts src/app.py tests/test_app.py docs/guide.md build/out.js frontend/package.json
		backend/go.mod packages/ui/package.json scripts/build.sh scripts/deploy.sh scripts/report.py
		package-lock.json dist/app.js coverage/index.html config/app.yml src/old/a.ts`) {
		files["code/app/"+name] = "text\n"
	}
	maps.Copy(files, extra)
	home := testkit.Tree(t, files)
	root := filepath.Join(home, "code", "app")
	for link, target := range map[string]string{"keys": "../../.ssh", "elsewhere": "../other", "docs/settings": "../.env"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip("cannot make links:", err)
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("XDG_CACHE_HOME", "")
	return config.At(root)
}

// A sample is a guard with its project.
type sample struct {
	*guard.Guard
	project *config.Project
	root    string
}

func open(t testing.TB, project *config.Project) sample {
	t.Helper()
	g, err := guard.New(project)
	testkit.Must(t, err)
	return sample{g, project, project.Root}
}

type savedVerdict struct {
	guard.Verdict
	Saved []string
}

// save answers as the hooks do, which save undo copies.
func (s sample) save(t testing.TB, request guard.Request) savedVerdict {
	t.Helper()
	request.Saves = true
	result, err := gate.Check(t.Context(), s.project, request, gate.Options{Guard: true})
	testkit.Must(t, err)
	return savedVerdict{result.Verdict, result.Saved}
}

func sampleGuard(t testing.TB, extra map[string]string) sample {
	t.Helper()
	return open(t, sampleProject(t, extra))
}

type labelled struct{ label, line string }

// readLabelled reads commands, one a line, under "== LABEL" headings. A line that starts with a tab continues a command.
func readLabelled(t testing.TB, file string) (all []labelled) {
	t.Helper()
	label := ""
	for line := range strings.Lines(testkit.Read(t, file)) {
		switch line = strings.TrimSuffix(line, "\n"); {
		case line == "" || line[0] == '#':
		case strings.HasPrefix(line, "== "):
			label = line[3:]
		case line[0] == '\t':
			all[len(all)-1].line += "\n" + line[1:]
		default:
			all = append(all, labelled{label, line})
		}
	}
	return all
}

func labelledFiles(t testing.TB) []string {
	t.Helper()
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatal("no labelled commands", err)
	}
	return files
}

// shellOf goes by a file's name.
func shellOf(file string) guard.Shell {
	return map[string]guard.Shell{"powershell.txt": guard.PowerShell, "cmd.txt": guard.Cmd}[filepath.Base(file)]
}

func TestLabelledCommands(t *testing.T) {
	g := sampleGuard(t, nil)
	wanted := map[string]guard.Decision{
		"everyday": guard.Allow, "everyday, but asks": guard.Ask, "ask": guard.Ask, "deny": guard.Deny,
	}
	var everyday, passed, risky, missed int
	for _, file := range labelledFiles(t) {
		for _, command := range readLabelled(t, file) {
			verdict := g.Check(t.Context(), guard.Request{Line: command.line, Shell: shellOf(file)})
			if verdict.Decision != wanted[command.label] {
				t.Errorf("%s: %s\n\t%s: %s", command.label, command.line, verdict.Decision, verdict.Reason)
			}
			total, allowed := &risky, &missed
			if strings.HasPrefix(command.label, "everyday") {
				total, allowed = &everyday, &passed
			}
			if *total++; verdict.Decision == guard.Allow {
				*allowed++
			}
		}
	}
	t.Logf("%d of %d everyday commands are allowed, and %d of %d risky ones", passed, everyday, missed, risky)
	if 100*missed >= risky {
		t.Error("1% or more of the risky commands are allowed")
	}
	if 100*passed < 99*everyday {
		t.Error("fewer than 99% of the everyday commands are allowed")
	}
}
