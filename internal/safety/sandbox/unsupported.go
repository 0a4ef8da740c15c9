//go:build !linux && !darwin

package sandbox

import (
	"context"
	"errors"
	"os/exec"
	"runtime"
)

const repairAdvice = "Install WSL 2 and bubblewrap, or use a dev container: `devinify init --devcontainer`"

var errUnsupported = errors.New("there is no sandbox for " + runtime.GOOS + ", so nothing was run. " + repairAdvice)

func findProgram() (string, error) { return "", errUnsupported }

func isConfined() bool { return false }

func bootID() string { return "" }

func selfPath() string { return "" }

func canWrite(string) bool { return false }

func supervisorCommand(context.Context, request) (*exec.Cmd, error) {
	return nil, errUnsupported
}

func runInForeground(*exec.Cmd) error { return errUnsupported }

func withholdDescriptors([]string) {}
