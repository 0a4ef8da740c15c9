package sandbox_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"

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
		if rest, _ := io.ReadAll(output); string(rest) != farewell {
			t.Errorf("%s: output %q", signal, rest)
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
