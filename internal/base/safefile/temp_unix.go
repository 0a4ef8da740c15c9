//go:build unix

package safefile

import (
	"os"

	"golang.org/x/sys/unix"
)

const canHold = true

// hold locks the file until the result is closed or the process dies. The
// file itself can be closed sooner, which is when some systems report a full disk.
// Where there are no locks it returns nil, and there nothing counts as abandoned.
func hold(file *os.File) *os.File {
	if unix.Flock(int(file.Fd()), unix.LOCK_EX) != nil {
		return nil
	}
	copied, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(copied), file.Name())
}

func removeUnlessHeld(in tree, name string) {
	file, err := in.OpenFile(name, os.O_WRONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer file.Close()
	if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
		_ = in.Remove(name)
	}
}
