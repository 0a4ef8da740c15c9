//go:build unix

package proc

import (
	"os/exec"
	"syscall"
	"time"
)

// Gently gives a Command a few seconds to clean up when its context ends, before its group is killed.
func Gently(cmd *exec.Cmd) {
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 3 * time.Second
}
