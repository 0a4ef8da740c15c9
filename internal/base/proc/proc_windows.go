package proc

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
}

func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// KillGroup kills pid and its descendants.
func KillGroup(pid int) error {
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(pid)).Run()
}

// Windows finds descendants only through a living parent, whose number may now be another's.
func killLeftovers(int) {}

// Windows has no process group to tie to our life.
func tether(int) {}

// ExitCode is a finished process's code.
func ExitCode(state *os.ProcessState) int { return state.ExitCode() }
