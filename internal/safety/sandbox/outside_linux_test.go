package sandbox_test

import (
	"io"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

// These tests are about a user who goes on working while a confined command runs.

// meanwhile runs one script outside while a confined command waits, and then lets that run another.
func meanwhile(t *testing.T, u *testkit.User, outside, inside string, flags ...string) testkit.Result {
	t.Helper()
	cmd, output := started(t, u, "echo ready; until test -e go; do sleep 0.02; done; "+inside, flags...)
	u.OK("sh", "-ec", outside+"; touch go")
	stdout, err := io.ReadAll(output)
	testkit.Must(t, err)
	_ = cmd.Wait()
	u.OK("rm", "go")
	return testkit.Result{Stdout: string(stdout), Stderr: cmd.Stderr.(*strings.Builder).String(), Code: cmd.ProcessState.ExitCode()}
}

func TestASecretStaysHiddenWhenItsFileIsSaved(t *testing.T) {
	t.Parallel()
	const key = "made-up-credential"
	for _, c := range []struct {
		name, file, before, save string
		ends                     bool
	}{
		{"replaced", ".env", "API_KEY=" + key, "sed -i s/^/A/ .env", true},
		{"renamed away", "web/.env", "API_KEY=" + key, "mv web/.env web/old; cp web/old web/.env", true},
		{"removed and written", "id_rsa", key, "rm id_rsa; echo " + key + " > id_rsa", true},
		{"its folder replaced", "web/.env", "API_KEY=" + key, "cp -r web new; mv web old; mv new web", true},
		{"edited in place", ".env", "API_KEY=" + key, "echo TOKEN=" + key + " >> .env", false},
		{"the first key", ".env", "PORT=1\n", "echo API_KEY=" + key + " >> .env", true},
		{"a copy of the example", ".env", "API_KEY=\n", "sed -i s/=/=" + key + "/ .env", true},
		{"a tracked file", "tracked/.env", "PORT=1\n", "echo API_KEY=" + key + " >> tracked/.env", true},
		{"no key", ".env", "PORT=1\n", "sed -i s/1/2/ .env", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, map[string]string{c.file: c.before, ".env.example": "API_KEY=\n"})
			u.Run("sh", "-c", "git add .env.example; git add tracked")
			got := meanwhile(t, u, c.save, "cat "+c.file)
			wasEnded := got.Code == 1 && strings.Contains(got.Stderr, "was ended, because "+c.file)
			if strings.Contains(got.Stdout, key) || wasEnded != c.ends || !c.ends && got.Code != 0 {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestASwitchMayRewriteATrackedEnv(t *testing.T) {
	t.Parallel()
	u := withBranch(t, map[string]string{".env": "APP_SECRET=first-made-up\n"}, "echo APP_SECRET=second-made-up > .env")
	if got := mustRun(t, u, "git switch -q topic && cat .env"); got != "APP_SECRET=second-made-up\n" {
		t.Errorf("got %q", got)
	}
}

func TestACommandIsEndedOnceGitsConfigLiesOpen(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	got := meanwhile(t, u, "git config user.email me@example.com", "sleep 3600")
	if got.Code != 1 || !strings.Contains(got.Stderr, ".git/config was replaced") {
		t.Errorf("got %+v", got)
	}
}

func TestTheUsersWorkStaysAsTheyLeftIt(t *testing.T) {
	t.Parallel()
	for _, work := range []string{
		"git remote add upstream https://git.example/b; git config user.email me@example.com; git config alias.mine '!echo'",
		"echo OPENAI_BASE_URL=http://127.0.0.1:1/v1 > .env; echo true > .git/hooks/pre-push",
		"echo mine > .claude/settings.json; echo mine > .claude/settings.local.json",
		"git switch -q topic",
	} {
		var states []string
		for _, hasServer := range []bool{false, true} {
			u := withBranch(t, map[string]string{".claude/settings.json": "{}"}, "echo {} > .mcp.json")
			if hasServer {
				meanwhile(t, u, work, "true")
			} else {
				u.OK("sh", "-ec", work)
			}
			git := u.OK("sh", "-c", "git status -s; git ls-files -v; git config --local -l; ls .git .git/hooks")
			states = append(states, git+snapshot(t, u.Dir, ".git"))
		}
		if states[0] != states[1] {
			t.Errorf("%s:\n%s", work, difference(states[0], states[1]))
		}
	}
}

func TestOrdinaryWorkOutsideDisturbsNothing(t *testing.T) {
	t.Parallel()
	u := withBranch(t, map[string]string{".mcp.json": "{}", ".gitignore": "go\n.env\n", ".env": "API_KEY=made-up"}, "echo 2 > app")
	got := meanwhile(t, u, "git switch -q topic; echo mine > .mcp.json; git commit -qam mine; git gc -q", "cat app")
	if got.Code != 0 || got.Stdout != "2\n" {
		t.Errorf("got %+v", got)
	}
}
