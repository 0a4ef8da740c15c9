package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/safety/sandbox"
)

const (
	defaultWaitSeconds = 30
	maxWaitSeconds     = 1800
	mostRunningJobs    = 16
	watchEvery         = 25 * time.Millisecond

	// With this, `server &` is a job like any other and does not die with its shell.
	prelude = `trap '{ code=$?; set +ux; } 2>/dev/null; kill -0 $! 2>/dev/null && ` +
		`echo "[The command gave exit code $code, ` + leftBehind + `]"; wait' EXIT` + "\n"
	leftBehind = "and what it began with & goes on."
)

func (s *shell) tools() []tool.Tool {
	return []tool.Tool{
		tool.Define(tool.Tool{Name: "execute_command", Destructive: true, OpenWorld: true,
			Description: "Run a shell command. One that starts a server, or outlasts wait_seconds, goes on in the background as a job."}, s.execute),
		tool.Define(tool.Tool{Name: "read_job",
			Description: "Get a background job's new output, after waiting up to wait_seconds for it to end."}, s.readJob),
		tool.Define(tool.Tool{Name: "stop_job", Destructive: true, Description: "Stop a background job."}, s.stopJob),
	}
}

type executeInput struct {
	Command string `json:"command"`
	Dir     string `json:"working_directory,omitempty" jsonschema:"the project's root by default"`
	Wait    int    `json:"wait_seconds,omitempty" jsonschema:"30 by default; raise it for a long build or install"`
}

func (s *shell) execute(ctx context.Context, in executeInput) (tool.Result, error) {
	if strings.TrimSpace(in.Command) == "" {
		return tool.Result{}, errors.New("the command is empty")
	}
	if len(s.running()) >= mostRunningJobs {
		return tool.Result{}, fmt.Errorf("%d jobs are running, which is the limit: stop one first", mostRunningJobs)
	}
	dir, err := safefile.ResolveInside(s.project.Root, in.Dir)
	if err != nil {
		return tool.Result{}, err
	}
	if !safefile.IsDir(dir) {
		return tool.Result{}, fmt.Errorf("working_directory %q is not a folder", in.Dir)
	}
	if err := s.judge(ctx, in.Command, dir); err != nil {
		return tool.Result{}, err
	}
	started, err := s.start(ctx, in.Command, dir)
	if err != nil {
		return tool.Result{}, err
	}
	s.watch(ctx, started, seconds(cmp.Or(max(in.Wait, 0), defaultWaitSeconds)), in.Wait <= 0)
	if ctx.Err() != nil {
		started.stop()
	}
	return started.report()
}

func (s *shell) start(ctx context.Context, line, dir string) (*job, error) {
	program := proc.FindShell()
	script := prelude + line
	if program.PowerShell {
		script = line
	}
	spec := sandbox.Spec{Argv: program.Argv(script), Dir: dir, Outlive: s.options.KeepRunning}
	// A job ends by stop, not with the call that began it.
	cmd, err := s.command(context.WithoutCancel(ctx), spec)
	if err != nil {
		return nil, err
	}
	// Into a pipe, Python would hold back even a server's URL.
	cmd.Env = append(cmd.Env, "PYTHONUNBUFFERED=1", host.ConversationVariable+"="+s.box.Conversation)
	j := &job{number: len(s.jobs) + 1, line: line, cmd: cmd, ended: make(chan struct{})}
	j.log.redact = s.project.Redact
	if j.log.File, j.log.name, err = s.box.CreateOutput(".log"); err == nil {
		err = j.start(spec.Outlive)
	}
	if err != nil {
		_ = j.log.Close()
		return nil, err
	}
	s.jobs = append(s.jobs, j)
	return j, nil
}

// show passes every job's new output on to the person.
func (s *shell) show() {
	for _, j := range s.jobs {
		j.log.show(s.ui.Output, j.hasEnded())
	}
}

// watch shows output until a job ends, timeout runs out or, if asked, the job turns out to be a server.
func (s *shell) watch(ctx context.Context, j *job, timeout time.Duration, untilServing bool) {
	defer j.log.show(s.ui.Output, true)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for ticks := time.Tick(watchEvery); !untilServing || !j.log.serving(); s.show() {
		select {
		case <-ctx.Done():
			return
		case <-j.ended:
			return
		case <-ticks:
		}
	}
}

type stopJobInput struct {
	Job int `json:"job"`
}

type readJobInput struct {
	Job  int `json:"job"`
	Wait int `json:"wait_seconds,omitempty"`
}

func (s *shell) readJob(ctx context.Context, in readJobInput) (tool.Result, error) {
	j, err := s.job(in.Job)
	if err != nil {
		return tool.Result{}, err
	}
	s.watch(ctx, j, seconds(in.Wait), false)
	return j.report()
}

func (s *shell) stopJob(ctx context.Context, in stopJobInput) (tool.Result, error) {
	j, err := s.job(in.Job)
	if err != nil {
		return tool.Result{}, err
	}
	j.stop()
	return s.readJob(ctx, readJobInput{Job: in.Job})
}

func (s *shell) job(number int) (*job, error) {
	if number < 1 || number > len(s.jobs) {
		return nil, fmt.Errorf("there is no job %d", number)
	}
	return s.jobs[number-1], nil
}

func (s *shell) running() (jobs []*job) {
	for _, j := range s.jobs {
		if !j.hasEnded() {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// close ends every job or, with KeepRunning, says where each one is and how to end it.
func (s *shell) close() (kept []string) {
	stopWith := "kill -9 -%d"
	if runtime.GOOS == "windows" {
		stopWith = "taskkill /T /F /PID %d"
	}
	s.show()
	for _, j := range s.running() {
		if !s.options.KeepRunning {
			j.stop()
			continue
		}
		kept = append(kept, fmt.Sprintf("Still running: %s\n  URL:     %s\n  output:  %s\n  stop it: "+stopWith,
			j.line, cmp.Or(j.log.url, "it printed none"), j.log.name, j.cmd.Process.Pid))
	}
	for _, j := range s.jobs {
		j.log.show(s.ui.Output, true)
		_ = j.log.Close()
	}
	return kept
}

func seconds(count int) time.Duration { return time.Duration(min(count, maxWaitSeconds)) * time.Second }
