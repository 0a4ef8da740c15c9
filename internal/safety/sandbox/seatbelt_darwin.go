package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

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

func confine(l *layout, req request, argv []string) (*confined, error) {
	args := seatbeltArguments(l, protect.Real(os.TempDir()))
	cmd := exec.Command(req.Program, slices.Concat(args, []string{"--"}, argv)...)
	cmd.Dir, cmd.Env = req.Dir, l.environment(req.Dir, l.dirs.temp)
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

func (c *confined) kill() { _ = c.cmd.Process.Kill() }

func runInForeground(cmd *exec.Cmd) error {
	if !isTerminal(os.Stdin) {
		return proc.Run(cmd)
	}
	// Only our own process group may read the terminal.
	cmd.SysProcAttr = nil
	return cmd.Run()
}

// Seatbelt needs no last step and no watcher.
const lastStepName = "devinify-confine"

func lastStep(string, []string) error { return errors.ErrUnsupported }

type folderWatcher struct {
	changed chan os.Signal
	ticks   <-chan time.Time
}

func newFolderWatcher() *folderWatcher { return &folderWatcher{} }

func (*folderWatcher) add([]string) bool { return false }

func (*folderWatcher) stop() {}
