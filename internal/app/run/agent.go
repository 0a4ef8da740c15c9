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
	plan     document.Plan // the run's, with what was taken over
	reason   string        // for changing tests, checks or steps
	noted    bool          // it added a note
	cutShort bool
	remarks  []string // for the next try
	log      string
}

// ask gives a task to a fresh agent. Neither a usage limit nor a host that fails before it does anything counts as a try.
func (r *runner) ask(ctx context.Context, task string, plan document.Plan, step document.Step) (result, error) {
	for failures := 0; ; {
		if r.options.MaxCost > 0 && r.Cost >= r.options.MaxCost {
			return result{}, r.tooCostly()
		}
		ended, result, err := r.askOnce(ctx, task, plan, step)
		if err != nil {
			return result, err
		}
		reset, isLimit := ended.Limit(time.Now())
		switch {
		case ended.BadLogin() || r.driver.host == nil && ended.code == fault.CodeRefused:
			return result, fault.Refused("%s was refused: %s", r.agentName(), ended.Failure)
		case isLimit:
			err = r.waitFor(ctx, reset, ended.Failure)
		case ended.Failure == "" || ended.Action != "" || ended.didWork:
			return result, r.refuseSubmoduleEdits(ctx)
		default:
			if failures++; failures == maxTries {
				err = fmt.Errorf("%s failed %d times before it did anything: %s\nIts output is in %s", r.agentName(), maxTries, ended.Failure, result.log)
			}
		}
		if err != nil {
			return result, err
		}
		plan = result.plan
	}
}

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

// ending is how an agent's process ended.
type ending struct {
	headless.Session
	code     int
	timedOut bool
	didWork  bool // it changed the plan or a file
}

func (r *runner) askOnce(ctx context.Context, task string, plan document.Plan, step document.Step) (ending, result, error) {
	prompt, err := r.prompt(ctx, task, plan, step)
	if err != nil {
		return ending{}, result{}, err
	}
	r.Agents++
	log, err := os.OpenFile(r.folder().Path(fmt.Sprintf("%03d-%s.log", r.Agents, task)), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return ending{}, result{}, err
	}
	defer log.Close()
	fmt.Fprintf(log, "%s\n\n", prompt)

	var ended ending
	err = cmp.Or(r.lendPlan(ctx, plan), r.lendHooks())
	if err == nil {
		ended, err = r.launch(ctx, prompt, log)
	}
	result, backErr := r.takeBack(context.WithoutCancel(ctx), plan)
	result.log, result.cutShort = log.Name(), ended.timedOut || ended.Failure != "" && r.driver.host != nil
	if ended.timedOut {
		result.remarks = append(result.remarks, fmt.Sprintf("The agent was stopped after %s.", r.options.StepTimeout))
	}
	if err := cmp.Or(err, backErr); err != nil || ended.Failure == "" {
		return ended, result, err
	}
	work, err := r.changes(ctx)
	ended.didWork = r.driver.host == nil && len(work) > 0 || result.plan.Body != plan.Body
	return ended, result, err
}

var errStepTimeout = errors.New("the step timed out")

// launch runs the agent's process to its end, and ends all that it started.
func (r *runner) launch(ctx context.Context, prompt string, log io.Writer) (ended ending, err error) {
	limited, cancel := context.WithTimeoutCause(ctx, r.options.StepTimeout, errStepTimeout)
	defer cancel()
	running, stop := context.WithCancelCause(limited)
	defer stop(nil)
	unshare, err := r.shareSandbox(running)
	if err != nil {
		return ended, err
	}
	defer unshare()
	defer proc.KillMarked(r.mark())

	var stderr plain.Tail
	spent := r.Cost
	process := headless.Process{
		Argv: r.argv(), Dir: r.project.Root, Env: r.environment(), Stdin: prompt, Stderr: io.MultiWriter(log, &stderr),
	}
	process.Line = func(line []byte) bool {
		_, _ = log.Write(line)
		ended.Read(line)
		r.Cost = spent + ended.Cost
		r.ui.Status(r.phase, r.shown(ended.Action))
		if ended.Begun && !r.hooksRan() {
			stop(r.noHooks())
		} else if r.options.MaxCost > 0 && r.Cost >= r.options.MaxCost && !ended.Finished {
			stop(r.tooCostly())
		}
		return ended.Finished
	}
	err = process.Run(running)
	if ended.timedOut = errors.Is(err, errStepTimeout); ended.timedOut {
		return ended, nil
	}
	if cause := context.Cause(running); cause != nil {
		return ended, cause
	}
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		ended.code, err = exit.ExitCode(), nil
		r.explainExit(&ended, stderr.String())
	}
	if ended.Failure == "" && !r.hooksRan() {
		err = cmp.Or(err, r.noHooks())
	}
	return ended, err
}

// explainExit takes stderr for the failure of a host that gave no other. Any program
// may print what a model said there, so that of others is never read for a limit.
func (r *runner) explainExit(ended *ending, stderr string) {
	ended.Status = cmp.Or(ended.Status, r.driver.statuses[ended.code])
	said := r.user.Redact(plain.LastLines(strings.TrimSpace(stderr), 5))
	switch {
	case ended.Failure != "":
	case r.driver.host != nil && said != "" || ended.code == fault.CodeRefused && said != "":
		ended.Failure = said
	default:
		ended.Failure = fmt.Sprintf("exit code %d", ended.code)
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
