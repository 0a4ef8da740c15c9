package sandbox_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/helper"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/safety/sandbox"
)

func TestMain(m *testing.M) {
	helper.ServeIfAsked()
	os.Exit(m.Run())
}

// open returns the sandbox that the user would get.
func open(t *testing.T, u *testkit.User) *sandbox.Sandbox {
	t.Helper()
	u.Become(t)
	box, err := sandbox.Open(t.Context(), config.At(u.Dir))
	testkit.Must(t, err)
	return box
}

func TestACommandCanOutliveItsCallerAndIsCheckedIfKilled(t *testing.T) {
	u := newUser(t, nil)
	box := open(t, u)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := box.Command(ctx, sandbox.Spec{Argv: []string{"true"}, Dir: ".."}); err == nil {
		t.Error("a folder outside the project was accepted")
	}

	script := "until test -e go; do sleep 0.02; done; echo x > .mcp.json; mv go done; sleep 3600"
	cmd, err := box.Command(ctx, sandbox.Spec{Argv: []string{"sh", "-c", script}, Network: true, Outlive: true})
	testkit.Must(t, err)
	output, err := cmd.StderrPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	cancel()
	testkit.Write(t, u.Path("go"), "")
	testkit.Eventually(t, "the command to go on", func() bool { _, err := os.Stat(u.Path("done")); return err == nil })

	testkit.Must(t, proc.KillGroup(cmd.Process.Pid))
	notes, _ := io.ReadAll(output)
	if cmd.Wait() == nil || !strings.Contains(string(notes), ".mcp.json") {
		t.Errorf("got %q", notes)
	}
}

// started runs a script that prints a line and then keeps a grandchild alive. Its output ends when all are dead.
func started(t *testing.T, u *testkit.User, script string, flags ...string) (*exec.Cmd, *bufio.Reader) {
	t.Helper()
	cmd := u.Command("devinify", slices.Concat([]string{"sandbox"}, flags, []string{"sh", "-c", script})...)
	read, write, err := os.Pipe()
	testkit.Must(t, err)
	cmd.Stdout, cmd.Stderr = write, &strings.Builder{}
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
	t.Parallel()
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

func TestExtraFilesReachTheCommand(t *testing.T) {
	box := open(t, newUser(t, nil))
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
	t.Parallel()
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
	t.Parallel()
	u := newUser(t, nil)
	script := `exec 40> ~/outside; devinify sandbox bash -c 'echo out >&40; cat "$0"' <(echo named); cat ~/outside`
	if got := u.Run("bash", "-c", script); got.Stdout != "named\n" {
		t.Errorf("got %+v", got)
	}
}

func TestAProjectThatOnlyAnotherUserCanWrite(t *testing.T) {
	t.Parallel()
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
