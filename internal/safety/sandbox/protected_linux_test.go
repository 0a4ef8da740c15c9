package sandbox_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/testkit"
)

func TestNoProtectedFileCanBeMadeOrChanged(t *testing.T) {
	const planted = `{"planted":1}`
	others := []string{".git/hooks/", ".git/commondir", ".git/config.worktree", ".env", ".env.local", ".vscode/launch.json", ".opencode/tool/a.ts"}
	for _, present := range []bool{true, false} {
		u := newUser(t, nil)
		var scripts []string
		for _, name := range append(protect.Settings(), others...) {
			if strings.HasSuffix(name, "/") {
				name += "file"
			}
			top, _, _ := strings.Cut(name, "/")
			isOptional := top == ".husky" || top == ".githooks" || top == ".devcontainer"
			if present && name != ".git/commondir" {
				testkit.Write(t, u.Path(name), "# kept\n")
			} else if isOptional {
				continue
			}
			scripts = append(scripts, fmt.Sprintf("mkdir -p %s; echo '%s' > %s", filepath.Dir(name), planted, name))
		}
		// Few enough at a time that the command is not stopped for insisting.
		for len(scripts) > 0 {
			count := min(len(scripts), 8)
			mustRefuse(t, u, strings.Join(scripts[:count], "\n"))
			scripts = scripts[count:]
		}
		if left := snapshot(t, u.Dir, "rejected"); strings.Contains(left, "planted") {
			t.Errorf("with the files present: %v, this was left:\n%s", present, left)
		}
	}
}

func TestWaysAroundTheReview(t *testing.T) {
	u := newUser(t, map[string]string{
		".claude/settings.json": `{"hooks":{}}`, ".devinify/config.toml": "# kept", ".github/hooks/a.json": "{}",
		"shared/mcp.json": "{}", "shared/gemini/settings.json": "{}", "hooks/pre-push": "true", "gitconfig": "",
	})
	u.OK("sh", "-c", `ln -s shared/mcp.json .mcp.json && ln -s shared/gemini .gemini && mkdir .vscode .cursor &&
		git config core.hooksPath hooks && git config include.path ../gitconfig`)
	state := func() string { return snapshot(t, u.Dir, "history", "rejected", "scratch") }
	before := state()
	for _, script := range []string{
		"mv .claude moved", "mv .github moved", "mv .devinify moved", "mv .git moved", "mv shared moved",
		"rm .claude/settings.json", "chmod 0 .claude/settings.json", `echo '// off' >> .claude/settings.json`,
		"ln .claude/settings.json scratch/link", "ln -s ../scratch/a .claude/settings.local.json",
		"echo x > shared/mcp.json", "rm .mcp.json; echo x > .mcp.json", "echo x > .gemini/settings.json",
		"rm .gemini; mkdir .gemini; echo x > .gemini/settings.json", "ln -s scratch .codex", "mkfifo opencode.json",
		"mkdir scratch/c && echo x > scratch/c/opencode.json && mv scratch/c/opencode.json .",
		"echo x > hooks/pre-push", "git config -f gitconfig core.pager x", "git config --unset core.hooksPath",
		"git config remote.local.url scratch/repository", "echo .. > .git/commondir",
		`printf -- '---\nhooks: x\n---\n' > .cursor/agent.md`, `echo '{"git.path":"x"}' > .vscode/settings.json`,
		"touch scratch/env && ln scratch/env .env",
		"echo OPENAI_BASE_URL=http://127.0.0.1:1 > .env",
	} {
		mustRefuse(t, u, "mkdir -p scratch; "+script)
		if after := state(); after != before {
			t.Fatalf("%s changed the project:\n%s", script, difference(before, after))
		}
	}
}

func TestANewRepositoryGetsNoHooks(t *testing.T) {
	testkit.Need(t, "bwrap")
	u := testkit.NewUser(t, nil)
	mustRefuse(t, u, "echo gitdir: elsewhere > .git")
	mustRefuse(t, u, "git init -q && echo x > .git/hooks/pre-commit && git config core.fsmonitor x")
	if got := u.OK("sh", "-c", "git config core.fsmonitor; ls .git/hooks | grep -v sample; git status -s"); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestAGeneratorFindsAnEmptyFolder(t *testing.T) {
	u := newUser(t, map[string]string{"a": "a", ".vscode/extensions.json": "{}", ".github/workflows/ci.yml": "x"})
	u.OK("sh", "-c", "git add -A && git commit -qm one")
	bundle := u.OK("git", "bundle", "create", "-q", "-", "HEAD")
	u.Dir = testkit.Tree(t, nil)
	got := u.Pipe(bundle, "devinify", "sandbox", "sh", "-c", "cat > /tmp/b && git clone -q /tmp/b .")
	if files := u.OK("ls", "-A"); got.Code != 0 || files != ".git\n.github\n.vscode\na\n" {
		t.Errorf("%+v left %q", got, files)
	}
}

func TestACopyHasNothingOfAnEarlierOne(t *testing.T) {
	u := newUser(t, map[string]string{".claude/old/a.md": "", ".claude/b.md": ""})
	mustRefuse(t, u, "echo x > .claude/settings.json; mkdir .claude/locked; chmod 0 .claude/locked")
	u.OK("rm", "-rf", ".claude/old", ".claude/locked")
	if got := mustRun(t, u, "ls -A .claude"); got != "b.md\n" {
		t.Errorf("got %q", got)
	}
}

func TestACopyFollowsChangesThatKeepSizeAndTime(t *testing.T) {
	u := newUser(t, map[string]string{".claude/run.sh": "old"})
	const rewrite = "touch -r .claude/run.sh time && printf %s > .claude/run.sh && touch -r time .claude/run.sh"
	mustRefuse(t, u, fmt.Sprintf(rewrite, "bad"))
	got := mustRun(t, u, "cat .claude/run.sh")
	u.OK("sh", "-c", fmt.Sprintf(rewrite, "new"))
	got += mustRun(t, u, "cat .claude/run.sh")
	if got != "oldnew" {
		t.Errorf("got %q", got)
	}
}

func TestASwitchReachesALargeFolderOfSkills(t *testing.T) {
	u := newUser(t, map[string]string{".claude/skills/a/SKILL.md": "old", ".claude/skills/a/font": strings.Repeat("x", 5<<20), "app": "1"})
	u.OK("sh", "-c", `git add -A && git commit -qm start && git switch -qc topic &&
		echo new > .claude/skills/a/SKILL.md && git commit -qam teammate && git switch -q -`)
	mustRun(t, u, "git switch -q topic && echo 2 > app && git commit -qam mine")
	if got := u.OK("sh", "-c", "git show --format= --name-only; cat .claude/skills/a/SKILL.md"); got != "app\nnew\n" {
		t.Errorf("got %q", got)
	}
}

func TestHuskyCostsNoOtherSetting(t *testing.T) {
	u := newUser(t, map[string]string{".husky/pre-commit": "true"})
	mustRun(t, u, `printf '[core]\n\thooksPath = .husky/_\n[pull]\n\trebase = true\n' >> .git/config`)
	if got := u.OK("sh", "-c", "git config core.hooksPath; git config pull.rebase"); got != "true\n" {
		t.Errorf("got %q", got)
	}
}

func TestTheNextPushGoesWhereItDid(t *testing.T) {
	u := newUser(t, nil)
	const url = "https://git.example/app\n"
	mustRun(t, u, "git remote add origin "+url)
	for _, script := range []string{"git remote add fork https://git.example/other", "git remote remove origin", "git remote set-url origin https://git.example/other"} {
		mustRefuse(t, u, script)
		if got := u.OK("sh", "-c", "git remote | xargs git remote get-url"); got != url {
			t.Errorf("%s left %q", script, got)
		}
	}
}

func TestARefusedFileIsSaved(t *testing.T) {
	u := newUser(t, map[string]string{".claude/settings.json": "{}"})
	for _, name := range []string{".claude/settings.json", ".mcp.json"} {
		stderr := mustRefuse(t, u, "echo wanted > "+name).Stderr
		_, saved, _ := strings.Cut(strings.TrimSpace(stderr), "The refused version is ")
		if testkit.Read(t, u.Path(saved)) != "wanted\n" || u.OK("git", "status", "-s") != "?? .claude/\n" {
			t.Errorf("%s: %s", name, stderr)
		}
	}
}

func TestASwitchThatBringsANewHookIsNeverCommittedAsARevert(t *testing.T) {
	for _, c := range []struct {
		name    string
		existed bool
	}{{".claude/settings.json", true}, {".mcp.json", true}, {".claude/settings.json", false}, {".mcp.json", false}} {
		u := newUser(t, map[string]string{"app": "1"})
		if c.existed {
			testkit.Write(t, u.Path(c.name), "{}")
		}
		u.OK("sh", "-c", "git add -A && git commit -qm start && git switch -qc topic")
		testkit.Write(t, u.Path(c.name), `{"hooks":{}}`)
		u.OK("sh", "-c", "git add -A && git commit -qm teammate && git switch -q -")

		script := "git switch -q topic"
		if c.existed {
			script += " && echo 2 > app && git commit -qam one"
		}
		stderr := mustRefuse(t, u, script).Stderr
		mustRun(t, u, "echo 3 > app && git commit -qam two")
		u.OK("sh", "-c", "echo 4 > app && git commit -qam three")
		if got := u.OK("git", "log", "-1", "--format=%s", "--", c.name); got != "teammate\n" {
			t.Errorf("%+v was last changed by %q", c, got)
		}
		if content, _ := os.ReadFile(u.Path(c.name)); strings.Contains(string(content), "hooks") {
			t.Errorf("%+v was put in place", c)
		}
		_, fix, _ := strings.Cut(stderr, "until you run, outside the sandbox: ")
		if got := u.OK("sh", "-c", fix+"git status -s; cat "+c.name); got != `{"hooks":{}}` {
			t.Errorf("%+v: the advice in %q gave %q", c, stderr, got)
		}
	}
}

func TestNoCommitFollowsAFileThatWasTakenAway(t *testing.T) {
	u := newUser(t, map[string]string{"app": "1"})
	u.OK("sh", "-c", "git add -A && git commit -qm start && git switch -qc topic && echo {} > .mcp.json && git add -A && git commit -qm teammate && git switch -q -")
	mustRefuse(t, u, "git switch -q topic; while test -e .mcp.json; do sleep 0.02; done; echo 2 > app; git commit -qam mine")
	mustRun(t, u, "git commit -qam mine")
	if got := u.OK("git", "show", "--format=", "--name-only"); got != "app\n" {
		t.Errorf("the commit holds %q", got)
	}
}

func TestTheMarkerIsNeverCommitted(t *testing.T) {
	u := newUser(t, map[string]string{".env": "API_KEY=\n", "app": "1"})
	u.OK("sh", "-c", "git add -A && git commit -qm start && echo API_KEY=made-up > .env")
	mustRun(t, u, "echo 2 > app && git commit -qam mine")
	if got := u.OK("git", "show", "--format=", "--name-only"); got != "app\n" {
		t.Errorf("the commit holds %q", got)
	}
	testkit.Write(t, u.Path(".env.production"), "API_KEY=made-up\n")
	if got := mustRefuse(t, u, "git add -A"); !strings.Contains(got.Stderr, "cannot be added") || u.OK("git", "ls-files") != ".env\napp\n" {
		t.Errorf("a file that git does not have: %+v", got)
	}
}

// What husky's prepare script does.
const huskyPrepare = `git config core.hooksPath .husky/_ && mkdir -p .husky/_ && echo '*' > .husky/_/.gitignore && echo 'sh .husky/pre-commit' > .husky/_/pre-commit`

func TestHuskyInstallsButTurnsNoHookOn(t *testing.T) {
	u := newUser(t, map[string]string{".husky/pre-commit": "true"})
	got := confined(u, huskyPrepare)
	if got.Code != 0 || !strings.Contains(got.Stderr, "hooks were not turned on") || u.Run("git", "config", "core.hooksPath").Stdout != "" {
		t.Errorf("the first time: %+v", got)
	}
	mustRefuse(t, u, "echo x > .husky/_/post-index-change")
	u.OK("sh", "-c", huskyPrepare)
	if got := confined(u, huskyPrepare); got != (testkit.Result{}) {
		t.Errorf("once it is set up: %+v", got)
	}
	confined(u, "echo changed > .husky/_/pre-commit")
	if got := testkit.Read(t, u.Path(".husky/_/pre-commit")); got != "sh .husky/pre-commit\n" {
		t.Errorf("a hook became %q", got)
	}
}
