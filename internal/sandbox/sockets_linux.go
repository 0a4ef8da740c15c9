package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/devinify/devinify/internal/safefile"
)

// Unix sockets lead out of a sandbox, and a read-only mount does not stop a
// connection. Most are in the hidden folders, and the others are blocked one by
// one. With the network comes a kind that has no file, and that needs Landlock.

// blockSockets also reports whether the machine has any abstract socket.
func (l *layout) blockSockets() (abstract bool) {
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		abstract = abstract || strings.Contains(line, " @")
		if _, path, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); ok && l.visible("/"+path) && !strings.HasPrefix(path, "dev/") {
			if info, err := os.Lstat("/" + path); err == nil && info.Mode()&os.ModeSocket != 0 {
				l.block("/" + path)
			}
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

// Bubblewrap cannot apply Landlock, so this program runs once more, inside and under this name, to do that.
const lastStep = "/dev/devinify-confine"

func (b *invocation) scopeSockets(spec *Spec) bool {
	self, err := os.Executable()
	if err != nil || !safefile.Exists(self) || landlockVersion() < landlockAbstract {
		return false
	}
	b.add("--ro-bind", self, lastStep)
	spec.Argv = slices.Concat([]string{lastStep}, spec.Argv)
	return true
}

// This is in init, on the main thread, so that it holds for every program that links the package.
func init() {
	if len(os.Args) > 1 && os.Args[0] == lastStep {
		fmt.Fprintln(os.Stderr, "sandbox:", execWithoutSockets(os.Args[1:]))
		os.Exit(127)
	}
}

func execWithoutSockets(argv []string) error {
	limits := unix.LandlockRulesetAttr{Scoped: unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET}
	if landlockVersion() >= landlockNamed {
		// To limit any use of files is also to forbid moving them between folders, unless that is granted back.
		limits.Handled_access_fs = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX | unix.LANDLOCK_ACCESS_FS_REFER
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&limits)), unsafe.Sizeof(limits), 0)
	if errno == 0 && limits.Handled_access_fs != 0 {
		root, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		moves := unix.LandlockPathBeneathAttr{Allowed_access: unix.LANDLOCK_ACCESS_FS_REFER, Parent_fd: int32(root)}
		_, _, errno = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&moves)), 0, 0, 0)
	}
	if errno == 0 {
		_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0)
	}
	if errno != 0 {
		return fmt.Errorf("cannot cut off the machine's sockets: %w", errno)
	}
	program, err := exec.LookPath(argv[0])
	if program == "" {
		return err
	}
	if err = syscall.Exec(program, argv, os.Environ()); err == syscall.ENOEXEC { //nolint:errorlint // Exec returns a bare errno
		err = syscall.Exec("/bin/sh", slices.Concat([]string{"sh", program}, argv[1:]), os.Environ())
	}
	return fmt.Errorf("%s: %w", argv[0], err)
}
