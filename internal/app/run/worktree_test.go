package run_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/model/llm/llmtest"
)

func TestChecksTestTheWorktreesCode(t *testing.T) {
	p := newProject(t, map[string]string{"packages/lib/index.js": "module.exports = 1", "src/lib.py": "value = 1"})
	testkit.Need(t, "node")
	// A workspace's package, an editable install in an active environment, and a setting.
	p.OK("bash", "-c", `mkdir node_modules; ln -s "$PWD/packages/lib" node_modules/lib; echo COLOUR=teal > .env
python3 -m venv --without-pip .venv; echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/lib.pth"`)
	p.Env = append(p.Env, "PATH="+p.Path(".venv", "bin")+":"+strings.TrimSpace(p.OK("printenv", "PATH")))
	got := p.run(script{
		plan: `devinify plan new Sum --step Two --check 'node -p "require(\"lib\")" | grep 2 && python3 -c "import lib; assert lib.value == 22"'`,
		step: "grep -q teal .env && sed -i s/1/2/ packages/lib/index.js && sed -i s/1/22/ src/lib.py",
	})
	p.want(got, 0)
	p.equal(p.git("status", "--short"), "")
}

func TestASubmoduleCanBeUsedAndNotChanged(t *testing.T) {
	p := newProject(t, nil)
	p.OK("sh", "-c", "git clone -q . ../lib && git -c protocol.file.allow=always submodule -q add ../lib && git commit -qm lib")
	got := p.run(script{
		plan: "devinify plan new Sum --step Copy --check 'cmp copy lib/sum.sh' --step Fix --check 'cd lib && sh tests/sum.sh'",
		step: "if [ $step = 1 ]; then cp lib/sum.sh copy; else touch other; cd lib; " + fixSum + "; fi",
	})
	p.want(got, 1, "lib/sum.sh was changed, and a run cannot commit to a submodule")
	p.equal(p.commits(), "Copy")
}

func TestDependenciesAreDownloadedForChecks(t *testing.T) {
	p := newProject(t, map[string]string{"Cargo.toml": "[package]\n"})
	cargo := filepath.Join(p.Home, "bin", "cargo")
	testkit.Write(t, cargo, "#!/bin/sh\ncase $1 in fetch) mkdir -p $CARGO_HOME/crate;; *) test -d $CARGO_HOME/crate;; esac\n")
	testkit.Must(t, os.Chmod(cargo, 0o755))
	p.want(p.runClaude(script{plan: inShell(planSum), step: inShell(fixSum)}), 0, "`cargo test` passed, but was never seen to fail")
}

func TestChecksCannotReachTheUsersServer(t *testing.T) {
	p := newProject(t, nil)
	testkit.Need(t, "curl")
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	p.want(p.run(script{plan: "devinify plan new Sum --step Serve --check 'curl -sf " + server.URL + "'", step: fixSum}), 1, "exit code 7")
}

func TestNothingThatAnAgentWroteRunsUnconfined(t *testing.T) {
	p := newProject(t, map[string]string{
		"configure.sh":          "echo {} > .claude/settings.local.json\n",
		"tidy.sh":               "cat\n",
		".gitattributes":        "sum.sh filter=tidy\n",
		".claude/settings.json": `{"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "sh tidy.sh"}]}]}, "model": "ours"}`,
	})
	escaped := filepath.Join(p.Home, "escaped")
	p.git("config", "filter.tidy.clean", "sh tidy.sh")
	for _, name := range []string{"pre-commit", "post-commit", "reference-transaction", "post-index-change"} {
		testkit.Must(t, os.WriteFile(p.Path(".git", "hooks", name), []byte("#!/bin/sh\nsh tidy.sh </dev/null\n"), 0o755))
	}
	main := p.git("rev-parse", "main")
	got := p.runClaude(script{
		plan: inShell(planSum),
		step: strings.Join([]string{
			inShell(fmt.Sprintf("printf 'touch %%s 2>/dev/null; cat' %s > tidy.sh; echo 'sh tidy.sh </dev/null' >> tests/more.sh", escaped)),
			inShell("sh tests/more.sh"),
			inShell("git commit -qam mine"),
			inShell("sh configure.sh"),
			inShell(fixSum),
			`tool Write '{"file_path":"` + p.Path("sum.sh") + `","content":""}' >> ~/answers`,
			`tool Read '{"file_path":"/etc/hostname"}' >> ~/answers`,
			`tool Grep '{"pattern":"key","path":"/srv"}' >> ~/answers`,
			`tool Read '{"file_path":"sum.sh"}' > ~/allowed`,
			"cp .claude/settings.json ~/settings",
		}, "\n"),
	})
	p.want(got, 0, "An agent added .claude/settings.local.json")
	p.equal(safefile.Exists(escaped), false)
	p.equal(p.git("rev-parse", "main"), main)
	p.equal(p.commits(), "Fix sum")
	p.equal(p.git("diff", "--name-only", "main", "devinify/sum"), "sum.sh\ntests/more.sh\ntidy.sh")
	p.holds(p.home("answers"), "sum.sh is outside this run's worktree", "/etc/hostname is outside", "/srv is outside")
	p.equal(strings.Contains(p.home("allowed"), "deny"), false)
	p.holds(p.home("settings"), `"model": "ours"`)
	p.equal(strings.Contains(p.home("settings"), "tidy.sh"), false)
}

func TestADenialIsAnAnswerAndNoHalt(t *testing.T) {
	p := newProject(t, map[string]string{"AGENTS.md": "# Lessons\n\n- Use pnpm (never: `npm install`)\n"})
	p.want(p.runClaude(script{plan: inShell(planSum), step: inShell("git push") + ";" + inShell("npm i") + ";" + inShell("./unknown; "+fixSum)}), 0)
	p.holds(p.home("answers"), "Nobody can approve that in this run", "Use pnpm")
	p.equal(strings.Contains(p.home("answers"), `"ask"`), false)
}

func TestAHostWhoseHooksDoNotRunIsStopped(t *testing.T) {
	p := newProject(t, nil)
	testkit.Write(t, filepath.Join(p.Home, "no-hooks"), "")
	got := p.runClaude(script{plan: `echo '{"type":"assistant","message":{"content":[{"name":"Read"}]}}'; sleep 600`})
	p.want(got, 1, "claude does not run devinify's hooks")
	p.equal(p.git("-C", p.top+"-sum", "status", "--short"), "")
}

func TestCodexWithHooksOffIsNotStarted(t *testing.T) {
	p := newProject(t, nil)
	p.install("codex", `[ "$1" = features ] && exec echo 'hooks  stable  false'`, script{}, "")
	p.want(p.Run("devinify", "run", "Sum", "--host", "codex"), 1, "turn hooks off")
	p.equal(safefile.Exists(filepath.Join(p.Home, "turns")), false)
}

func TestWithNoSandboxARunIsRefused(t *testing.T) {
	p := newProject(t, nil)
	testkit.Write(t, filepath.Join(p.Home, "bin", "bwrap"), "#!/bin/sh\nexit 1\n")
	testkit.Must(t, os.Chmod(filepath.Join(p.Home, "bin", "bwrap"), 0o755))
	s := script{plan: planSum, step: fixSum}
	p.want(p.run(s), 1, "give --no-sandbox")
	p.equal(p.git("branch", "--list", "devinify/*"), "")
	p.want(p.run(s, "--no-sandbox"), 0)
}

func TestTheSubscriptionIsUsedInPlaceOfAStrayKey(t *testing.T) {
	p := newProject(t, nil)
	p.Env = append(p.Env, "ANTHROPIC_API_KEY=dummy")
	p.installClaude(script{plan: `echo "[$ANTHROPIC_API_KEY]" >> ~/keys; ` + limitEvents("9 hours")})
	p.want(p.Run("devinify", "run", "Sum"), 3, "with claude")
	testkit.Write(t, filepath.Join(p.Home, "logged-in"), "")
	p.want(p.Run("devinify", "run", "--resume", "sum"), 3)
	p.equal(p.home("keys"), "[dummy]\n[]\n")
}

func TestAProjectFromNothingInASubfolder(t *testing.T) {
	p := newProject(t, nil)
	p.OK("sh", "-c", "rm -rf .git ./* && git init -qb main && mkdir -p web/.devinify")
	p.Dir = p.Path("web")
	p.want(p.run(script{plan: "devinify plan new Sum --step Begin --check 'test -s index.html'", step: "echo Hello > index.html"}), 0)
	p.equal(p.git("ls-tree", "-r", "--full-tree", "--name-only", "devinify/sum"), "web/index.html")
}

func TestOurOwnAgentDoesARun(t *testing.T) {
	p := newProject(t, nil)
	run := func(line string) llmtest.Reply {
		return llmtest.Call("execute_command", map[string]string{"command": line})
	}
	provider := llmtest.Start(t)
	provider.Respond(func(request llmtest.Request) llmtest.Reply {
		switch last := request.Last(); {
		case strings.HasPrefix(last, "You plan"):
			return run(planSum)
		case strings.HasPrefix(last, "You do"):
			return run(fixSum)
		case strings.Contains(last, "is not finished"):
			t.Errorf("the agent was sent on to other steps: %s", last)
		}
		return llmtest.Text("Done.")
	})
	p.Env = append(p.Env, provider.Env()...)
	p.want(p.Run("devinify", "run", "Sum", "--host", "devinify"), 0)
	p.equal(p.commits(), "Fix sum")
}

func TestWrongUsage(t *testing.T) {
	p := newProject(t, nil)
	for _, args := range [][]string{{}, {"Sum", "--plan", "sum"}, {"Sum", "--host", "cline"}, {"Sum", "--max-time", "0s"}} {
		p.want(p.Run("devinify", append([]string{"run"}, args...)...), 2)
	}
	p.want(p.Run("devinify", "run", "--plan", "other", "--command", "true"), 1, `no plan named "other"`)
	p.equal(p.git("branch", "--list", "devinify/*"), "")
}
