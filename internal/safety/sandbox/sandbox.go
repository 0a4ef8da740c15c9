// Package sandbox runs a command where it can harm only the project: in
// bubblewrap on Linux and Seatbelt on macOS.
//
// The command can write the project, and a temp folder and package caches that
// the project keeps. The home folder is hidden but for its toolchains;
// credentials and the machine's sockets are out of reach; there is no network
// unless it is asked for. Nothing is ever run unconfined. Five rules hold:
//
//   - The sandbox itself changes nothing in the user's tree, and hides nothing from git.
//   - The kernel refuses changes to git's config and hooks, and to the settings that make a host run a program.
//   - If such a file is new, the command fails and names it.
//   - If a hidden or protected file is replaced from outside, the command is ended.
//   - The command gives the same result as outside, or fails and names the sandbox.
//
// Each command has a supervisor, which is this program started again, outside
// the sandbox. It works out the jail, runs the command in it, and writes the
// notes. It does so even if the command and its caller are killed. Sandboxes do not
// nest on most systems, so a command that is already in one of ours stays in that.
//
// On Linux these limits remain, besides those in the manual:
//
//   - A socket that appears after the start, outside the hidden folders, is cut
//     off only with the network on, and only from Linux 7.1.
//   - Before Linux 6.12, a command with the network can make no Unix socket if the
//     machine has abstract ones. That breaks tools such as tsx.
//   - Paths are checked and then mounted, so a hostile command could race a second one as it starts.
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
	setup setup
	used  atomic.Bool
}

// A setup is what all of a project's commands have in common.
type setup struct {
	Root    string
	Store   string // see storeFor
	Program string // bwrap or sandbox-exec
	Git     string // empty if it is not installed
}

// Spec is a command to confine.
type Spec struct {
	Argv        []string `json:"-"`
	Dir         string   // absolute, or from the project's root; it must be inside the project or Writable
	Writable    string   // one more folder that can be written, such as a temporary copy of the project
	Network     bool     // share the machine's network, loopback included
	ReadOnlyGit bool     // git can read, but cannot stage, commit or move a ref
	Quiet       bool     // name the hidden values only if the command fails
	Outlive     bool     // keep running after this process and its context end; start it with cmd.Start
}

// A request is what a supervisor is told, besides the command's arguments.
type request struct {
	setup
	Spec
	MayJoin bool // run in the shared sandbox, if one is open; see Share
}

// Open returns the sandbox for a project, or an error that says how to get a working one.
// On first use, and after a reboot or an upgrade, it probes the sandbox with writes that must not arrive.
func Open(ctx context.Context, project *config.Project) (*Sandbox, error) {
	program, err := findProgram()
	if err != nil {
		return nil, err
	}
	s := &Sandbox{setup: setup{Root: protect.Real(project.Root), Program: program}}
	if git, err := exec.LookPath("git"); err == nil {
		s.setup.Git = git
	}
	if isConfined() {
		return s, nil
	}
	if err := s.checkWritable(s.setup.Root); err != nil {
		return nil, err
	}
	if s.setup.Store, err = storeFor(s.setup.Root); err != nil {
		return nil, err
	}
	if err := s.proveOnce(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// checkWritable fails if there would be no sandbox left, were a command able to write dir.
func (s *Sandbox) checkWritable(dir string) error {
	holds := func(path string) bool { return path != "" && protect.Inside(dir, protect.Real(path)) }
	if holds(os.Getenv("HOME")) || holds("/tmp") {
		return fmt.Errorf("a sandbox that can write all of %s protects nothing.\n"+
			"Run it in a project's own folder, which `devinify init` or `git init` marks", dir)
	}
	for _, unconfined := range []string{s.setup.Program, s.setup.Git, selfPath()} {
		if !strings.HasPrefix(unconfined, "/proc/") && holds(unconfined) {
			return fmt.Errorf("%s is inside the project, where a confined command could change it: "+
				"take its folder off PATH", unconfined)
		}
	}
	return nil
}

// Command prepares a confined command, as proc.Command does an ordinary one. Killing
// its process group ends all that it started. Its ExtraFiles and Env reach the command.
func (s *Sandbox) Command(ctx context.Context, spec Spec) (*exec.Cmd, error) {
	return s.command(ctx, spec, false)
}

func (s *Sandbox) command(ctx context.Context, spec Spec, mayJoin bool) (*exec.Cmd, error) {
	if len(spec.Argv) == 0 {
		return nil, errors.New("no command to run")
	}
	spec.Dir = resolveFrom(s.setup.Root, spec.Dir)
	isInside := protect.Inside(s.setup.Root, spec.Dir)
	if spec.Writable != "" {
		spec.Writable = resolveFrom(s.setup.Root, spec.Writable)
		if err := s.checkWritable(spec.Writable); err != nil {
			return nil, err
		}
		isInside = isInside || protect.Inside(spec.Writable, spec.Dir)
	}
	if !isInside {
		return nil, fmt.Errorf("%s is outside the project", spec.Dir)
	}
	if _, err := os.Stat(spec.Dir); err != nil {
		return nil, err
	}
	if spec.Outlive {
		ctx = context.WithoutCancel(ctx)
	}
	if isConfined() {
		if !spec.Quiet {
			note("this already runs in a sandbox, whose limits hold in place of these")
		}
		cmd := proc.Command(ctx, spec.Argv[0], spec.Argv[1:]...)
		cmd.Dir = spec.Dir
		cmd.Env = cmd.Environ()
		return cmd, nil
	}
	withholdDescriptors(spec.Argv)
	// The hidden values are named once.
	spec.Quiet = spec.Quiet || s.used.Swap(true)
	return supervisorCommand(ctx, request{s.setup, spec, mayJoin})
}

// Run runs a command on this process's own streams, and returns its exit code.
// When ctx ends, the command is interrupted.
func (s *Sandbox) Run(ctx context.Context, spec Spec) (int, error) {
	// These are the limits of a shared sandbox. Its many commands need not each name the hidden values.
	mayJoin := spec.Network && spec.ReadOnlyGit
	spec.Quiet = spec.Quiet || mayJoin
	cmd, err := s.command(ctx, spec, mayJoin)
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

// Share keeps one sandbox open until stop is called. Meanwhile, on Linux, each `devinify sandbox --network
// --read-only-git` in this project runs in it, so that a server or a page lasts from one command to the next.
// stop ends all that is left. Its error names the files that are new and could make git or a host run a program.
func (s *Sandbox) Share(ctx context.Context) (stop func() error, err error) {
	if isConfined() {
		return func() error { return nil }, nil
	}
	spec := Spec{Network: true, ReadOnlyGit: true, Outlive: true}
	j, err := newJail(request{setup: s.setup, Spec: spec}, false)
	if err != nil {
		return nil, err
	}
	end, err := s.startShared(ctx, spec)
	if err != nil {
		return nil, err
	}
	return func() error {
		end()
		return j.checkPlanted()
	}, nil
}

// Installed reports whether the program that a command names exists.
func Installed(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil || errors.Is(err, exec.ErrDot) || strings.Contains(name, "/") && safefile.Exists(name)
}

func resolveFrom(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = dir + "/" + path
	}
	return protect.Real(path)
}

// readSettings reads a small file. A confined command may have left a pipe or something huge in its place.
func readSettings(path string) ([]byte, error) { return safefile.ReadSmall(path, 1<<20) }
