package sandbox_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/safety/sandbox"
	"github.com/devinify/devinify/internal/web/browser/browsertest"
)

// inWorktree moves a user to a linked worktree beside a project with one commit, and returns that project's folder.
func inWorktree(t *testing.T) (u *testkit.User, main string) {
	u = newUser(t, map[string]string{"a": "one\n", ".mcp.json": "{}"})
	main, worktree := u.Dir, filepath.Join(testkit.Tree(t, nil), "worktree")
	u.OK("sh", "-c", `git add -A && git commit -qm start && git worktree add -q "$0" && echo API_KEY=made-up > .env`, worktree)
	u.Dir = worktree
	return u, main
}

func TestReadOnlyGit(t *testing.T) {
	t.Parallel()
	u, main := inWorktree(t)
	for _, u.Dir = range []string{u.Dir, main} {
		before := snapshot(t, main+"/.git")
		got := mustRun(t, u, "echo two > a; git log --format=%s; git status -suno; git diff --numstat", "--read-only-git")
		if got != "start\n M a\n1\t1\ta\n" {
			t.Errorf("got %q", got)
		}
		for _, script := range []string{"git commit -am a", "git add a", "git branch b", "git update-ref -d refs/heads/worktree", "git tag v1"} {
			if got := confined(u, script, "--read-only-git"); got.Code == 0 || !strings.Contains(got.Stderr, "git's folder is read-only") {
				t.Errorf("%s: %+v", script, got)
			}
		}
		if after := snapshot(t, main+"/.git"); after != before {
			t.Errorf("git's folder changed:\n%s", difference(before, after))
		}
	}
}

func TestWorkInTheMainCheckoutLeavesAWorktreesCommandAlone(t *testing.T) {
	t.Parallel()
	u, main := inWorktree(t)
	work := "(cd " + main + "; git config user.name me; sed -i s/^/A/ .env .mcp.json; git commit -qam mine; git gc -q)"
	got := meanwhile(t, u, work, "cat a; ls -A "+main+"; ! git config a.b c 2> /dev/null", "--read-only-git")
	if got != (testkit.Result{Stdout: "one\n.git\n"}) {
		t.Errorf("got %+v", got)
	}
}

func TestOurToolsWorkInAWorktree(t *testing.T) {
	t.Parallel()
	u, _ := inWorktree(t)
	browsertest.User(t, u)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><p>Plain</p><script>document.body.append("Scr" + "ipted")</script>`)
	}))
	defer server.Close()
	got := mustRun(t, u, "set -e; web_scraper "+server.URL+"; web_scraper browse open "+server.URL+`
		devinify plan new 'Some work' --step Build --check 'test -f a'; devinify plan done 1; devinify verify`,
		"--network", "--read-only-git")
	if !strings.Contains(got, "Plain") || !strings.Contains(got, "Scripted") {
		t.Errorf("got %q", got)
	}
}

func TestOneMoreWritableFolder(t *testing.T) {
	u := newUser(t, map[string]string{"modules/a": "a", "committed.key": "fixture"})
	u.OK("git", "add", "committed.key")
	dir := testkit.Tree(t, map[string]string{".env": "API_KEY=made-up\n", "committed.key": "fixture"})
	testkit.Must(t, os.Symlink(u.Path("modules"), filepath.Join(dir, "modules")))
	box := open(t, u)
	argv := []string{"sh", "-c", "cat .env modules/a committed.key > made && touch modules/b"}
	for _, spec := range []sandbox.Spec{{Argv: argv, Dir: dir}, {Argv: argv, Writable: u.Home}, {Argv: argv, Writable: "/"}} {
		if _, err := box.Command(t.Context(), spec); err == nil {
			t.Errorf("%+v was accepted", spec)
		}
	}
	cmd, err := box.Command(t.Context(), sandbox.Spec{Argv: argv, Dir: dir, Writable: dir, Quiet: true})
	testkit.Must(t, err)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if got := testkit.Read(t, filepath.Join(dir, "made")); got != "API_KEY=hidden-by-devinify-sandbox\nafixture" {
		t.Errorf("got %q", got)
	}
}
