package hook_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

// exchange is an event, and a part of its answer. An empty part stands for no answer.
type exchange struct{ event, input, want string }

func play(t *testing.T, user *testkit.User, name, common string, exchanges ...exchange) {
	t.Helper()
	for i, e := range exchanges {
		answer := runHook(t, user, e.event, name, "{"+common+","+e.input+"}")
		if !strings.Contains(answer, e.want) || e.want == "" && answer != "" {
			t.Errorf("%d, %s {%s}: want %q, got %s", i, e.event, e.input, e.want, answer)
		}
	}
}

func withLessons(t *testing.T) *testkit.User {
	t.Parallel()
	user := testkit.NewUser(t, map[string]string{
		".devinify/lessons.md": actingLessons, "billing/tax.go": "", "gen/api.go": "", "web/a.js": "",
	})
	user.OK("git", "init", "-q")
	return user
}

func TestCursorsShellStaysWhereACommandLeftIt(t *testing.T) {
	user := withLessons(t)
	shell := func(id int, line string) string {
		return fmt.Sprintf(`"cwd":"","tool_use_id":"%d","command":%q`, id, line)
	}
	const refused = `"tool_name":"Shell","tool_input":{"command":"cd gen"},"tool_use_id":"12","failure_type":"permission_denied"`
	play(t, user, "cursor", `"conversation_id":"1"`,
		exchange{"tool", shell(1, "cd gen"), ""},
		exchange{"tool", shell(1, "cd gen"), ""}, // the same call, by a second hook
		exchange{"tool", shell(2, "echo x > a.go"), "Generated"},
		exchange{"tool", shell(3, "cd .. && npm install"), "pnpm"}, // denied, so the shell stays
		exchange{"tool", shell(4, "echo x > a.go"), "Generated"},
		exchange{"tool", shell(5, "cd ../web"), ""},
		exchange{"shell", shell(6, "echo x > ../notes.txt"), ""},
		exchange{"tool", shell(7, "cd missing"), ""},
		exchange{"tool", shell(8, "echo x > ../gen/a.go"), "Generated"},
		exchange{"tool", shell(9, "cd /usr"), ""},
		exchange{"shell", shell(10, "echo x > a.txt"), "outside the project"},
		exchange{"tool", shell(11, `cd "$(project-root)"`), ""},
		exchange{"tool", shell(12, "cd gen"), ""},
		exchange{"prompt", refused, ""},
		exchange{"tool", shell(13, "echo x > a.go"), ""},
		exchange{"tool", fmt.Sprintf(`"cwd":%q,"command":"ls"`, user.Path("gen")), ""},
		exchange{"tool", shell(14, "echo x > a.go"), "Generated"},
	)
	// Another conversation has its own shell. Here the event before a command has no ID.
	play(t, user, "cursor", `"conversation_id":"2"`,
		exchange{"tool", `"command":"cd gen"`, ""},
		exchange{"prompt", refused, ""},
		exchange{"tool", `"command":"echo x > a.go"`, ""},
		exchange{"tool", `"command":"cd gen"`, ""},
		exchange{"tool", `"command":"echo x > a.go"`, "Generated"},
	)
}

func TestAHookAtTheRootServesCursorInASubproject(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells where Cursor was started")
	}
	t.Parallel()
	user := testkit.NewUser(t, map[string]string{"apps/web/.devinify/lessons.md": actingLessons, "apps/api/a.go": ""})
	user.OK("git", "init", "-q")
	denies := func(startedIn, version string) bool {
		// The outer shell stands for Cursor, and the inner one stays between it and the hook.
		host := *user
		host.Dir = startedIn
		host.Env = append(host.Env, "ROOT="+user.Dir, `HOOK=cd "$ROOT"; devinify hook tool --project apps/web --host cursor; true`)
		input := fmt.Sprintf(`{"cursor_version":%q,"workspace_roots":[%q],"command":"echo x > gen/a.go"}`, version, user.Dir)
		return strings.Contains(host.Pipe(input, "sh", "-c", `sh -c "$HOOK"; true`).Stdout, "Generated")
	}
	for folder, want := range map[string]bool{user.Path("apps/web"): true, user.Home: true, user.Path("apps/api"): false, user.Dir: false} {
		if got := denies(folder, "1.0.0"); got != want {
			t.Errorf("started in %s: denied is %v", folder, got)
		}
	}
	if denies(user.Home, "3.13.10") {
		t.Error("the editor has the whole repository open, and was held to one project of it")
	}
}

func TestADenialIsSaidOnce(t *testing.T) {
	user := withLessons(t)
	const input = `"conversation_id":"1"`
	play(t, user, "claude", input, exchange{"tool", bash("npm install"), "pnpm"})
	testkit.Write(t, user.Path(".cursor/hooks.json"), `{"hooks":{"preToolUse":[{"command":"devinify hook tool --host cursor"}]}}`)
	play(t, user, "claude", input, exchange{"tool", bash("npm install"), ""})
	play(t, user, "cursor", input, exchange{"tool", bash("npm install"), "pnpm"})
	play(t, user, "claude", `"session_id":"1"`, exchange{"tool", bash("npm install"), "pnpm"})
}

func TestWindsurfsSubagentsUseUpNothingOfTheParents(t *testing.T) {
	user := withLessons(t)
	const session, stop = `"session_id":"1"`, `"stop_hook_active":false`
	play(t, user, "windsurf", session, exchange{"start", `"source":"startup"`, "brief"})
	user.OK("devinify", "plan", "new", "Ship", "--step", "An open step")
	for _, tool := range []string{"run_subagent", "read_subagent"} {
		wait := fmt.Sprintf(`"tool_name":%q,"tool_use_id":%[1]q`, tool)
		play(t, user, "windsurf", session,
			exchange{"tool", wait, ""},
			exchange{"prompt", onFile("read", "billing/tax.go"), "cents"},
			exchange{"stop", stop, ""},
			exchange{"prompt", wait, ""},
		)
	}
	play(t, user, "windsurf", session,
		exchange{"prompt", onFile("edit", "billing/tax.go"), "cents"},
		exchange{"tool", `"tool_name":"run_subagent","tool_use_id":"interrupted"`, ""},
		exchange{"prompt", `"prompt":"go on"`, ""},
		exchange{"stop", stop, "An open step"},
	)
}

func TestTextTypedIntoWindsurfsShellIsJudged(t *testing.T) {
	typed := func(text string) string {
		return fmt.Sprintf(`"tool_name":"write_to_process","tool_input":{"text_input":%q}`, text)
	}
	play(t, withLessons(t), "windsurf", `"session_id":"1"`,
		exchange{"shell", typed("npm install\n"), "pnpm"},
		exchange{"shell", typed("git push --force\n"), "devinify guard"},
		exchange{"shell", typed("y\n"), ""},
		exchange{"shell", typed("print(1)\n"), ""},
		exchange{"shell", typed("\n"), ""},
	)
}

func TestTheGuardJudgesAFileToolsWrite(t *testing.T) {
	user := withLessons(t)
	testkit.Write(t, user.Path(".devinify/config.toml"), "auto_approve = true\n")
	user.Env = append(user.Env, "HOME=/home/someone", `USERPROFILE=C:\Users\someone`)
	home := map[bool]string{true: `C:\Users\someone`, false: "/home/someone"}[runtime.GOOS == "windows"]
	play(t, user, "claude", `"session_id":"1"`,
		exchange{"shell", onFile("Write", user.Path("web/new.js")), ""},
		exchange{"shell", onFile("Write", filepath.Join(home, "notes.txt")), `"ask"`},
		exchange{"shell", onFile("Write", filepath.Join(home, ".claude/plans/a.md")), ""},
		exchange{"shell", onFile("Write", home+"/.claude/plans/../settings.json"), "devinify guard"},
		exchange{"tool", onFile("Write", filepath.Join(home, "notes.txt")), ""},
	)
	beside := filepath.Join(home, "library")
	play(t, user, "cursor", fmt.Sprintf(`"cursor_version":"3.13.10","workspace_roots":[%q,%q]`, user.Dir, beside),
		exchange{"shell", onFile("Write", filepath.Join(home, "notes.txt")), `"deny"`},
		exchange{"shell", onFile("Write", filepath.Join(beside, "a.js")), ""},
		exchange{"shell", onFile("Write", user.Path(".git", "config")), `"deny"`},
	)
}

func TestAPatchNamesFilesFromWhereItsCommandGoes(t *testing.T) {
	patch := func(start, file string) string {
		return bash(start + " && apply_patch <<'E'\n*** Begin Patch\n*** Add File: " + file + "\n+x\n*** End Patch\nE")
	}
	play(t, withLessons(t), "codex", `"session_id":"1"`,
		exchange{"shell", patch("cd gen", "a.go"), "Generated"},
		exchange{"shell", patch("cd 'web'", "gen/a.go"), ""},
		exchange{"shell", patch("cd web", "../a.go"), ""},
		exchange{"shell", patch("true", "gen/a.go"), "Generated"},
	)
}
