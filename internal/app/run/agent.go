package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/model/headless"
)

// For a usage limit whose end the host does not give.
const limitPause = 10 * time.Minute

// result is how an agent's turn ended, apart from the files that it changed.
type result struct {
	headless.Session
	code     int
	timedOut bool
	log      string

	plan    document.Plan // the run's, with what was taken over
	reason  string        // for changing tests, checks or steps
	noted   bool          // it added a note
	remarks []string      // for the next try
}

// ask gives a task to a fresh agent. Neither a usage limit nor a host that fails before it does anything counts as a try.
func (r *runner) ask(ctx context.Context, task string, plan document.Plan, step document.Step) (*result, error) {
	for failures := 0; ; {
		if r.isTooCostly() {
			return nil, r.tooCostly()
		}
		result := &result{}
		err := r.askOnce(ctx, task, plan, step, result)
		reset, isLimit := result.Limit(time.Now())
		switch {
		case err != nil:
		case result.BadLogin() || r.driver.host == nil && result.code == fault.CodeRefused:
			err = fault.Refused("%s was refused: %s", r.agentName(), result.Failure)
		case isLimit:
			err = r.waitFor(ctx, reset, result.Failure)
		case result.Failure == "" || result.Action != "" || result.plan.Body != plan.Body || r.driver.host == nil && r.hasChanges(ctx):
			return result, r.refuseSubmoduleEdits(ctx)
		default:
			if failures++; failures == maxTries {
				err = fmt.Errorf("%s failed %d times before it did anything: %s\nIts output is in %s", r.agentName(), maxTries, result.Failure, result.log)
			}
		}
		if err != nil {
			return nil, err
		}
		plan = result.plan
	}
}

func (r *runner) isTooCostly() bool { return r.options.MaxCost > 0 && r.Cost >= r.options.MaxCost }

func (r *runner) tooCostly() error {
	return fmt.Errorf("the run has reached --max-cost, $%.2f", r.options.MaxCost)
}

func (r *runner) waitFor(ctx context.Context, reset time.Time, failure string) error {
	if !reset.After(time.Now()) {
		reset = time.Now().Add(limitPause)
	}
	until := reset.Format("Mon 15:04")
	if deadline, _ := ctx.Deadline(); reset.After(deadline) {
		return fault.Refused("%s has a usage limit until %s, which is past --max-time: %s", r.agentName(), until, failure)
	}
	r.ui.Note(fmt.Sprintf("%s has reached a usage limit. Waiting until %s.", r.agentName(), until))
	r.ui.Status(r.phase, "waiting until "+until)
	// A timer stands still while a laptop sleeps, and the clock does not.
	for reset = reset.Round(0); time.Now().Before(reset) && ctx.Err() == nil; {
		time.Sleep(100 * time.Millisecond)
	}
	return ctx.Err()
}

func (r *runner) askOnce(ctx context.Context, task string, plan document.Plan, step document.Step, result *result) error {
	prompt, err := r.prompt(ctx, task, plan, step)
	if err != nil {
		return err
	}
	r.Agents++
	result.log = r.folder().Path(fmt.Sprintf("%03d-%s.log", r.Agents, task))
	log, err := os.OpenFile(result.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	fmt.Fprintln(log, prompt)

	err = cmp.Or(r.lendPlan(ctx, plan), r.lendHooks())
	if err == nil {
		err = r.launch(ctx, prompt, log, result)
	}
	return cmp.Or(err, r.takeBack(context.WithoutCancel(ctx), plan, result))
}

var errStepTimeout = errors.New("the step timed out")

// launch runs the agent's process to its end, and ends all that it started.
func (r *runner) launch(ctx context.Context, prompt string, log io.Writer, result *result) error {
	limited, cancel := context.WithTimeoutCause(ctx, r.options.StepTimeout, errStepTimeout)
	defer cancel()
	running, stop := context.WithCancelCause(limited)
	defer stop(nil)
	if r.confinesCommands() {
		// So a server or a page lasts from one of the agent's commands to the next.
		unshare, err := r.box.Share(running)
		if err != nil {
			return err
		}
		// Its error would name new settings, which removeNewSettings deals with.
		defer func() { _ = unshare() }()
	}
	defer proc.KillMarked(r.mark())

	var stderr plain.Tail
	spent := r.Cost
	process := headless.Process{
		Argv: r.argv(), Dir: r.project.Root, Env: r.environment(), Stdin: prompt, Stderr: io.MultiWriter(log, &stderr),
	}
	process.Line = func(line []byte) bool {
		_, _ = log.Write(line)
		result.Read(line)
		r.Cost = spent + result.Cost
		r.ui.Status(r.phase, r.shown(result.Action))
		if result.Begun && !r.hooksRan() {
			stop(r.noHooks())
		} else if r.isTooCostly() && !result.Finished {
			stop(r.tooCostly())
		}
		return result.Finished
	}
	err := process.Run(running)
	if result.timedOut = errors.Is(err, errStepTimeout); result.timedOut {
		result.remarks = append(result.remarks, fmt.Sprintf("The agent was stopped after %s.", r.options.StepTimeout))
		return nil
	}
	if cause := context.Cause(running); cause != nil {
		return cause
	}
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		result.code, err = exit.ExitCode(), nil
		r.explainExit(result, stderr.String())
	}
	if result.Failure == "" && !r.hooksRan() {
		err = cmp.Or(err, r.noHooks())
	}
	return err
}

// explainExit takes stderr for the failure of a host that gave no other. Any program
// may print what a model said there, so that of others is never read for a limit.
func (r *runner) explainExit(result *result, stderr string) {
	result.Status = cmp.Or(result.Status, r.driver.statuses[result.code])
	said := r.user.Redact(plain.LastLines(strings.TrimSpace(stderr), 5))
	switch {
	case result.Failure != "":
	case said != "" && (r.driver.host != nil || result.code == fault.CodeRefused):
		result.Failure = said
	default:
		result.Failure = fmt.Sprintf("exit code %d", result.code)
	}
}

func (r *runner) argv() []string {
	if r.Command != "" {
		return proc.Shell(r.Command)
	}
	argv := slices.Concat([]string{r.driver.program}, r.driver.args)
	if r.Host == "codex" {
		argv = append(argv, r.codexArgs()...)
	}
	if r.Model != "" {
		argv = append(argv, "--model", r.Model)
	}
	if r.options.MaxCost > 0 && r.driver.costFlag != "" {
		argv = append(argv, r.driver.costFlag, fmt.Sprintf("%.2f", max(r.options.MaxCost-r.Cost, 0.01)))
	}
	if r.NoSandbox && r.driver.name == ownAgent {
		argv = append(argv, "--no-sandbox")
	}
	return argv
}

// environment is the agent's. It does not belong to the conversation that started the run, if one did.
func (r *runner) environment() []string {
	env := without(append(host.ConversationVariables(), r.driver.unset)...)
	if r.confinesCommands() {
		// Only what is confined may find programs in the worktree.
		env = append(env, "PATH="+r.ownPath())
	} else {
		env = append(env, r.movedVariables()...)
	}
	if r.driver.host != nil {
		env = append(env, r.forHooks().Entry())
	}
	return slices.Concat(env, r.driver.env, []string{r.mark(), "PWD=" + r.project.Root})
}
