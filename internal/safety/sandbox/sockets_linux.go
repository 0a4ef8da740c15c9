package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Unix sockets lead out of a sandbox, and a read-only mount does not stop a
// connection. Most are in the hidden folders, and the others are blocked one by
// one. With the network comes a kind that has no file, and that needs Landlock.

// blockSockets also reports whether the machine has any abstract socket.
func (j *jail) blockSockets() (abstract bool) {
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		abstract = abstract || strings.Contains(line, " @")
		_, path, named := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		path = "/" + path
		if !named || !j.visible(path) || strings.HasPrefix(path, "/dev/") {
			continue
		}
		if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSocket != 0 {
			j.block(path)
		}
	}
	return abstract
}

// The versions of Landlock that can cut off sockets made outside: abstract ones, and then those with a path too.
const (
	landlockAbstract = 6
	landlockNamed    = 9
)

func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// Bubblewrap cannot apply Landlock, so this program runs once more, inside, to do that.
// It is run from an open file, so no path to it has to be shown or trusted.
const lastStepName = "/dev/devinify-confine"

func (b *invocation) withLastStep(argv []string) []string {
	self := b.pass(os.Open(selfPath()))
	b.add("--symlink", "/proc/self/fd/"+self, lastStepName)
	return slices.Concat([]string{lastStepName, self}, argv)
}

// serveInside does not return if this program was started in the sandbox, as its last step or its server.
func serveInside() {
	switch {
	case len(os.Args) > 2 && os.Args[0] == lastStepName:
		exit(127, lastStep(os.Args[1], os.Args[2:]))
	case slices.Equal(os.Args, []string{selfPath(), serveArgument}):
		exit(1, serve())
	}
}

// lastStep returns only if it fails.
func lastStep(self string, argv []string) error {
	fd, err := strconv.Atoi(self)
	if err != nil {
		return err
	}
	syscall.CloseOnExec(fd)
	// Landlock binds only the thread that asks for it.
	runtime.LockOSThread()
	if err := cutOffSockets(); err != nil {
		return fmt.Errorf("cannot cut off the machine's sockets: %w", err)
	}
	program, err := exec.LookPath(argv[0])
	if program == "" {
		return err
	}
	err = syscall.Exec(program, argv, os.Environ())
	if errors.Is(err, syscall.ENOEXEC) {
		err = syscall.Exec("/bin/sh", slices.Concat([]string{"sh", program}, argv[1:]), os.Environ())
	}
	return fmt.Errorf("%s: %w", argv[0], err)
}

// cutOffSockets makes the system calls itself, because go-landlock would bring cgo into a default build.
func cutOffSockets() error {
	if landlockVersion() < landlockAbstract {
		return nil
	}
	limits := unix.LandlockRulesetAttr{Scoped: unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET}
	if landlockVersion() >= landlockNamed {
		// To limit any use of files is also to forbid moving them between folders, unless that is granted back.
		limits.Handled_access_fs = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX | unix.LANDLOCK_ACCESS_FS_REFER
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&limits)), unsafe.Sizeof(limits), 0)
	if errno == 0 && limits.Handled_access_fs != 0 {
		root, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		moves := unix.LandlockPathBeneathAttr{Allowed_access: unix.LANDLOCK_ACCESS_FS_REFER, Parent_fd: int32(root)}
		_, _, errno = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH,
			uintptr(unsafe.Pointer(&moves)), 0, 0, 0)
	}
	if errno == 0 {
		_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0)
	}
	if errno != 0 {
		return errno
	}
	return nil
}
