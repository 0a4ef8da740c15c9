package sandbox_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/proc"
	"github.com/devinify/devinify/internal/sandbox"
	"github.com/devinify/devinify/internal/testkit"
)

func TestACommandCanOutliveItsCaller(t *testing.T) {
	u := newUser(t, nil)
	t.Setenv("HOME", u.Home)
	t.Setenv("XDG_CACHE_HOME", "")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	box, err := sandbox.Open(ctx, config.At(u.Dir))
	testkit.Must(t, err)
	if _, _, err := box.Command(ctx, sandbox.Spec{Argv: []string{"true"}, Dir: ".."}); err == nil {
		t.Error("a folder outside the project was accepted")
	}

	script := "until test -e go; do sleep 0.02; done; echo x > .mcp.json; mv go done; sleep 3600"
	cmd, release, err := box.Command(ctx, sandbox.Spec{Argv: []string{"sh", "-c", script}, Network: true, Outlive: true})
	testkit.Must(t, err)
	output, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	release()
	cancel()
	testkit.Write(t, u.Path("go"), "")
	testkit.Eventually(t, "the command to go on", func() bool { _, err := os.Stat(u.Path("done")); return err == nil })

	testkit.Must(t, proc.KillGroup(cmd.Process.Pid))
	_, _ = io.ReadAll(output)
	_ = cmd.Wait()
	testkit.Eventually(t, "the placeholders to go", func() bool { return u.OK("ls", "-A") == ".git\ndone\n" })
}

// started runs a script that prints a line and then keeps a grandchild alive. Its output ends when all are dead.
func started(t *testing.T, u *testkit.User, script string) (*exec.Cmd, *bufio.Reader) {
	t.Helper()
	cmd := u.Command("devinify", "sandbox", "sh", "-c", script)
	read, write, err := os.Pipe()
	testkit.Must(t, err)
	cmd.Stdout = write
	testkit.Must(t, cmd.Start())
	testkit.Must(t, write.Close())
	testkit.Must(t, read.SetReadDeadline(time.Now().Add(time.Minute)))
	output := bufio.NewReader(read)
	if line, _ := output.ReadString('\n'); line != "ready\n" {
		t.Fatalf("got %q", line)
	}
	return cmd, output
}

func TestNothingIsLeftBehind(t *testing.T) {
	u := newUser(t, nil)
	before := snapshot(t, u.Dir)
	for signal, farewell := range map[syscall.Signal]string{syscall.SIGINT: "bye\n", syscall.SIGKILL: ""} {
		cmd, output := started(t, u, "trap 'echo bye; exit 130' INT; setsid sleep 3600 & echo ready; wait")
		testkit.Must(t, cmd.Process.Signal(signal))
		if rest, err := io.ReadAll(output); string(rest) != farewell || err != nil {
			t.Errorf("%s: output %q, %v", signal, rest, err)
		}
		_ = cmd.Wait()
		testkit.Eventually(t, "the project to be as it was", func() bool { return snapshot(t, u.Dir) == before })
	}
}

func TestOneSandboxEndingLeavesAnotherProtected(t *testing.T) {
	u := newUser(t, nil)
	cmd, output := started(t, u, "echo ready; until test -e go; do sleep 0.02; done; rm go; echo x 2>&- > .mcp.json && echo written")
	mustRun(t, u, "true")
	testkit.Write(t, u.Path("go"), "")
	if rest, _ := io.ReadAll(output); len(rest) > 0 {
		t.Errorf("output %q", rest)
	}
	_ = cmd.Wait()
	testkit.Eventually(t, "only .git to be left", func() bool { return u.OK("ls", "-A") == ".git\n" })
}

func TestTheUserCanWriteEnvWhileACommandRuns(t *testing.T) {
	u := newUser(t, map[string]string{".gitignore": "node_modules\r\n.env*\r\n!.env.example\r\n"})
	for range 2 { // the second time, .env is there and empty
		cmd, output := started(t, u, "echo ready; until test -e go; do sleep 0.02; done; rm go; cat .env; echo x 2>&- >> .env")
		if got := u.OK("git", "status", "--short"); got != "?? .gitignore\n" {
			t.Errorf("git sees %q", got)
		}
		u.OK("sh", "-c", "echo API_KEY=made-up >> .env; touch go")
		rest, _ := io.ReadAll(output)
		_ = cmd.Wait()
		if got := u.OK("sh", "-c", "ls -A; test ! -k .env && cat .env; : > .env"); got != ".env\n.git\n.gitignore\nAPI_KEY=made-up\n" || len(rest) > 0 {
			t.Errorf("the command saw %q, and left %q", rest, got)
		}
	}
}

func TestAKilledSandboxIsTidiedToo(t *testing.T) {
	u := newUser(t, map[string]string{".gitignore": ".env\n"})
	cmd, _ := started(t, u, "echo .. > .git/commondir; echo ready; sleep 3600")
	testkit.Must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	testkit.Eventually(t, "the placeholders to go", func() bool { return u.OK("ls", "-A") == ".git\n.gitignore\n" })
	if got := u.OK("sh", "-c", "ls .git/commondir*"); got != ".git/commondir.rejected\n" {
		t.Errorf("got %q", got)
	}
}

func TestAGeneratorGetsAnEmptyFolder(t *testing.T) {
	u := newUser(t, map[string]string{"a": "a", ".mcp.json": "{}", ".github/workflows/ci.yml": "x"})
	u.OK("sh", "-c", "git add -A && git commit -qm one")
	bundle := u.OK("git", "bundle", "create", "-q", "-", "HEAD")
	u.Dir = testkit.Tree(t, nil)
	got := u.Pipe(bundle, "devinify", "sandbox", "sh", "-c", "cat > /tmp/b && git clone -q /tmp/b . && ln -s .github .cursor")
	if files := u.OK("ls", "-A"); got.Code != 0 || !strings.Contains(got.Stderr, ".mcp.json.rejected") ||
		files != ".cursor.rejected\n.git\n.github\n.mcp.json.rejected\na\n" {
		t.Errorf("%+v left %q", got, files)
	}

	u = newUser(t, nil)
	mustRun(t, u, `: create . ; test "$(ls -A)" = .git && ! touch .git/hooks/x && echo a > a && git add a && git commit -qm one`)
	if got := u.OK("sh", "-c", "ls -A; git status --short"); got != ".git\na\n" {
		t.Errorf("got %q", got)
	}
}

// Bubblewrap's flag misses a death in the first moments. A bubblewrap without the flag makes that moment last.
func TestChildrenDieEvenIfBubblewrapMissesTheDeath(t *testing.T) {
	u := newUser(t, nil)
	bin := testkit.Tree(t, nil)
	script := "#!/bin/bash\nargs=(); for a; do [ \"$a\" = --die-with-parent ] || args+=(\"$a\"); done\nexec " + testkit.Need(t, "bwrap") + ` "${args[@]}"`
	testkit.Must(t, os.WriteFile(filepath.Join(bin, "bwrap"), []byte(script), 0o755))
	u.Env = append(u.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	cmd, output := started(t, u, "setsid sleep 100 & echo ready; wait")
	testkit.Must(t, cmd.Process.Kill())
	if _, err := io.ReadAll(output); err != nil {
		t.Error("the command lives on:", err)
	}
	_ = cmd.Wait()
}

func TestInheritedDescriptorsStayOutside(t *testing.T) {
	u := newUser(t, nil)
	script := `exec 40> ~/outside; devinify sandbox bash -c 'echo out >&40; cat "$0"' <(echo named); cat ~/outside`
	if got := u.Run("bash", "-c", script); got.Stdout != "named\n" {
		t.Errorf("got %+v", got)
	}
}

func TestAProjectThatOnlyAnotherUserCanWrite(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can act as another user")
	}
	testkit.Need(t, "bwrap")
	dir, err := os.MkdirTemp("", "others")
	testkit.Must(t, err)
	defer func() { _ = os.RemoveAll(dir) }()
	u := testkit.NewUser(t, nil)
	u.Dir, u.Env = dir, append(u.Env, "HOME=/proc/none")
	u.OK("sh", "-c", `cp "$0" . && chmod 755 . devinify`, testkit.Binary(t, "devinify"))
	cmd := u.Command(u.Path("devinify"), "sandbox", "echo", "ran")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if output, err := cmd.CombinedOutput(); string(output) != "ran\n" {
		t.Errorf("%v: %s", err, output)
	}
}
