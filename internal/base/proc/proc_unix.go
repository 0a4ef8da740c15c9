//go:build unix

package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// KillGroup kills the process group that pid leads.
func KillGroup(pid int) error {
	err := syscall.Kill(-pid, syscall.SIGKILL)
	if errors.Is(err, syscall.ESRCH) {
		return os.ErrProcessDone
	}
	return err
}

func killLeftovers(pid int) { _ = KillGroup(pid) }

// tether adds to the group a shell that waits on a pipe from us. However this
// process ends, the pipe closes and the shell kills the group.
func tether(pid int) {
	watcher := exec.Command("/bin/sh", "-c", "read _; kill -KILL 0")
	watcher.Env = []string{}
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: pid}
	if _, err := watcher.StdinPipe(); err == nil && watcher.Start() == nil {
		go func() { _ = watcher.Wait() }()
	}
}

// ExitCode is a finished process's code as a shell reports it: 128 plus the signal, if one ended it.
func ExitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
