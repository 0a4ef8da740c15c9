package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/gate"
	"github.com/devinify/devinify/internal/safety/guard"
)

// DefaultTimeout is how long a check may run.
const DefaultTimeout = 10 * time.Minute

// Checks says how checks are run. The zero value runs them unconfined and approves nothing.
type Checks struct {
	// Command prepares a check to run, as in a sandbox. release is called when it has ended.
	Command func(context.Context, Launch) (cmd *exec.Cmd, release func(), err error)

	// Approve answers the guard's "ask". It is never called for a "deny".
	Approve func(command, reason string) bool

	// Doubt gives a reason to ask about a check that the guard allows, or nothing. It may be nil.
	Doubt func() string

	Timeout time.Duration // 0 is DefaultTimeout
}

// Launch is the process of a check.
type Launch struct {
	Argv []string
	Dir  string
	Copy string // the temporary copy of the project that Dir is in, if it is in one
}

// judge returns the reason for which a person must approve a check, if there is one.
// Its error, like a result's, completes a sentence that starts with the check.
func (p *Planner) judge(ctx context.Context, check memory.Check, later bool) (question string, err error) {
	request := Request(check.Line, check.Dir)
	request.Saves = true
	judged, err := gate.Check(ctx, p.project(), request, gate.Options{Lessons: true, Guard: true, Later: later})
	if denial := judged.Match.Denial(); denial != "" {
		return "", errors.New("is denied. " + strings.TrimSuffix(denial, "."))
	}
	if err := cmp.Or(err, judged.RulesErr); err != nil {
		return "", fmt.Errorf("cannot be judged: %w", err)
	}
	question = strings.TrimSuffix(judged.Verdict.Reason, ".")
	switch judged.Verdict.Decision {
	case guard.Deny:
		return "", errors.New("is denied by the guard: " + question)
	case guard.Allow:
		question = ""
		if p.Checks.Doubt != nil {
			question = p.Checks.Doubt()
		}
	}
	if question != "" && p.Checks.Approve == nil {
		return "", errors.New("needs a person's approval, which only a terminal can give: " + question)
	}
	return question, nil
}

// admit refuses a new check that this caller could never run. It runs nothing.
func (p *Planner) admit(ctx context.Context, checks ...string) error {
	for _, check := range checks {
		_, err := shellFor(check)
		if err == nil && strings.TrimSpace(check) != "" {
			_, err = p.judge(ctx, memory.Check{Dir: p.project().Root, Line: check}, true)
		}
		if err != nil {
			return fmt.Errorf("the check `%s` %w", p.project().Redact(check), err)
		}
	}
	return nil
}

// result is how a check ended.
type result struct {
	err     error
	ran     bool // false if it says nothing about the work: it was refused, stopped or could not start
	noTests bool
	ranOn   worktree.Snapshot
}

// As a shell reports SIGPIPE.
const codeBrokenPipe = 141

// runningVariable lists the checks that are under way above this process, so that none can start itself for ever.
const runningVariable = "DEVINIFY_RUNNING_CHECKS"

// run takes a check through the gate, and runs it in the project.
func (p *Planner) run(ctx context.Context, check memory.Check, env []string) result {
	question, err := p.judge(ctx, check, false)
	if err != nil {
		return result{err: err}
	}
	if question != "" && !p.Checks.Approve(check.Line, question) {
		return result{err: errors.New("was not approved")}
	}
	return p.launch(ctx, check, Launch{Dir: check.Dir}, env)
}

func (p *Planner) launch(ctx context.Context, check memory.Check, launch Launch, env []string) result {
	running, self := os.Getenv(runningVariable), fmt.Sprintf("<%s %s>", check.Dir, check.Line)
	if strings.Contains(running, self) {
		return result{err: errors.New("runs itself")}
	}
	var err error
	launch.Argv, err = shellFor(check.Line)
	if err != nil {
		return result{err: err}
	}
	timeout := cmp.Or(p.Checks.Timeout, DefaultTimeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	prepare := p.Checks.Command
	if prepare == nil {
		prepare = unconfined
	}
	cmd, release, err := prepare(limited, launch)
	if err != nil {
		return result{err: fmt.Errorf("cannot be run: %w", err)}
	}
	defer release()
	printed := output{byName: strings.Contains(check.Line, "--test-name-pattern")}
	cmd.Stdout, cmd.Stderr = &printed, &printed
	cmd.Env = append(append(cmd.Environ(), env...), runningVariable+"="+running+self)

	err = proc.Run(cmd)
	r := result{ran: true, noTests: printed.ranNoTests()}
	switch {
	case ctx.Err() != nil:
		return result{err: fmt.Errorf("was stopped: %w", ctx.Err())}
	case cmd.ProcessState == nil:
		return result{err: fmt.Errorf("cannot be run: %w", err)}
	case limited.Err() != nil:
		r.noTests = false
		r.err = fmt.Errorf("did not end within %s (for a server, use `devinify with-server`)%s", timeout, printed.show(p.project()))
	case proc.ExitCode(cmd.ProcessState) == codeBrokenPipe:
		r.err = errors.New("failed because a command in its pipeline stopped reading before the one ahead of it had ended")
	case err != nil:
		r.err = fmt.Errorf("failed with exit code %d%s", proc.ExitCode(cmd.ProcessState), printed.show(p.project()))
	case r.noTests:
		r.err = fmt.Errorf("ran no tests, which is no pass%s", printed.show(p.project()))
	}
	return r
}

func unconfined(ctx context.Context, launch Launch) (*exec.Cmd, func(), error) {
	cmd := proc.Command(ctx, launch.Argv[0], launch.Argv[1:]...)
	cmd.Dir = launch.Dir
	return cmd, func() {}, nil
}
