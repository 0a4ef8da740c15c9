//go:build unix

package llmapi

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// isDrained reports whether a pipe is empty and has no writer left.
func isDrained(pipe *os.File) bool {
	state := []unix.PollFd{{Fd: int32(pipe.Fd()), Events: unix.POLLIN}}
	_, _ = unix.Poll(state, 0)
	// macOS calls a pipe readable at its end too, but gives what it holds as its size.
	info, err := pipe.Stat()
	holdsData := state[0].Revents&unix.POLLIN != 0 && (runtime.GOOS == "linux" || err == nil && info.Size() > 0)
	return state[0].Revents&unix.POLLHUP != 0 && !holdsData
}
