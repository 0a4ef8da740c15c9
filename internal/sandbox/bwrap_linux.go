package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/devinify/devinify/internal/proc"
)

const repairAdvice = "bubblewrap needs user namespaces: on Ubuntu, install apparmor-profiles and enable bwrap-userns-restrict; a container must permit them"

func findProgram() (string, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return "", errors.New("the sandbox needs bubblewrap, so nothing was run. Install it: `sudo apt-get install bubblewrap`, or the same with dnf or pacman")
	}
	return program, nil
}

func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}

// An invocation is bwrap's arguments, and the files that they refer to by number.
type invocation struct {
	args  []string
	files []*os.File
	err   error
}

func (b *invocation) add(args ...string) { b.args = append(b.args, args...) }

func (b *invocation) pass(file *os.File) string {
	b.files = append(b.files, file)
	return strconv.Itoa(2 + len(b.files))
}

func (b *invocation) data(content []byte) string {
	fd, err := unix.MemfdCreate("devinify", unix.MFD_CLOEXEC)
	if err != nil {
		b.err = err
		return ""
	}
	file := os.NewFile(uintptr(fd), "data")
	if _, err := file.WriteAt(content, 0); err != nil {
		b.err = err
	}
	return b.pass(file)
}

func (b *invocation) close() {
	for _, file := range b.files {
		_ = file.Close()
	}
}

func (s *Sandbox) confine(ctx context.Context, spec Spec) (*exec.Cmd, func(), error) {
	places, err := lockPlaces(ctx, s.paths.Root)
	if err != nil {
		return nil, nil, err
	}
	l := s.layOut(spec.Network, "/tmp")
	stage := newStage(l, spec)
	l.ignorePlaceholders()
	abstractSockets := l.blockSockets()
	alive, err := places.hold(l)
	if err != nil {
		places.release(true)
		return nil, nil, fmt.Errorf("cannot keep the protected files from being made: %w", err)
	}

	b := &invocation{args: []string{s.program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"}}
	b.add("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--chdir", spec.Dir, "--sync-fd", b.pass(alive))
	if places.janitor != nil && !spec.Outlive {
		b.add("--info-fd", b.pass(places.onDuty))
	}
	b.mount(l, stage)
	scoped := spec.Network && b.scopeSockets(&spec)
	if spec.Network {
		b.add("--share-net")
	}
	if filter := syscallFilter(spec.Network && !scoped && abstractSockets); filter != nil {
		b.add("--seccomp", b.data(filter))
	}
	argv := slices.Concat(b.args, []string{"--"}, spec.Argv)
	if spec.Outlive {
		// Bubblewrap dies with its parent, so it gets one that stays.
		argv = slices.Concat([]string{"/bin/sh", "-c", `"$@"; exit $?`, "sandbox"}, argv)
	}
	cmd := proc.Command(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", l.environment(spec.Dir), b.files
	release := func() {
		defer b.close()
		_ = alive.Close()
		gone := places.release(cmd.Process == nil || errors.Is(cmd.Process.Signal(syscall.Signal(0)), os.ErrProcessDone))
		if reportSetAside(cmd, l.undoTampering()); gone && stage != nil {
			stage.clear(cmd)
		}
	}
	if b.err != nil {
		release()
		return nil, nil, b.err
	}
	return cmd, release, nil
}

func (b *invocation) mount(l *layout, stage *stage) {
	var sealed []string // empty folders that turn read-only once all is in place
	for _, r := range l.ordered() {
		switch inMemory := l.inMemory(r.path); {
		case stage != nil && r.path == stage.root:
			b.add("--bind", stage.dir, r.path)
		case r.access == writable:
			b.add("--bind", r.path, r.path)
		case r.access == reserved && isFolder(r.path):
			// This costs half as much as a read-only mount, and whatever is forced into it is thrown away.
			b.add("--perms", "0555", "--tmpfs", r.path)
		case r.access == readable:
			b.add("--ro-bind", r.path, r.path)
		case r.access == rewritten && inMemory:
			b.add("--file", b.data(r.content), r.path)
		case r.access == rewritten || r.access == reserved:
			b.add("--ro-bind-data", b.data(r.content), r.path)
		case r.access == blocked && !isFolder(r.path):
			b.add("--ro-bind", os.DevNull, r.path)
		case r.access == scratch:
			b.add("--perms", "1777", "--tmpfs", r.path)
		default:
			b.add("--tmpfs", r.path)
			if sealed = append(sealed, r.path); r.access == hidden {
				b.furnishHome(l)
			}
		}
	}
	for _, dir := range sealed {
		b.add("--remount-ro", dir)
	}
}

func (l *layout) inMemory(path string) bool {
	above := l.accessTo(filepath.Dir(path))
	return above == hidden || above == scratch
}

// furnishHome provides for the tools that no variable can point at another folder.
func (b *invocation) furnishHome(l *layout) {
	for _, name := range []string{".config", ".cache"} {
		b.add("--tmpfs", filepath.Join(l.paths.Home, name))
	}
	b.add("--file", b.data([]byte("store-dir="+l.env["pnpm_config_store_dir"]+"\n")), filepath.Join(l.paths.Home, ".config", "pnpm", "rc"))
	if maven := filepath.Join(l.paths.Home, ".m2"); l.cache != "" && !l.holdsRule(maven, readable, writable) {
		b.add("--symlink", l.cache, maven)
	}
}

// runInForeground passes Ctrl-C on to the command, which is in a session of its own.
func runInForeground(cmd *exec.Cmd) error {
	kill := cmd.Cancel
	cmd.Cancel = func() error {
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", cmd.Process.Pid))
		if leader, err := strconv.Atoi(strings.TrimSpace(string(children))); err == nil && syscall.Kill(-leader, syscall.SIGINT) == nil {
			return nil
		}
		return kill()
	}
	return proc.Run(cmd)
}
