package sandbox_test

import (
	"context"
	"io"
	"os"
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
