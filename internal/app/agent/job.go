package agent

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/base/proc"
)

const (
	maxLogBytes = 256 << 20
	// A daemon that has left the job's group can hold its output open for ever.
	outputGrace = 2 * time.Second
)

// A job is a command that was started.
type job struct {
	number  int
	line    string
	cmd     *exec.Cmd
	log     jobLog
	stopped bool

	ended  chan struct{}
	logErr error // why the log is not whole; set before ended
}

// start starts the command. With outlive, it can go on after this process.
func (j *job) start(outlive bool) error {
	j.cmd.Stdout, j.cmd.Stderr = j.log.File, j.log.File
	copied := make(chan error, 1)
	if shell := proc.FindShell(); shell.PowerShell {
		copied <- nil
	} else {
		pipe, err := j.log.copyFromPipe(shell, copied)
		if err != nil {
			return err
		}
		defer pipe.Close()
		j.cmd.Stdout, j.cmd.Stderr = pipe, pipe
	}
	begin := proc.Start
	if outlive {
		begin = (*exec.Cmd).Start
	}
	if err := begin(j.cmd); err != nil {
		return err
	}
	go func() {
		defer close(j.ended)
		_ = proc.Wait(j.cmd)
		select {
		case j.logErr = <-copied:
		case <-time.After(outputGrace):
		}
	}()
	go j.guardDisk()
	return nil
}

// copyFromPipe has cat copy a new pipe into the log, and reports on done. Given the file itself, a POSIX
// shell's `echo > /dev/stderr` would empty it; given a pipe to us, a job could not outlive us.
func (l *jobLog) copyFromPipe(shell proc.ShellProgram, done chan<- error) (*os.File, error) {
	from, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer from.Close()
	var complaint strings.Builder
	copier := exec.Command(shell.Path, "-c", "exec cat")
	copier.Stdin, copier.Stdout, copier.Stderr = from, l.File, &complaint
	proc.Detach(copier)
	if err := copier.Start(); err != nil {
		return nil, errors.Join(err, to.Close())
	}
	go func() {
		defer close(done)
		if copier.Wait() != nil {
			done <- fmt.Errorf("cannot save the command's output: %s", strings.TrimSpace(complaint.String()))
		}
	}()
	return to, nil
}

func (j *job) guardDisk() {
	for ticks := time.Tick(10 * watchEvery); !j.hasEnded(); <-ticks {
		if j.log.size() > maxLogBytes {
			j.kill()
		}
	}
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

// report gives the model the output that it has not had, and the job's state.
func (j *job) report() (tool.Result, error) {
	ended := j.hasEnded()
	output := strings.TrimRight(j.log.unreported(), "\n")
	state := "Exit code 0."
	switch {
	case !ended:
		state = fmt.Sprintf("Still running in the background as job %d: use read_job and stop_job.", j.number)
	case j.stopped:
		state = fmt.Sprintf("Job %d was stopped.", j.number)
	case j.logErr != nil:
		return tool.Text(output, j.logErr)
	case j.log.size() > maxLogBytes:
		return tool.Text(output, errors.New("the command was stopped for printing more than 256 MiB"))
	case !j.cmd.ProcessState.Success():
		return tool.Text(output, fmt.Errorf("exit code %d", proc.ExitCode(j.cmd.ProcessState)))
	}
	return tool.Text(strings.TrimLeft(output+"\n\n"+state, "\n"), nil)
}
