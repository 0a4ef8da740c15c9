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

func start(j *jail, streams [3]*os.File) (running, error) {
	args := seatbeltArguments(j, protect.Real(os.TempDir()))
	cmd := exec.Command(j.Program, slices.Concat(args, []string{"--"}, j.Argv)...)
	cmd.Dir, cmd.Env = j.Dir, j.environ
	cmd.Stdin, cmd.Stdout, cmd.Stderr = streams[0], streams[1], streams[2]
	return &confined{cmd}, cmd.Start()
}

func (c *confined) wait() int {
	_ = c.cmd.Wait()
	return proc.ExitCode(c.cmd.ProcessState)
}

// Outside a sandbox, anyone can write /tmp.
func isConfined() bool { return os.Getenv(confinedVariable) != "" && !canWrite("/tmp") }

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

// Seatbelt needs no helper inside, and has no mounts to look after.
func serveInside() {}

func hold(string) *os.File { return nil }

func signalChanges(string) {}
