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

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/safety/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.ServeIfAsked()
	os.Exit(m.Run())
}

func TestACommandCanOutliveItsCaller(t *testing.T) {
	u := newUser(t, nil)
	t.Setenv("HOME", u.Home)
	t.Setenv("XDG_CACHE_HOME", "")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	box, err := sandbox.Open(ctx, config.At(u.Dir))
	testkit.Must(t, err)
	if _, err := box.Command(ctx, sandbox.Spec{Argv: []string{"true"}, Dir: ".."}); err == nil {
		t.Error("a folder outside the project was accepted")
	}

	script := "until test -e go; do sleep 0.02; done; echo x > .mcp.json; mv go done; sleep 3600"
	cmd, err := box.Command(ctx, sandbox.Spec{Argv: []string{"sh", "-c", script}, Network: true, Outlive: true})
	testkit.Must(t, err)
	output, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	cancel()
	testkit.Write(t, u.Path("go"), "")
	testkit.Eventually(t, "the command to go on", func() bool { _, err := os.Stat(u.Path("done")); return err == nil })

	testkit.Must(t, proc.KillGroup(cmd.Process.Pid))
	_, _ = io.ReadAll(output)
	_ = cmd.Wait()
	if safefile.Exists(u.Path(".mcp.json")) {
		t.Error(".mcp.json was left behind")
	}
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

const waitForGo = "echo ready; until test -e go; do sleep 0.02; done; rm go; "

func TestARefusedChangeIsUndoneWhileTheCommandRuns(t *testing.T) {
	u := newUser(t, nil)
	cmd, output := started(t, u, "git config core.pager x; mkdir .cursor; echo {} > .cursor/hooks.json; "+waitForGo)
	testkit.Eventually(t, "both changes to be undone", func() bool {
		return !safefile.Exists(u.Path(".cursor/hooks.json")) && !strings.Contains(testkit.Read(t, u.Path(".git/config")), "pager")
	})
	testkit.Write(t, u.Path("go"), "")
	_, _ = io.ReadAll(output)
	if cmd.Wait() == nil {
		t.Error("the command should have failed")
	}
}

func TestACommandThatKeepsTryingIsStopped(t *testing.T) {
	u := newUser(t, nil)
	if got := confined(u, "while :; do echo {} > .mcp.json; done"); got.Code == 0 || safefile.Exists(u.Path(".mcp.json")) {
		t.Errorf("got %+v", got)
	}
}

func TestCommandsSideBySide(t *testing.T) {
	u := newUser(t, nil)
	cmd, output := started(t, u, waitForGo+"echo {} > .mcp.json")
	mustRun(t, u, "git config user.name kept")
	// Either supervisor may be the first to see this.
	mustRefuse(t, u, "echo {} > opencode.json; while test -e opencode.json; do sleep 0.02; done")
	testkit.Write(t, u.Path("go"), "")
	_, _ = io.ReadAll(output)
	_ = cmd.Wait()
	if got := u.OK("sh", "-c", "ls -A; git config --local user.name"); got != ".devinify\n.git\nkept\n" {
		t.Errorf("got %q", got)
	}
}

func TestTheUserCanWorkWhileACommandRuns(t *testing.T) {
	u := newUser(t, map[string]string{".env": "", ".mcp.json": "{}", ".claude/settings.json": "{}"})
	cmd, output := started(t, u, waitForGo+"cat .env")
	u.OK("sh", "-c", `echo API_KEY=made-up >> .env; echo '{"a":1}' | tee .mcp.json .claude/settings.local.json; git config user.name me; touch go`)
	rest, _ := io.ReadAll(output)
	testkit.Must(t, cmd.Wait())
	got := u.OK("sh", "-c", "cat .env .mcp.json .claude/settings.local.json; git config user.name")
	if got != "API_KEY=made-up\n{\"a\":1}\n{\"a\":1}\nme\n" || len(rest) > 0 {
		t.Errorf("the command saw %q, and left %q", rest, got)
	}
}

func TestWhatIsTakenFromTheUserIsSavedAndNotCommitted(t *testing.T) {
	u := newUser(t, map[string]string{"app": "1"})
	u.OK("sh", "-c", "git add -A && git commit -qm start && git switch -qc topic && echo {} > .mcp.json && git add -A && git commit -qm teammate && git switch -q -")
	cmd, output := started(t, u, waitForGo)
	u.OK("sh", "-c", "git switch -q topic && git config alias.mine '!echo mine'")
	testkit.Eventually(t, "git to leave the file alone", func() bool { return u.OK("git", "ls-files", "-v", ".mcp.json") == "S .mcp.json\n" })
	u.OK("sh", "-c", "echo 2 > app && git commit -qam mine && touch go")
	_, _ = io.ReadAll(output)
	_ = cmd.Wait()
	got := u.OK("sh", "-c", "git show --format= --name-only; cat .devinify/history/rejected/*/.mcp.json; git config -f .git/rejected/*/config alias.mine")
	if got != "app\n{}\n!echo mine\n" {
		t.Errorf("got %q", got)
	}
}

func TestAKilledCommandIsReviewedToo(t *testing.T) {
	u := newUser(t, map[string]string{".cursor/rules/a.mdc": "old"})
	// A host would not pick this file up at once, so it waits for the command's end.
	cmd, output := started(t, u, "echo new > .cursor/rules/a.mdc; mkdir .claude; echo x > .claude/run.sh; echo ready; sleep 3600")
	testkit.Must(t, cmd.Process.Kill())
	_, _ = io.ReadAll(output)
	_ = cmd.Wait()
	if safefile.Exists(u.Path(".claude/run.sh")) || testkit.Read(t, u.Path(".cursor/rules/a.mdc")) != "new\n" {
		t.Errorf("left:\n%s", snapshot(t, u.Dir))
	}
}

// killSupervisor leaves a command's file behind, as a power cut would.
func killSupervisor(t *testing.T, u *testkit.User) {
	t.Helper()
	t.Setenv("HOME", u.Home)
	t.Setenv("XDG_CACHE_HOME", "")
	box, err := sandbox.Open(t.Context(), config.At(u.Dir))
	testkit.Must(t, err)
	cmd, err := box.Command(t.Context(), sandbox.Spec{Argv: []string{"sh", "-c", "mkdir .claude; echo x > .claude/run.sh; sleep 3600"}})
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	testkit.Eventually(t, "the file", func() bool { return safefile.Exists(u.Path(".claude/run.sh")) })
	testkit.Must(t, cmd.Process.Kill())
	_ = proc.Wait(cmd)
}

func TestTheNextCommandFinishesForAKilledSupervisor(t *testing.T) {
	u := newUser(t, nil)
	killSupervisor(t, u)
	if got := confined(u, "test ! -e .claude/run.sh"); got.Code != 0 || !strings.Contains(got.Stderr, ".claude/run.sh") {
		t.Errorf("got %+v", got)
	}
}

func TestAFileFromLongAfterACrashIsTheUsers(t *testing.T) {
	u := newUser(t, nil)
	killSupervisor(t, u)
	u.OK("sh", "-c", "touch -c -d yesterday ~/.cache/devinify/sandbox/*/review/run-0/watched.json && echo {} > .mcp.json")
	if got := confined(u, "cat .mcp.json"); got != (testkit.Result{Stdout: "{}\n"}) {
		t.Errorf("got %+v", got)
	}
}

func TestExtraFilesReachTheCommand(t *testing.T) {
	u := newUser(t, nil)
	t.Setenv("HOME", u.Home)
	t.Setenv("XDG_CACHE_HOME", "")
	box, err := sandbox.Open(t.Context(), config.At(u.Dir))
	testkit.Must(t, err)
	for _, network := range []bool{false, true} {
		cmd, err := box.Command(t.Context(), sandbox.Spec{Argv: []string{"sh", "-c", "ls /proc/$$/fd >&3"}, Network: network})
		testkit.Must(t, err)
		read, write, err := os.Pipe()
		testkit.Must(t, err)
		cmd.ExtraFiles = []*os.File{write}
		testkit.Must(t, cmd.Run())
		testkit.Must(t, write.Close())
		// The shell keeps its own output in 10 meanwhile.
		got, _ := io.ReadAll(read)
		if strings.Replace(string(got), "10\n", "", 1) != "0\n1\n2\n3\n" {
			t.Errorf("the command had descriptors %q", got)
		}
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
