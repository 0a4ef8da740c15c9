package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
)

const repairAdvice = "Seatbelt cannot start inside another sandbox, such as an IDE's. A dev container works instead: `devinify init --devcontainer`"

func findProgram() (string, error) {
	const program = "/usr/bin/sandbox-exec"
	if !safefile.Exists(program) {
		return "", errors.New("this macOS has no " + program + ", so nothing was run. Use a dev container: `devinify init --devcontainer`")
	}
	return program, nil
}

func bootID() string {
	id, _ := syscall.Sysctl("kern.bootsessionuuid")
	return id
}

func selfPath() string {
	path, _ := os.Executable()
	return path
}

// confined is a command in Seatbelt. It shares the supervisor's process group.
type confined struct{ cmd *exec.Cmd }

func confine(j *jail, argv []string) (*confined, error) {
	args := seatbeltArguments(j, protect.Real(os.TempDir()))
	cmd := exec.Command(j.Program, slices.Concat(args, []string{"--"}, argv)...)
	cmd.Dir, cmd.Env = j.Dir, j.environment(j.state("tmp"))
	return &confined{cmd}, nil
}

func (c *confined) start() error { return c.cmd.Start() }

func (c *confined) wait() { _ = c.cmd.Wait() }

func (c *confined) signal(signal syscall.Signal) {
	// A terminal sends Ctrl-C to the whole group by itself.
	if signal != syscall.SIGINT || !isTerminal(os.Stdin) {
		_ = c.cmd.Process.Signal(signal)
	}
}

func runInForeground(cmd *exec.Cmd) error {
	if !isTerminal(os.Stdin) {
		return proc.Run(cmd)
	}
	// Only our own process group may read the terminal.
	cmd.SysProcAttr = nil
	return cmd.Run()
}

// Seatbelt needs no last step, and has no mounts to look after.
const lastStepName = "devinify-confine"

func lastStep(string, []string) error { return errors.ErrUnsupported }

func hold(string) *os.File { return nil }

func signalChanges(string) {}
