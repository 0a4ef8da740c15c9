package proc

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// KillMarked kills the processes whose environment has an entry NAME=VALUE that only the caller
// gives out. So it finds those that have left their group, or outlived an earlier caller.
func KillMarked(entry string) {
	// One may start another meanwhile.
	for range 10 {
		pids := marked(entry)
		if len(pids) == 0 {
			return
		}
		for _, pid := range pids {
			if process, err := os.FindProcess(pid); err == nil {
				_ = process.Kill()
			}
		}
	}
}

// marked finds none on Windows, which does not show another process's environment.
func marked(entry string) (pids []int) {
	add := func(id string) {
		if pid, err := strconv.Atoi(id); err == nil && pid != os.Getpid() {
			pids = append(pids, pid)
		}
	}
	switch runtime.GOOS {
	case "linux":
		processes, _ := os.ReadDir("/proc")
		for _, process := range processes {
			environment, _ := os.ReadFile("/proc/" + process.Name() + "/environ")
			if slices.ContainsFunc(bytes.Split(environment, []byte{0}), func(e []byte) bool { return string(e) == entry }) {
				add(process.Name())
			}
		}
	case "darwin":
		listing, _ := exec.Command("/bin/ps", "-xEww", "-o", "pid=,command=").Output()
		for line := range strings.Lines(string(listing)) {
			if strings.Contains(strings.TrimSpace(line)+" ", " "+entry+" ") {
				add(strings.Fields(line)[0])
			}
		}
	}
	return pids
}
