package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/devinify/devinify/internal/proc"
	"github.com/devinify/devinify/internal/tool"
)

const (
	watchEvery = 25 * time.Millisecond
	// A command that has printed a local address and then stays this quiet is a server.
	serverQuiet = 1500 * time.Millisecond
	// How much of its output's start and end a model gets.
	headBytes, tailBytes = 2000, 5500
	maxShownAtOnce       = 1 << 20
	maxLogBytes          = 256 << 20
)

var (
	terminalCodes = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)|[\x00-\x08\x0b-\x1f\x7f]`)
	})
	localAddress = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(https?://)?(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):\d{2,5}[\w/.-]*`)
	})
)

// A job is a command that was started.
type job struct {
	number  int
	line    string
	cmd     *exec.Cmd
	release func() // frees what the sandbox holds for it
	ended   chan struct{}

	log             *os.File
	logName         string
	shown, reported int64 // how much of the log the person, and the model, have had
	address         string
	stopped         bool
}

// begin follows a started job to its end, and ends one that would fill the disk.
func (j *job) begin() {
	j.release = sync.OnceFunc(j.release)
	go func() {
		_ = proc.Wait(j.cmd)
		j.release()
		close(j.ended)
	}()
	go func() {
		for ticks := time.Tick(10 * watchEvery); !j.hasEnded(); <-ticks {
			if j.size() > maxLogBytes {
				j.kill()
			}
		}
	}()
}

func (j *job) hasEnded() bool {
	select {
	case <-j.ended:
		return true
	default:
		return false
	}
}

func (j *job) stop() {
	if !j.hasEnded() {
		j.stopped = true
		j.kill()
		<-j.ended
	}
}

func (j *job) kill() { _ = proc.KillGroup(j.cmd.Process.Pid) }

func (j *job) size() int64 {
	info, err := j.log.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

func (j *job) text(from, to int64) string {
	data, _ := io.ReadAll(io.NewSectionReader(j.log, from, to-from))
	return terminalCodes().ReplaceAllString(strings.ToValidUTF8(string(data), ""), "")
}

// show passes new output on to the person, and reports whether there was any.
func (j *job) show(to io.Writer) bool {
	size := j.size()
	if size <= j.shown {
		return false
	}
	text := j.text(max(j.shown, size-maxShownAtOnce), size)
	j.shown = size
	_, _ = io.WriteString(to, text)
	if j.address == "" {
		j.address = localAddress().FindString(text)
	}
	return true
}

// watch shows the job's output until it ends, patience runs out or, if asked, it turns out to be a server.
func (j *job) watch(ctx context.Context, patience time.Duration, untilServing bool, to io.Writer) {
	defer j.show(to)
	deadline, ticks, lastOutput := time.After(patience), time.Tick(watchEvery), time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-j.ended:
			return
		case <-deadline:
			return
		case <-ticks:
			if j.show(to) {
				lastOutput = time.Now()
			} else if untilServing && j.address != "" && time.Since(lastOutput) > serverQuiet {
				return
			}
		}
	}
}

// report gives the model the output that it has not had, and the job's state.
func (j *job) report() (tool.Result, error) {
	ended := j.hasEnded()
	from, to := j.reported, j.size()
	j.reported = max(from, to)
	var output string
	if skipped := to - from - headBytes - tailBytes; skipped > 0 {
		output = fmt.Sprintf("%s\n[%d bytes left out. The whole output is in %s.]\n%s", j.text(from, from+headBytes), skipped, j.logName, j.text(to-tailBytes, to))
	} else {
		output = j.text(from, to)
	}
	output = strings.TrimRight(output, "\n")
	state := "Exit code 0."
	switch {
	case !ended:
		state = fmt.Sprintf("Still running in the background as job %d: use read_job and stop_job.", j.number)
	case j.stopped:
		state = fmt.Sprintf("Job %d was stopped.", j.number)
	case to > maxLogBytes:
		return tool.Text(output, errors.New("the command was stopped for printing more than 256 MiB"))
	case !j.cmd.ProcessState.Success():
		return tool.Text(output, fmt.Errorf("exit code %d", proc.ExitCode(j.cmd.ProcessState)))
	}
	return tool.Text(strings.TrimLeft(output+"\n\n"+state, "\n"), nil)
}
