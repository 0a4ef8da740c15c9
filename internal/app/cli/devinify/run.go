package devinify

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/app/run"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory/planner"
)

func newRun(streams *console.Streams) *cobra.Command {
	var options run.Options
	var list bool
	cmd := &cobra.Command{
		Use:   "run GOAL",
		Short: "Hand over a goal, and come back to a verified branch",
		Long: `Work towards GOAL on the branch devinify/NAME, in a worktree beside the project.
An agent writes a plan, a fresh one does each step, and one more reviews the whole.
The runner runs the checks itself, with the tests as they were, and commits each
step that passes. A step gets three tries. A GOAL of - is read from stdin.

The agent's commands and the checks run in the sandbox. Nothing is pushed, and
stdout gets a report for the pull request.

It exits 0 if every step and check passed, and 3 if the login is bad or a usage
limit lasts past --max-time. Otherwise it waits for a limit to end.`,
		Example: `  devinify run 'Add CSV export, with tests' --host claude
  devinify run --plan add-csv-export --setup 'npm ci'
  devinify run --resume add-csv-export`,
		RunE: func(cmd *cobra.Command, args []string) error {
			project, err := config.Find(".")
			if err != nil {
				return err
			}
			if list {
				listRuns(cmd.Context(), streams, project)
				return nil
			}
			if options.Goal, err = textOrStdin(streams, args); err != nil {
				return err
			}
			return runGoal(cmd.Context(), streams, project, options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Plan, "plan", "", "carry out the project's plan of this `name`, in place of a goal")
	flags.StringVar(&options.Resume, "resume", "", "go on with the run of this `name`")
	flags.BoolVar(&list, "list", false, "show this checkout's runs")
	flags.StringVar(&options.Host, "host", "", "the agent: "+strings.Join(run.Hosts(), ", ")+" (default: the project's first that is installed)")
	flags.StringVar(&options.Model, "model", "", "the host's `name` for a model (default: the host's own)")
	flags.StringVar(&options.Command, "command", "", "a `program` of your own in place of a host; it gets the prompt on stdin, and is not confined")
	flags.StringVar(&options.Setup, "setup", "", "a `command` that prepares the worktree (default: copy dependencies and .env files)")
	flags.DurationVar(&options.StepTimeout, "step-timeout", run.DefaultStepTimeout, "how long each agent may work")
	flags.DurationVar(&options.CheckTimeout, "timeout", planner.DefaultTimeout, "how long each check may run")
	flags.DurationVar(&options.MaxTime, "max-time", run.DefaultMaxTime, "how long the run may take")
	flags.Float64Var(&options.MaxCost, "max-cost", 0, "the most `dollars` to spend, where the host reports its cost")
	flags.BoolVar(&options.NoSandbox, "no-sandbox", false, "run commands and checks unconfined, for use in a container; the guard still applies")
	cmd.MarkFlagsMutuallyExclusive("plan", "resume", "list")
	cmd.MarkFlagsMutuallyExclusive("command", "host")
	cmd.MarkFlagsMutuallyExclusive("command", "model")
	return cmd
}

func runGoal(ctx context.Context, streams *console.Streams, project *config.Project, options run.Options) error {
	switch {
	case (options.Goal == "") == (options.Plan+options.Resume == ""):
		return fault.Usage("give either a goal, as in `devinify run 'Add CSV export'`, or --plan, or --resume")
	case min(options.StepTimeout, options.CheckTimeout, options.MaxTime) <= 0 || options.MaxCost < 0:
		return fault.Usage("a limit of time or cost must be above 0")
	}
	status := streams.Status()
	report, err := run.Run(ctx, project, options, run.UI{
		Note:   func(line string) { status.Note(project.Redact(line)) },
		Status: func(phase, action string) { status.Set(phase, project.Redact(action)) },
	})
	status.Close()
	fmt.Fprint(streams.Out, plain.Printable(report))
	return err
}

func listRuns(ctx context.Context, streams *console.Streams, project *config.Project) {
	runs := run.List(ctx, project)
	if len(runs) == 0 {
		fmt.Fprintln(streams.Out, "This checkout has no runs. Start one with `devinify run GOAL`.")
	}
	for _, line := range runs {
		fmt.Fprintln(streams.Out, plain.Printable(line))
	}
}
