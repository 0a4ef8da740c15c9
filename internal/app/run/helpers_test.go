package run_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

// A project is a repository with one failing test, and a scripted agent.
type project struct {
	*testkit.User
	t   *testing.T
	top string
}

var sumFiles = map[string]string{
	"sum.sh":       "echo $(($1 - $2))\n",
	"tests/sum.sh": `[ "$(sh sum.sh 2 3)" = 5 ]` + "\n",
	".gitignore":   ".env\nnode_modules/\n.venv/\n",
}

const (
	planSum = `devinify plan new Sum --step 'Fix sum' --check 'sh tests/sum.sh'`
	fixSum  = `echo 'echo $(($1 + $2))' > sum.sh`
)

func newProject(t *testing.T, files map[string]string) project {
	t.Helper()
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the scripted agents need Linux")
	}
	testkit.Need(t, "bwrap")
	user := testkit.NewUser(t, nil)
	// The worktree goes beside the project, and so into the test's folder.
	user.Dir = user.Path("app")
	for _, set := range []map[string]string{sumFiles, files} {
		for name, content := range set {
			testkit.Write(t, user.Path(name), content)
		}
	}
	user.Env = append(user.Env, "PATH="+filepath.Join(user.Home, "bin")+":"+testkit.BinDir(t)+":"+os.Getenv("PATH"))
	user.OK("sh", "-c", "git init -qb main && git add . && git commit -qm start")
	return project{user, t, user.Dir}
}

// A script is a line of bash for each task. It has the prompt in $prompt, its
// step in $step, and in $turn the number of agents that have started.
type script struct{ plan, step, review string }

// install writes a program that plays the script.
func (p project) install(name, opening string, s script, closing string) {
	path := filepath.Join(p.Home, "bin", name)
	testkit.Write(p.t, path, `#!/bin/bash
`+opening+`
prompt=$(cat)
echo >> ~/turns; turn=$(wc -l < ~/turns)
echo "$prompt" > ~/prompt-$turn
step=$(sed -n 's/^Do step \([0-9]*\),.*/\1/p' <<<"$prompt")
case $prompt in
"You plan"*) `+s.plan+`;;
"You do"*) `+s.step+`;;
"You review"*) `+s.review+`;;
esac
`+closing+"\n")
	testkit.Must(p.t, os.Chmod(path, 0o755))
}

// run hands the goal "Sum" to a script, as --command.
func (p project) run(s script, flags ...string) testkit.Result {
	p.install("agent", "", s, "true")
	return p.Run("devinify", append([]string{"run", "Sum", "--command", "agent"}, flags...)...)
}

// installClaude stands in for Claude Code. It runs the hooks of its settings, and has the
// function `tool NAME JSON`, which prints the hook's answer, and `shell LINE`, which obeys it.
func (p project) installClaude(s script) {
	p.install("claude", `[ "$1" = auth ] && exec test -e ~/logged-in
field() { python3 -c 'import json,sys; j=json.load(sys.stdin); print(eval(sys.argv[1]))' "$1"; }
hook() { sh -c "$(field "j['hooks']['$1'][0]['hooks'][0]['command']" < .claude/settings.json)"; }
tool() { hook PreToolUse <<<"{\"session_id\":\"s\",\"cwd\":\"$PWD\",\"tool_name\":\"$1\",\"tool_input\":$2}"; }
shell() {
  echo '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{}}]}}'
  answer=$(tool Bash "$(python3 -c 'import json,sys; print(json.dumps({"command":sys.argv[1]}))' "$1")")
  echo "$answer" >> ~/answers
  bash -c "$(field "j['hookSpecificOutput'].get('updatedInput',{}).get('command','false')" <<<"$answer")" >> ~/output 2>&1
}
[ -e ~/no-hooks ] || hook SessionStart <<<'{"session_id":"s","source":"startup"}'`,
		s, `echo '{"type":"result","is_error":false,"total_cost_usd":0.25}'`)
}

func (p project) runClaude(s script, flags ...string) testkit.Result {
	p.installClaude(s)
	return p.Run("devinify", append([]string{"run", "Sum", "--host", "claude"}, flags...)...)
}

// inShell has the scripted Claude Code run a line through its hook.
func inShell(line string) string { return "shell '" + strings.ReplaceAll(line, "'", `'\''`) + "'" }

func (p project) home(name string) string { return testkit.Read(p.t, filepath.Join(p.Home, name)) }

func (p project) turns() int { return strings.Count(p.home("turns"), "\n") }

func (p project) git(args ...string) string { return strings.TrimSpace(p.OK("git", args...)) }

// commits gives the subjects on the run's branch, oldest first.
func (p project) commits() string {
	return strings.ReplaceAll(p.git("log", "--reverse", "--format=%s", "main..devinify/sum"), "\n", "; ")
}

func (p project) planPath() string { return p.Path(".devinify", "history", "runs", "sum", "plan.md") }

// want requires an exit code, and that stdout and stderr together hold each text.
func (p project) want(got testkit.Result, code int, texts ...string) {
	p.t.Helper()
	if got.Code != code {
		p.t.Fatalf("exit %d, want %d\n%s%s", got.Code, code, got.Stderr, got.Stdout)
	}
	p.holds(got.Stderr+got.Stdout, texts...)
}

func (p project) holds(text string, parts ...string) {
	p.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func (p project) equal(got, want any) {
	p.t.Helper()
	if got != want {
		p.t.Errorf("got %v, want %v", got, want)
	}
}
