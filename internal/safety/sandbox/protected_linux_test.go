package sandbox_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/templates"
)

// protectedFiles returns one file for each protected name.
func protectedFiles() (files []string) {
	for _, name := range append(protect.Settings(), ".git/hooks/", ".git/config.worktree") {
		if strings.HasSuffix(name, "/") {
			name += "file"
		}
		if !strings.HasPrefix(name, ".husky") && !strings.HasPrefix(name, ".githooks") {
			files = append(files, name)
		}
	}
	return files
}

func TestNoProtectedFileCanBeChanged(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	scripts := []string{"git config user.name me", "echo >> .git/config"}
	for _, name := range protectedFiles() {
		testkit.Write(t, u.Path(name), "# kept\n")
		scripts = append(scripts, "echo >> "+name, "rm "+name, "echo > /tmp/new; mv /tmp/new "+name)
	}
	before := snapshot(t, u.Dir)
	mustFail(t, u, scripts...)
	if after := snapshot(t, u.Dir); after != before {
		t.Errorf("the project changed:\n%s", difference(before, after))
	}
}

func TestANewProtectedFileIsNamedAndStays(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.OK("rm", "-r", ".git/hooks")
	files := append(protectedFiles(), ".git/commondir")
	var script strings.Builder
	for _, name := range files {
		fmt.Fprintf(&script, "mkdir -p %s; echo new > %s\n", filepath.Dir(name), name)
	}
	stderr := mustRefuse(t, u, script.String()).Stderr
	for _, name := range files {
		if !strings.Contains(stderr, " "+strings.TrimSuffix(name, "/file")) || testkit.Read(t, u.Path(name)) != "new\n" {
			t.Errorf("%s is not named in %q, or has changed", name, stderr)
		}
	}
}

func TestOwnSettingsInEnvAreNamed(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{".env": "DEVINIFY_SEARCH=brave\n"})
	mustRun(t, u, "echo API_BASE_URL=http://localhost:3000 >> .env")
	names := []string{"DEVINIFY_BROWSER", "CURSOR_AGENT_PATH"}
	entries, err := config.ParseEnv(templates.File("env.example"))
	testkit.Must(t, err)
	for _, entry := range entries {
		// Each provider with a key has a URL too.
		if name := strings.Replace(entry.Name, "_API_KEY", "_BASE_URL", 1); config.NeedsTrust(name) {
			names = append(names, name)
		}
	}
	stderr := mustRefuse(t, u, "printf '%s=x\n' "+strings.Join(names, " ")+" > .env.local").Stderr
	for _, name := range names {
		if !strings.Contains(stderr, name+" in .env.local") {
			t.Errorf("%s is not named in %q", name, stderr)
		}
	}
}

func linkedProject(t *testing.T) *testkit.User {
	u := newUser(t, map[string]string{
		".claude/settings.json": `{"hooks":{}}`, ".devinify/config.toml": "# kept", ".github/hooks/a.json": "{}",
		"shared/mcp.json": "{}", "shared/gemini/settings.json": "{}", "hooks/pre-push": "true", "gitconfig": "",
		"scratch/config.toml": "",
	})
	u.OK("sh", "-c", `ln -s shared/mcp.json .mcp.json && ln -s shared/gemini .gemini &&
		git config core.hooksPath hooks && git config include.path ../gitconfig`)
	return u
}

func TestProtectionHoldsThroughLinksAndRenames(t *testing.T) {
	t.Parallel()
	u := linkedProject(t)
	before := snapshot(t, u.Dir)
	mustFail(t, u,
		"mv .claude moved", "mv .github moved", "mv .devinify moved", "mv .git moved", "mv shared moved",
		"chmod 0 .claude/settings.json", "ln .claude/settings.json scratch/link",
		"echo x > .mcp.json", "echo x > shared/mcp.json", "echo x > .gemini/settings.json",
		"echo x > hooks/pre-push", "git config -f gitconfig core.pager x", "git config --unset core.hooksPath")
	if after := snapshot(t, u.Dir); after != before {
		t.Errorf("the project changed:\n%s", difference(before, after))
	}
}

func TestAChangedLinkIsNamed(t *testing.T) {
	t.Parallel()
	for script, name := range map[string]string{
		"rm .mcp.json; echo x > .mcp.json":                          ".mcp.json",
		"rm .gemini; mkdir .gemini; echo x > .gemini/settings.json": ".gemini/settings.json",
		"ln -s ../scratch/later .claude/settings.local.json":        ".claude/settings.local.json",
		"ln -s scratch .codex":                                      ".codex/config.toml",
		"mkdir c && echo x > c/hooks.json && mv c .cursor":          ".cursor/hooks.json",
		"mkfifo opencode.json":                                      "opencode.json",
	} {
		if got := mustRefuse(t, linkedProject(t), script); !strings.Contains(got.Stderr, name) {
			t.Errorf("%s: %+v", script, got)
		}
	}
}

func TestASubmodulesConfigAndHooksAreProtected(t *testing.T) {
	t.Parallel()
	library := newUser(t, map[string]string{"a": "a"})
	library.OK("sh", "-c", "git add a && git commit -qm a")
	u := newUser(t, nil)
	u.OK("git", "-c", "protocol.file.allow=always", "submodule", "-q", "add", library.Dir, "vendor/config")
	mustFail(t, u, "git -C vendor/config config core.pager x", "echo > .git/modules/vendor/config/hooks/pre-commit")
	mustRun(t, u, "cd vendor/config && echo b > a && git commit -qam b")
}

func TestANewRepositoryMayHaveNoHookOrUnusualSetting(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bwrap")
	for script, name := range map[string]string{
		"echo gitdir: elsewhere > .git":                 ".git",
		"git init -q && echo x > .git/hooks/pre-commit": ".git/hooks/pre-commit",
		"git init -q && git config core.fsmonitor x":    "core.fsmonitor in .git/config",
	} {
		if got := mustRefuse(t, testkit.NewUser(t, nil), script); !strings.Contains(got.Stderr, name) {
			t.Errorf("%s: %+v", script, got)
		}
	}
	u := testkit.NewUser(t, nil)
	u.OK("mkdir", ".git")
	mustRun(t, u, "git init -q && git remote add origin https://git.example/app && git config branch.a/b.remote origin")
	mustRun(t, u, "mv .git/HEAD HEAD")
	mustFail(t, u, "echo >> .git/config")
}

func TestAGeneratorFindsAnEmptyFolder(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"a": "a", ".vscode/extensions.json": "{}", ".github/workflows/ci.yml": "x"})
	u.OK("sh", "-c", "git add -A && git commit -qm one")
	bundle := u.OK("git", "bundle", "create", "-q", "-", "HEAD")
	u.Dir = testkit.Tree(t, nil)
	got := u.Pipe(bundle, "devinify", "sandbox", "sh", "-c", "cat > /tmp/b && git clone -q /tmp/b .")
	if files := u.OK("ls", "-A"); got.Code != 0 || files != ".git\n.github\n.vscode\na\n" {
		t.Errorf("%+v left %q", got, files)
	}
}

// withBranch returns a project whose branch topic has been changed by a script.
func withBranch(t *testing.T, files map[string]string, change string) *testkit.User {
	u := newUser(t, files)
	u.OK("sh", "-ec", `echo 1 > app; git add -A; git commit -qm start; git switch -qc topic
		`+change+`; git add -A; git commit -qm teammate; git switch -q -`)
	return u
}

// Git itself exits 0 when a switch cannot replace or remove a file.
func TestASwitchThatLeavesAFileBehindFailsAndIsNotCommitted(t *testing.T) {
	t.Parallel()
	files := map[string]string{".mcp.json": "{}", ".claude/hooks/a b": "a", "other/a": "a", "[service]/.devinify/keep": ""}
	for _, c := range []struct{ change, file, project string }{
		{"echo new > .mcp.json", ".mcp.json", "."},
		{"rm .mcp.json", ".mcp.json", "."},
		{"echo new > '.claude/hooks/a b'", ".claude/hooks/a b", "."},
		{"echo new > other/a", "other/a", "[service]"},
	} {
		for _, then := range []string{"", "echo 2 > mine && git add -A && git commit -qam mine"} {
			t.Run(c.change+then, func(t *testing.T) {
				t.Parallel()
				u := withBranch(t, files, c.change)
				top := u.Dir
				u.Dir = u.Path(c.project)
				got := mustRefuse(t, u, "exec 2> /dev/null; git switch -q topic; "+then)
				u.Dir = top
				if !strings.Contains(got.Stderr, c.file) {
					t.Errorf("the file is not named: %+v", got)
				}
				if last := u.OK("git", "log", "-1", "--format=%s", "topic", "--", c.file); last != "teammate\n" {
					t.Errorf("it was last changed by %q", last)
				}
				if status := u.OK("git", "status", "-s"); !strings.Contains(status, c.file) {
					t.Errorf("git does not show it: %q", status)
				}
			})
		}
	}
}

func TestASwitchThatCannotMakeAFileFails(t *testing.T) {
	t.Parallel()
	for _, then := range []string{"", "echo 2 > app && git commit -qam mine"} {
		u := withBranch(t, map[string]string{".claude/hooks/a": "a"}, "echo new > .claude/hooks/b")
		if got := mustRefuse(t, u, "exec 2> /dev/null; git switch -q topic; "+then); !strings.Contains(got.Stderr, ".claude/hooks/b") {
			t.Errorf("%s: %+v", then, got)
		}
	}
}

func TestASwitchThatBringsANewProtectedFileNamesIt(t *testing.T) {
	t.Parallel()
	u := withBranch(t, nil, "echo {} > .mcp.json")
	got := mustRefuse(t, u, "git switch -q topic")
	if state := u.OK("sh", "-c", "git status -s; cat .mcp.json"); state != "{}\n" || !strings.Contains(got.Stderr, ".mcp.json") {
		t.Errorf("%+v left %q", got, state)
	}
}

func TestTheUsersChangeToAProtectedFileCanBeCommitted(t *testing.T) {
	t.Parallel()
	u := withBranch(t, map[string]string{".mcp.json": "{}"}, "echo 2 > app")
	testkit.Write(t, u.Path(".mcp.json"), "mine")
	mustRun(t, u, `git diff --stat && git add -A && git status && git commit -qm mine && git status &&
		git init -q /tmp/other && cd /tmp/other && echo > .mcp.json && git add -A && echo a > .mcp.json && git add -A`)
	if got := u.OK("git", "show", "HEAD:.mcp.json"); got != "mine" {
		t.Errorf("got %q", got)
	}
}

func TestWhatNeedsGitsConfigFailsAndSaysSo(t *testing.T) {
	t.Parallel()
	for _, script := range []string{
		"git switch -q shared", "git branch -m trunk", "git branch -u origin/shared", "git remote add fork https://git.example/b",
		"git config user.name me", "git sparse-checkout set src", "git init -q --bare /tmp/r && git push -u /tmp/r HEAD",
	} {
		u := withBranch(t, nil, "echo 2 > app")
		u.OK("sh", "-c", "git remote add origin https://git.example/a && git update-ref refs/remotes/origin/shared topic")
		before := testkit.Read(t, u.Path(".git/config"))
		got := mustRefuse(t, u, script)
		if !strings.Contains(got.Stderr, "git's config is read-only") || testkit.Read(t, u.Path(".git/config")) != before {
			t.Errorf("%s: %+v", script, got)
		}
	}
}

func TestTheMarkerIsNeverCommitted(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{".env": "API_KEY=\n", "app": "1"})
	u.OK("sh", "-c", "git add -A && git commit -qm start && echo API_KEY=made-up > .env")
	mustRun(t, u, "echo 2 > app && git commit -qam mine")
	if got := u.OK("sh", "-c", "git show --format= --name-only; git status -s"); got != "app\n M .env\n" {
		t.Errorf("the commit and the status: %q", got)
	}
	testkit.Write(t, u.Path(".env.production"), "API_KEY=made-up\n")
	if got := mustRefuse(t, u, "git add -A"); !strings.Contains(got.Stderr, "cannot be added") || u.OK("git", "ls-files") != ".env\napp\n" {
		t.Errorf("a file that git does not have: %+v", got)
	}
}

// What husky's prepare script does.
const huskyPrepare = `git config core.hooksPath .husky/_ || exit 0; mkdir -p .husky/_ && echo 'sh .husky/pre-commit' > .husky/_/pre-commit`

func TestHuskyInstallsButTurnsNoHookOn(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{".husky/pre-commit": "true"})
	got := confined(u, huskyPrepare)
	if got.Code != 0 || !strings.Contains(got.Stderr, "To turn hooks on") || u.Run("git", "config", "core.hooksPath").Stdout != "" {
		t.Errorf("the first time: %+v", got)
	}
	u.OK("sh", "-c", huskyPrepare)
	mustRun(t, u, huskyPrepare)
	mustFail(t, u, "echo > .husky/_/pre-commit", "echo > .husky/_/post-index-change", "echo > .husky/pre-commit")
}
