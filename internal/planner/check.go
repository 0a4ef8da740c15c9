// Package planner is the part of planning that reaches beyond the plan file:
// it runs a step's check, and has a strong model draft and review the plan.
//
// A check is a command out of a file that anyone may have written, so it runs
// only if the guard allows it or a person approves it. A step whose check did
// not succeed stays open.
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

	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/guard"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/proc"
)

// DefaultTimeout is how long a check may run.
const DefaultTimeout = 10 * time.Minute

// Checks says how a step's check is run. The zero value runs it unconfined and approves nothing.
type Checks struct {
	// Command prepares argv to run in dir, as in a sandbox. release is called when it has ended.
	Command func(ctx context.Context, argv []string, dir string) (cmd *exec.Cmd, release func(), err error)

	// Approve answers the guard's "ask". It is never called for a "deny".
	Approve func(command, reason string) bool

	Timeout time.Duration // 0 is DefaultTimeout
}

// Done marks a step done if it has no check or its check succeeds. If the check
// fails, the error ends with the end of its output. No lock is held while it runs.
func Done(ctx context.Context, project *config.Project, number int, checks Checks) (string, error) {
	store := memory.Open(project)
	plan, err := store.Plan(ctx)
	if err == nil {
		err = store.CanChangePlan()
	}
	if err != nil {
		return "", err
	}
	step, err := plan.Step(number)
	if err != nil {
		return "", err
	}
	if step.Done || step.Check == "" {
		return store.Tick(ctx, step)
	}
	if err = checks.admit(ctx, project, step.Check); err == nil {
		err = checks.run(ctx, project, step)
	}
	if err != nil {
		return "", fmt.Errorf("step %d stays open: its check `%s` %w", number, step.Check, err)
	}
	report, err := store.Tick(ctx, step)
	return fmt.Sprintf("The check `%s` passed.\n%s", step.Check, report), err
}

func (c Checks) admit(ctx context.Context, project *config.Project, command string) error {
	g, err := guard.New(project)
	if err != nil {
		return fmt.Errorf("cannot be judged: %w", err)
	}
	verdict := g.Judge(ctx, command, project.Root)
	reason := strings.TrimSuffix(verdict.Reason, ".")
	switch {
	case verdict.Decision == guard.Allow:
		return nil
	case verdict.Decision != guard.Ask:
		return fmt.Errorf("is denied by the guard: %s.\nChange the check in the plan", reason)
	case c.Approve == nil:
		return fmt.Errorf("needs a person's approval: %s.\nAsk the user to run this in a terminal, or change the check in the plan", reason)
	case !c.Approve(command, reason):
		return errors.New("was not approved")
	}
	return nil
}

// runningVariable lists the checks that are under way above this process, so that none can start itself for ever.
const runningVariable = "DEVINIFY_RUNNING_CHECKS"

func (c Checks) run(ctx context.Context, project *config.Project, step memory.Step) error {
	running, self := os.Getenv(runningVariable), fmt.Sprintf("<%d %s>", step.Number, project.Root)
	if strings.Contains(running, self) {
		return errors.New("runs itself")
	}
	timeout := cmp.Or(c.Timeout, DefaultTimeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	prepare := c.Command
	if prepare == nil {
		prepare = unconfined
	}
	cmd, release, err := prepare(limited, proc.Shell(step.Check), project.Root)
	if err != nil {
		return fmt.Errorf("cannot be run: %w", err)
	}
	defer release()
	var output tail
	cmd.Stdout, cmd.Stderr, cmd.Env = &output, &output, append(cmd.Environ(), runningVariable+"="+running+self)

	switch err := proc.Run(cmd); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("was stopped: %w", ctx.Err())
	case limited.Err() != nil:
		return fmt.Errorf("did not end within %s%s", timeout, output.show(project))
	case cmd.ProcessState == nil:
		return fmt.Errorf("cannot be run: %w", err)
	}
	return fmt.Errorf("failed with exit code %d%s", proc.ExitCode(cmd.ProcessState), output.show(project))
}

func unconfined(ctx context.Context, argv []string, dir string) (*exec.Cmd, func(), error) {
	cmd := proc.Command(ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	return cmd, func() {}, nil
}

const (
	shownLines = 40
	shownBytes = 4000
	// More is kept than is shown, so that a key is whole when it is redacted.
	keptBytes = 32 << 10
)

// tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	if t.kept = append(t.kept, p...); len(t.kept) > 2*keptBytes {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-keptBytes:]...)
	}
	return len(p), nil
}

// show words the output as the end of a sentence.
func (t *tail) show(project *config.Project) string {
	whole := strings.TrimRight(project.Redact(string(t.kept)), " \r\n")
	if whole == "" {
		return ", and printed nothing"
	}
	lines := strings.Split(whole[max(0, len(whole)-shownBytes):], "\n")
	end := strings.Join(lines[max(0, len(lines)-shownLines):], "\n")
	if len(end) == len(whole) {
		return ". It printed:\n" + strings.ToValidUTF8(end, "")
	}
	return ". The end of its output (run it yourself for the rest):\n" + strings.ToValidUTF8(end, "")
}
