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
	"github.com/devinify/devinify/internal/memory/gate"
	"github.com/devinify/devinify/internal/safety/guard"
)

// DefaultTimeout is how long a check may run.
const DefaultTimeout = 10 * time.Minute

// Checks says how checks are run. The zero value runs them unconfined and approves nothing.
type Checks struct {
	// Command prepares argv to run in dir, as in a sandbox. release is called when it has ended.
	Command func(ctx context.Context, argv []string, dir string) (cmd *exec.Cmd, release func(), err error)

	// Approve answers the guard's "ask". It is never called for a "deny".
	Approve func(command, reason string) bool

	// Doubt gives a reason to ask about a check that the guard allows, or nothing. It may be nil.
	Doubt func() string

	Timeout time.Duration // 0 is DefaultTimeout
}

// Request describes a line that is to run in this machine's shell.
func Request(line, dir string) guard.Request {
	request := guard.Request{Line: line, Dir: dir}
	if proc.FindShell().PowerShell {
		request.Shell = guard.PowerShell
	}
	return request
}

func shellFor(check string) []string {
	shell := proc.FindShell()
	if shell.PowerShell {
		return shell.Argv(check)
	}
	return shell.Argv(strictPipelines(check))
}

// judge returns the reason for which a person must approve a check, if there is one.
// Its error, like a result's, completes a sentence that starts with the check.
func (p *Planner) judge(ctx context.Context, dir, check string, save bool) (question string, err error) {
	request := Request(check, dir)
	request.Saves = save
	judged, err := gate.Check(ctx, p.project(), request, gate.Options{Lessons: true, Guard: true})
	if denial := judged.Match.Denial(); denial != "" {
		return "", errors.New("is denied. " + strings.TrimSuffix(denial, "."))
	}
	if err := cmp.Or(err, judged.RulesErr); err != nil {
		return "", fmt.Errorf("cannot be judged: %w", err)
	}
	verdict := judged.Verdict
	reason := strings.TrimSuffix(verdict.Reason, ".")
	if verdict.Decision == guard.Allow {
		reason = ""
		if p.Checks.Doubt != nil {
			reason = p.Checks.Doubt()
		}
	}
	switch {
	case verdict.Decision == guard.Allow && reason == "":
		return "", nil
	case verdict.Decision == guard.Deny:
		return "", errors.New("is denied by the guard: " + reason)
	case p.Checks.Approve == nil:
		return "", errors.New("needs a person's approval, which only a terminal can give: " + reason)
	}
	return reason, nil
}

// admit refuses a new check that this caller could never run.
func (p *Planner) admit(ctx context.Context, check string) error {
	if strings.TrimSpace(check) == "" {
		return nil
	}
	if _, err := p.judge(ctx, p.project().Root, check, false); err != nil {
		return fmt.Errorf("the check `%s` %w", p.project().Redact(check), err)
	}
	return nil
}

// result is how a check ended.
type result struct {
	err      error
	ran      bool // false if it says nothing about the work: it was refused, stopped or could not start
	lastLine string
}

// String completes a sentence that starts with the check.
func (r result) String() string {
	switch {
	case r.err != nil:
		return r.err.Error()
	case r.lastLine == "":
		return "passed."
	}
	return "passed: " + r.lastLine
}

// runningVariable lists the checks that are under way above this process, so that none can start itself for ever.
const runningVariable = "DEVINIFY_RUNNING_CHECKS"

func (p *Planner) run(ctx context.Context, dir, check string) result {
	question, err := p.judge(ctx, dir, check, true)
	if err != nil {
		return result{err: err}
	}
	if question != "" && !p.Checks.Approve(check, question) {
		return result{err: errors.New("was not approved")}
	}
	running, self := os.Getenv(runningVariable), fmt.Sprintf("<%s %s>", dir, check)
	if strings.Contains(running, self) {
		return result{err: errors.New("runs itself")}
	}
	timeout := cmp.Or(p.Checks.Timeout, DefaultTimeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	prepare := p.Checks.Command
	if prepare == nil {
		prepare = unconfined
	}
	cmd, release, err := prepare(limited, shellFor(check), dir)
	if err != nil {
		return result{err: fmt.Errorf("cannot be run: %w", err)}
	}
	defer release()
	var output tail
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.Env = append(cmd.Environ(), runningVariable+"="+running+self)

	err = proc.Run(cmd)
	switch {
	case err == nil:
		return result{ran: true, lastLine: output.lastLine(p.project())}
	case ctx.Err() != nil:
		return result{err: fmt.Errorf("was stopped: %w", ctx.Err())}
	case limited.Err() != nil:
		return result{ran: true, err: fmt.Errorf("did not end within %s%s", timeout, output.show(p.project()))}
	case cmd.ProcessState == nil:
		return result{err: fmt.Errorf("cannot be run: %w", err)}
	}
	return result{ran: true, err: fmt.Errorf("failed with exit code %d%s", proc.ExitCode(cmd.ProcessState), output.show(p.project()))}
}

func unconfined(ctx context.Context, argv []string, dir string) (*exec.Cmd, func(), error) {
	cmd := proc.Command(ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	return cmd, func() {}, nil
}
