// Package sandbox runs a command where it can harm only the project: in
// bubblewrap on Linux and Seatbelt on macOS. The command gives the same result
// as outside, or fails with a note that names the sandbox as the cause.
//
// It can write the project, and a temp folder and package caches that the
// project keeps. The home folder is hidden but for its toolchains; credentials
// and the machine's sockets are out of reach; there is no network unless it is
// asked for. Nothing is ever run unconfined: on first use, and after a reboot
// or an upgrade, Open probes the sandbox with writes that must not arrive.
//
// Each command has a supervisor, which is this program started again, outside
// the sandbox. It works out the layout, runs the command, has package review
// undo any change that would make a host or git run code, and writes the notes.
// It does so even if the command and its caller are killed.
//
// On Linux these limits remain:
//
//   - A socket that appears after the start, outside the hidden folders, is cut
//     off only with the network on, and only from Linux 7.1.
//   - Before Linux 6.12, a command with the network can make no Unix socket if the
//     machine has abstract ones. That breaks tools such as tsx.
//   - Paths are checked and then mounted, so a hostile command could race a second one as it starts.
//   - A command sees its private copies as they were when it started.
//   - A part of a host's folder with more than 500 files or 4 MiB is read-only, not copied.
//     If git tracks it, the limits are 10,000 files and 64 MiB.
//   - A sandbox cannot start inside another where user namespaces do not nest, as for root.
//   - Where there are private copies, git goes by a file's size and whole second, as with
//     core.checkStat=minimal. It misses a replacement that keeps both, until it runs outside.
//   - Descriptors that the caller left open are closed, unless the command names one, as in diff <(a) <(b).
//   - /dev/shm is new for each command.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
)

// Sandbox confines commands to one project. It is safe for concurrent use, and needs no closing.
type Sandbox struct {
	root    string
	program string // bwrap or sandbox-exec
	store   string // see projectDirs
	used    atomic.Bool
}

// Spec is a command to confine.
type Spec struct {
	Argv    []string
	Dir     string // absolute, or from the project's root; it must be inside the project
	Network bool   // share the machine's network, loopback included
	Quiet   bool   // name the hidden values only if the command fails
	Outlive bool   // keep running after this process and its context end; start it with cmd.Start
}

// Open returns the sandbox for a project, or an error that says how to get a working one.
func Open(ctx context.Context, project *config.Project) (*Sandbox, error) {
	paths := protect.For(project)
	for _, private := range []string{paths.Home, protect.Real("/tmp")} {
		if private != "" && protect.Inside(paths.Root, private) {
			return nil, fmt.Errorf("the project here is %s, and a sandbox that can write all of that protects nothing.\n"+
				"Run it in a project's own folder, which `devinify init` or `git init` marks", paths.Root)
		}
	}
	program, err := findProgram()
	if err != nil {
		return nil, err
	}
	for _, trusted := range []string{program, selfPath()} {
		if !strings.HasPrefix(trusted, "/proc/") && protect.Inside(paths.Root, protect.Real(trusted)) {
			return nil, fmt.Errorf("%s is inside the project, where a confined command could change it: take its folder off PATH", trusted)
		}
	}
	store, err := storeFor(paths.Root)
	if err != nil {
		return nil, err
	}
	s := &Sandbox{root: paths.Root, program: program, store: store}
	if err := s.proveOnce(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// Command prepares a confined command, as proc.Command does an ordinary one. Killing
// its process group ends all that it started. Its ExtraFiles and Env reach the command.
func (s *Sandbox) Command(ctx context.Context, spec Spec) (*exec.Cmd, error) {
	if len(spec.Argv) == 0 {
		return nil, errors.New("no command to run")
	}
	dir := spec.Dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(s.root, dir)
	}
	dir = protect.Real(dir)
	if !protect.Inside(s.root, dir) {
		return nil, fmt.Errorf("%s is outside the project", dir)
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	if spec.Outlive {
		ctx = context.WithoutCancel(ctx)
	}
	withholdDescriptors(spec.Argv)
	nameHidden := false
	if !spec.Quiet {
		nameHidden = !s.used.Swap(true)
	}
	return supervisorCommand(ctx, request{
		Root: s.root, Program: s.program, Store: s.store,
		Dir: dir, Network: spec.Network, NameHidden: nameHidden,
	}, spec.Argv)
}

// A request is what a supervisor is told, besides the command.
type request struct {
	Root, Program, Store string
	Dir                  string
	Network              bool
	NameHidden           bool // name the hidden values even if the command succeeds
	Nested               bool // the command is another supervisor's own
}

// Run runs a command on this process's own streams, and returns its exit code. When ctx ends, the command is interrupted.
func (s *Sandbox) Run(ctx context.Context, spec Spec) (int, error) {
	cmd, err := s.Command(ctx, spec)
	if err != nil {
		return 0, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	err = runInForeground(cmd)
	if cmd.ProcessState == nil {
		return 0, err
	}
	return proc.ExitCode(cmd.ProcessState), nil
}

// Installed reports whether the program that a command names exists.
func Installed(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil || errors.Is(err, exec.ErrDot) || strings.Contains(name, "/") && safefile.Exists(name)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// readSettings reads a small file. A confined command may have left a pipe or something huge in its place.
func readSettings(path string) ([]byte, error) { return safefile.ReadSmall(path, 1<<20) }
