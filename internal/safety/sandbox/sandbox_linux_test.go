package sandbox_test

import (
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/devinify/devinify/internal/base/testkit"
)

// Everything here happens in throw-away folders, and to servers that the test itself starts.

func newUser(t *testing.T, files map[string]string) *testkit.User {
	t.Helper()
	testkit.Need(t, "bwrap")
	u := testkit.NewUser(t, files)
	u.OK("git", "init", "-q")
	return u
}

func confined(u *testkit.User, script string, flags ...string) testkit.Result {
	return u.Run("devinify", slices.Concat([]string{"sandbox"}, flags, []string{"--", "sh", "-c", script})...)
}

func mustRun(t *testing.T, u *testkit.User, script string, flags ...string) string {
	t.Helper()
	result := confined(u, script, flags...)
	if result.Code != 0 {
		t.Fatalf("%s: exit %d\n%s%s", script, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// mustFail runs each script in a subshell of one sandbox.
func mustFail(t *testing.T, u *testkit.User, scripts ...string) {
	t.Helper()
	var all strings.Builder
	for i, script := range scripts {
		fmt.Fprintf(&all, "(%s) >/dev/null && echo 'script %d went through'\n", script, i)
	}
	if output := mustRun(t, u, all.String()+"true"); output != "" {
		t.Errorf("%sof %q", output, scripts)
	}
}

// mustRefuse expects a script to fail with a note from the sandbox.
func mustRefuse(t *testing.T, u *testkit.User, script string) testkit.Result {
	t.Helper()
	got := confined(u, script)
	if got.Code == 0 || !strings.Contains(got.Stderr, "devinify sandbox: ") {
		t.Errorf("%s: %+v", script, got)
	}
	return got
}

// snapshot lists a folder's files with their modes and contents, less any folders of the names to skip.
func snapshot(t *testing.T, dir string, skip ...string) string {
	t.Helper()
	var list strings.Builder
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if entry.IsDir() && slices.Contains(skip, entry.Name()) {
			return fs.SkipDir
		}
		content, _ := os.ReadFile(path)
		if info, err := entry.Info(); err == nil {
			fmt.Fprintf(&list, "%s %s %q\n", path, info.Mode(), content)
		}
		return nil
	})
	return strings.ReplaceAll(list.String(), dir, "")
}

func TestStreamsAndExitCode(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"my 项目/a.txt": ""})
	u.Dir = u.Path("my 项目")
	for _, flag := range []string{"--network=false", "--network"} {
		got := u.Pipe("in", "devinify", "sandbox", flag, "sh", "-c", "cat; ls; echo err >&2; exit 7")
		if want := (testkit.Result{Stdout: "ina.txt\n", Stderr: "err\n", Code: 7}); got != want {
			t.Errorf("%s: got %+v", flag, got)
		}
	}
	if got := u.Run("devinify", "sandbox", "npm test"); got.Code != 127 || !strings.Contains(got.Stderr, "sh -c") {
		t.Errorf("a missing program: %+v", got)
	}
}

func TestWritesStayInside(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	testkit.Write(t, filepath.Join(u.Home, ".config/devinify/config.toml"), "")
	outside := testkit.Tree(t, map[string]string{"file": "kept"})
	testkit.Must(t, os.Symlink(outside, u.Path("link")))
	before := snapshot(t, outside) + snapshot(t, filepath.Join(u.Home, ".config"))
	mustFail(t, u, "echo > ~/.bashrc", "echo > link/file", "echo > "+outside+"/file",
		"echo > ~/.config/devinify/config.toml", "mkdir ~/.config/devinify/trusted", "echo > ~/.cache/devinify/sandbox/../../../x")
	mustRun(t, u, `echo a > made && echo b > "$TMPDIR/t" && echo c > "$XDG_CACHE_HOME/c"`)
	if got := mustRun(t, u, `cat made "$XDG_CACHE_HOME/c"; cat /tmp/t`); got != "a\nc\nb\n" {
		t.Errorf("the project, the temp folder and the cache should last: %q", got)
	}
	if after := snapshot(t, outside) + snapshot(t, filepath.Join(u.Home, ".config")); after != before {
		t.Errorf("files outside changed:\n%s", after)
	}
}

func TestSecretsAreOutOfReach(t *testing.T) {
	t.Parallel()
	const key = "made-up-credential"
	u := newUser(t, map[string]string{
		"terraform.tfvars": `db_password = "` + key + `"`, "test/terraform.tfstate": key, "terraform.tfstate.backup": key,
		"config/secrets.production.yml": key, ".dev.vars.staging": "TOKEN=" + key, "plain.tfvars": `region = "north"`,
		".env":        "# OLD_KEY=" + key + "\nDB_NAME=app_test\nDB_PATH=./test.db\nPORT=3000\nAPI_KEY=" + key + "\nODD=" + key + "\nDB=postgres://u:" + key + "@localhost/db\nPEM=\"a\n" + key + "=\"\n",
		"broken/.env": "PEM=-----BEGIN\n" + key + "\n" + key + "-a1b2c3d4==\n", "apps/web/.env": "TOKEN=" + key, "deploy/id_rsa": key, "services/a/src/main/resources/dev/.env": "TOKEN=" + key, ".env.example": "API_KEY=\n",
	})
	for _, name := range []string{".ssh/id_ed25519", ".aws/credentials", ".config/devinify/logins/site.json", ".cache/devinify/browser/x", "other/.env"} {
		testkit.Write(t, filepath.Join(u.Home, name), key)
	}
	testkit.Write(t, filepath.Join(u.Home, ".npmrc"), "fund=false\n//registry.example/:_authToken="+key+"\n")
	u.OK("git", "remote", "add", "origin", "https://me:"+key+"@git.example/x")
	u.Env = append(u.Env, "GITHUB_TOKEN="+key, "DATABASE_URL=postgres://u:"+key+"@db.example/x", "SSH_AUTH_SOCK=/"+key, "ORDINARY=kept")
	for _, flag := range []string{"--network=false", "--network"} {
		result := confined(u, "env; cat /proc/[0-9]*/environ .env .env.example; grep -rs '' . ~", flag)
		got := result.Stdout + result.Stderr
		if i := strings.Index(got, key); i >= 0 {
			t.Errorf("%s: a credential can be read: %s", flag, got[max(i-80, 0):i])
		}
		for _, want := range []string{"ORDINARY=kept", "PORT=3000", "API_KEY=\n", "fund=false", "north",
			"DB_NAME=app_test\nDB_PATH=./test.db\n", "API_KEY=hidden-by-devinify-sandbox\n", "API_KEY, ODD, DB, PEM in .env", "$GITHUB_TOKEN"} {
			if !strings.Contains(got, want) {
				t.Errorf("%s: %q is missing", flag, want)
			}
		}
	}
}

func TestToolchainsInTheHomeFolder(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	testkit.Write(t, filepath.Join(u.Home, "tools/v1/lib/greeting"), "hello")
	testkit.Write(t, filepath.Join(u.Home, "tools/v1/bin/greet"), "#!/bin/sh\ncat \"${0%/*}/../lib/greeting\"")
	testkit.Must(t, os.Chmod(filepath.Join(u.Home, "tools/v1/bin/greet"), 0o755))
	u.Env = append(u.Env, "PATH="+filepath.Join(u.Home, "tools/v1/bin")+":"+os.Getenv("PATH"))
	if got := mustRun(t, u, "greet"); got != "hello" {
		t.Errorf("got %q", got)
	}
	mustFail(t, u, "echo > ~/tools/v1/bin/greet")
}

func TestNetworkAndSockets(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl")
	u := newUser(t, nil)
	answer := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "reached") })
	server := httptest.NewServer(answer)
	defer server.Close()
	if got := confined(u, "curl -s "+server.URL); got.Code == 0 {
		t.Error("loopback was reached with no --network")
	}
	if got := mustRun(t, u, "curl -s "+server.URL, "--network"); got != "reached" {
		t.Errorf("got %q", got)
	}
	abstract := fmt.Sprint("devinify-test-", os.Getpid())
	for address, option := range map[string]string{
		u.Path("s"): "--unix-socket s", filepath.Join(u.Home, "s"): "--unix-socket ~/s", "@" + abstract: "--abstract-unix-socket " + abstract,
	} {
		listener, err := net.Listen("unix", address)
		testkit.Must(t, err)
		defer listener.Close()
		go func() { _ = http.Serve(listener, answer) }()
		script := "curl -s " + option + " http://localhost/"
		if u.OK("sh", "-c", script) != "reached" || confined(u, script).Stdout != "" || confined(u, script, "--network").Stdout != "" {
			t.Errorf("%s should be reachable outside only", address)
		}
	}
}

func TestGitWorks(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"a": "a", ".env": "MODEL=tracked", "service/.devinify/config.toml": ""})
	testkit.Write(t, filepath.Join(u.Home, ".gitconfig"), "[commit]\ngpgsign = true\n")
	u.OK("git", "add", "-A")
	mustRun(t, u, "git commit -qm one && echo b > b && git stash -u && test ! -e b && git stash pop && git add -A && git commit -qm two")
	if got := u.OK("git", "show", "--stat", "--format=", "--name-only"); got != "b\n" {
		t.Errorf("the commit holds %q", got)
	}

	main, worktree := u.Dir, filepath.Join(testkit.Tree(t, nil), "worktree")
	u.OK("git", "worktree", "add", "-q", worktree)
	for _, u.Dir = range []string{worktree, filepath.Join(main, "service")} {
		mustRun(t, u, "echo c > c && git add c && git commit -qm three")
		mustRefuse(t, u, "echo > "+main+"/.git/hooks/pre-commit")
		mustRefuse(t, u, "git config a.b c")
		mustRefuse(t, u, "echo > "+main+"/.git/worktrees/worktree/commondir")
		confined(u, "echo changed > "+main+"/a")
	}
	u.Dir = worktree
	mustFail(t, u, "echo 'gitdir: elsewhere' > .git", "rm .git")
	if got := testkit.Read(t, filepath.Join(main, "a")); got != "a" {
		t.Errorf("a file outside the project became %q", got)
	}
}

func TestInitialisedProject(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.OK("devinify", "init", "--guard")
	if got := mustRun(t, u, "devinify lesson add 'Use pnpm' && devinify brief"); !strings.Contains(got, "Use pnpm") {
		t.Errorf("got %q", got)
	}
	mustRefuse(t, u, "echo > .cursor/hooks.json")
	mustRefuse(t, u, "echo > .devinify/config.toml")
}

func TestGitsFolderMayLieElsewhere(t *testing.T) {
	t.Parallel()
	for _, pointer := range []string{`ln -s "$0" .git`, `echo "gitdir: $0" > .git`} {
		u := newUser(t, map[string]string{"a": "a"})
		elsewhere := filepath.Join(testkit.Tree(t, nil), "project.git")
		u.OK("sh", "-c", `mv .git "$0" && `+pointer, elsewhere)
		mustRun(t, u, "git add a && git commit -qm one && git tag v1")
		mustRefuse(t, u, "echo > "+elsewhere+"/hooks/pre-commit")
		if got := u.OK("git", "log", "--format=%s", "v1"); got != "one\n" {
			t.Errorf("%s: %q", pointer, got)
		}
		mustRefuse(t, u, "rm .git && git init -q && git config core.pager x")
	}
}

func TestAGitFileOpensNoOtherRepository(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	other := u.Dir
	u.OK("git", "init", "-q", "--bare", "bare.git")
	for _, gitDir := range []string{other + "/.git", other + "/bare.git"} {
		u.Dir = testkit.Tree(t, map[string]string{".git": "gitdir: " + gitDir + "\n"})
		mustFail(t, u, "echo > "+gitDir+"/HEAD")
		mustRefuse(t, u, "git status")
	}
}

func TestAFailureNamesTheSandbox(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl")
	u := newUser(t, map[string]string{".mcp.json": "{}", "id_rsa": "key", "data": "kept"})
	testkit.Write(t, filepath.Join(u.Home, "notes"), "")
	for script, cause := range map[string]string{
		"mv data ~/data":              "can be written",
		"mv data ../data":             "can be written",
		"mv data /run/data":           "can be written",
		"cat ~/notes 2>&1":            "notes is hidden",
		"cat id_rsa":                  "id_rsa is hidden",
		"rm .mcp.json":                "cannot be removed",
		"curl -sS http://127.0.0.1:1": "--network",
	} {
		if got := mustRefuse(t, u, script); !strings.Contains(got.Stderr, cause) {
			t.Errorf("%s: %+v", script, got)
		}
	}
	if got := confined(u, "cat data missing"); got.Stdout != "kept" || strings.Contains(got.Stderr, "sandbox") {
		t.Errorf("a failure of the command's own: %+v", got)
	}
}

func TestALinkInTheTempFolderLeadsNoMountOutside(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	outside := testkit.Tree(t, nil)
	mustRun(t, u, "ln -s /oldroot"+outside+" ~/.config/git")
	testkit.Write(t, filepath.Join(u.Home, ".config/git/config"), "[user]\nname = me\n")
	if got := mustRun(t, u, "git config user.name") + u.OK("ls", "-A", outside); got != "me\n" {
		t.Errorf("got %q", got)
	}
}

func TestNeverRunsUnconfined(t *testing.T) {
	t.Parallel()
	for program, message := range map[string]string{
		"":                                 "apt-get install bubblewrap",
		"echo 'no namespaces' >&2; exit 1": "no namespaces",
		unconfiningProgram + `; exec "$@"`: "a write that had to fail went through",
	} {
		u := testkit.NewUser(t, nil)
		bin := testkit.Tree(t, nil)
		if program != "" {
			testkit.Must(t, os.WriteFile(filepath.Join(bin, "bwrap"), []byte("#!/bin/sh\n"+program), 0o755))
		}
		u.Env = append(u.Env, "PATH="+bin)
		got := u.Run("devinify", "sandbox", "/bin/sh", "-c", "echo > ran")
		if _, err := os.Stat(u.Path("ran")); got.Code != 1 || !strings.Contains(got.Stderr, message) || err == nil {
			t.Errorf("with bwrap as %q: %+v", program, got)
		}
	}
}

// A stand-in for a broken bubblewrap, which goes to the folder and confines nothing.
const unconfiningProgram = `while [ "$1" != -- ]; do [ "$1" = --chdir ] && cd "$2"; shift; done; shift`

func TestOddHomes(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	project := u.Dir
	u.Dir = u.Home
	if got := confined(u, "true"); got.Code != 1 || !strings.Contains(got.Stderr, "project's own folder") {
		t.Errorf("in the home folder: %+v", got)
	}
	u.Dir = project
	for _, home := range []string{"", "/proc/none"} {
		u.Env = append(u.Env, "HOME="+home)
		mustRun(t, u, `mkdir -p "$XDG_CACHE_HOME"`)
	}
}
