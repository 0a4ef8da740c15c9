//go:build unix

package proc_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/testkit"
)

// Each test hands a pipe to a grandchild that would sleep for an hour. The pipe ends only when it is dead.

func TestRunEndsWhatTheCommandLeftBehind(t *testing.T) {
	read, write, err := os.Pipe()
	testkit.Must(t, err)
	cmd := proc.Command(t.Context(), "sh", "-c", "sleep 3600 & echo started")
	cmd.Stdout = write
	testkit.Must(t, proc.Run(cmd))
	testkit.Must(t, write.Close())
	if output, _ := io.ReadAll(read); string(output) != "started\n" {
		t.Errorf("output = %q", output)
	}
}

func TestGroupEndsWhenItsParentIsKilled(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		cmd := proc.Command(context.Background(), "sh", "-c", "sleep 3600 & wait")
		cmd.Stdout = os.Stdout
		testkit.Must(t, proc.Start(cmd))
		_, _ = os.Stdout.WriteString("started\n")
		testkit.Must(t, proc.Wait(cmd))
	}
	parent := exec.Command(os.Args[0], "-test.run="+t.Name())
	parent.Env = append(os.Environ(), "BE_THE_PARENT=1")
	stdout, err := parent.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, parent.Start())
	output := bufio.NewReader(stdout)
	if line, _ := output.ReadString('\n'); line != "started\n" {
		t.Fatalf("the parent said %q", line)
	}
	testkit.Must(t, parent.Process.Kill())
	_, err = io.ReadAll(output)
	testkit.Must(t, err)
	_ = parent.Wait()
}
