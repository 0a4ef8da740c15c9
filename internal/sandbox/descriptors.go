//go:build linux || darwin

package sandbox

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// withholdDescriptors keeps from the command what this process's own parent left open, which may be
// a socket or a file outside. One that the command names, as in `diff <(a) <(b)`, is meant for it.
func withholdDescriptors(argv []string) {
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		named := slices.ContainsFunc(argv, func(arg string) bool { return strings.HasSuffix(arg, "/fd/"+entry.Name()) })
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 && !named {
			syscall.CloseOnExec(fd)
		}
	}
}
