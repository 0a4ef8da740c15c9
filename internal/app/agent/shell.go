package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"

	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/base/secret"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/gate"
	"github.com/devinify/devinify/internal/memory/planner"
	"github.com/devinify/devinify/internal/safety/guard"
	"github.com/devinify/devinify/internal/safety/sandbox"
)

// A shell decides whether a model's command may run, and where.
type shell struct {
	project *config.Project
	box     *tool.Box
	options Options
	ui      UI

	sandbox func() (*sandbox.Sandbox, error)
	jobs    []*job // by number, from 1
}

func openShell(ctx context.Context, project *config.Project, box *tool.Box, options Options, ui UI) (*shell, error) {
	s := &shell{project: project, box: box, options: options, ui: ui}
	s.sandbox = sync.OnceValues(func() (*sandbox.Sandbox, error) {
		if options.NoSandbox {
			return nil, errors.New("--no-sandbox was given")
		}
		return sandbox.Open(context.WithoutCancel(ctx), project)
	})
	// Broken rules should stop the run before the model has been paid.
	_, err := guard.New(project)
	return s, err
}

// judge returns why a command may not run, under the lessons and the guard's rules as they are now.
func (s *shell) judge(ctx context.Context, line, dir string) error {
	_, unconfined := s.sandbox()
	request := planner.Request(line, dir)
	request.Confined = unconfined == nil
	request.Saves = true
	// The brief reports lessons that cannot be read.
	result, _ := gate.Check(ctx, s.project, request, gate.Options{Lessons: true, Guard: true})
	if denial := result.Match.Denial(); denial != "" {
		memory.Open(s.project).NoteFired(ctx, result.Match.Forbidding)
		return errors.New(denial)
	}
	if result.RulesErr != nil {
		return result.RulesErr
	}
	return s.permit(line, result.Verdict)
}

// permit returns why a command may not run, or nil.
func (s *shell) permit(line string, verdict guard.Verdict) error {
	_, unconfined := s.sandbox()
	reason := verdict.Reason
	switch verdict.Decision {
	case guard.Allow:
		reason = s.doubt()
		if reason == "" {
			return nil
		}
	case guard.Ask:
		if s.options.Yes && unconfined == nil {
			return nil
		}
	default:
		return fmt.Errorf("the guard denied the command, and that is final: %s", reason)
	}
	if s.ui.Confirm == nil {
		return fmt.Errorf("the command was refused, because it needs the user's approval and there is no terminal to ask on: %s", reason)
	}
	where := "in the sandbox"
	if unconfined != nil {
		where = "with NO sandbox"
	}
	if !s.ui.Confirm(fmt.Sprintf("\n$ %s\nThe guard asks: %s\nRun it %s?", line, reason, where)) {
		return errors.New("the user refused the command")
	}
	return nil
}

// command prepares a permitted command, in the sandbox if there is one.
func (s *shell) command(ctx context.Context, spec sandbox.Spec) (*exec.Cmd, error) {
	if box, err := s.sandbox(); err == nil {
		spec.Network = true
		spec.ReadOnlyGit = os.Getenv(host.RunVariable) != "" // in a run, only the runner commits
		return box.Command(ctx, spec)
	}
	cmd := proc.Command(ctx, spec.Argv[0], spec.Argv[1:]...)
	cmd.Dir = spec.Dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), secret.InLine)
	return cmd, nil
}

// checks has a plan's checks run under the same rules as any command.
func (s *shell) checks() planner.Checks {
	checks := planner.Checks{Doubt: s.doubt}
	checks.Command = func(ctx context.Context, launch planner.Launch) (*exec.Cmd, func(), error) {
		cmd, err := s.command(ctx, tool.CheckSpec(launch))
		return cmd, func() {}, err
	}
	if s.options.Yes || s.ui.Confirm != nil {
		checks.Approve = func(line, reason string) bool {
			return s.permit(line, guard.Verdict{Decision: guard.Ask, Reason: reason}) == nil
		}
	}
	return checks
}

// doubt is why even a command that the guard allows needs approval, or empty.
func (s *shell) doubt() string {
	if _, err := s.sandbox(); err != nil && !s.options.NoSandbox {
		return "there is no working sandbox, so every command needs approval: " + err.Error()
	}
	return ""
}
