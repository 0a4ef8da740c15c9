package sandbox

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// hold opens a file without reading it. It leaves out sockets, which their servers replace all the time.
func hold(path string) *os.File {
	if info, err := os.Lstat(path); err != nil || info.Mode()&os.ModeSocket != 0 {
		return nil
	}
	file, _ := os.OpenFile(path, unix.O_PATH, 0)
	return file
}

// signalChanges has this process get SIGIO when a file in the folder is written, made or renamed.
// It uses dnotify, because inotify has few instances for each user and takes milliseconds to close.
// Where it fails, the supervisor's ticks remain.
func signalChanges(folder string) {
	const modify, create, rename, multishot = 0x2, 0x4, 0x10, 0x80000000 // DN_* in <fcntl.h>
	if fd, err := unix.Open(folder, unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err == nil {
		_, _, _ = syscall.Syscall(unix.SYS_FCNTL, uintptr(fd), unix.F_NOTIFY, modify|create|rename|multishot)
	}
}
