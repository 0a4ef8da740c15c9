package devinify

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/agent"
	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
)

const maxTaskBytes = 1 << 20

func newAgent(streams *console.Streams) *cobra.Command {
	var options agent.Options
	cmd := &cobra.Command{
		Use:   "agent [TASK]",
		Short: "Carry out a coding task with no IDE",
		Long: `Carry out a task with the project's rules, plan, lessons and tools, on any
provider of llm_api. With no TASK on a terminal, it is a conversation. A TASK
of - is read from stdin.

It exits 1 if it gives its plan up, or leaves steps of it open or unproved, and 3
if the provider refuses the key or the quota is spent.

Commands pass the guard and run in the sandbox, with the network on. What the
guard asks about is put to you on a terminal, and refused elsewhere.`,
		Example: `  devinify agent "Add a --json flag, with a test"
  devinify agent "Build a to-do app with Vite and start it" --yes --keep-running
  devinify agent --resume`,
		RunE: func(cmd *cobra.Command, args []string) error {
			task, err := textOrStdin(streams, args)
			if err != nil {
				return err
			}
			return runAgent(cmd.Context(), streams, options, task)
		},
	}
	flags := cmd.Flags()
	declareStrongModel(cmd, &options.Model)
	flags.IntVar(&options.MaxIterations, "max-iterations", agent.DefaultMaxIterations, "the most turns that the model gets for a task")
	flags.BoolVar(&options.Yes, "yes", false, "approve what the guard asks about, but only inside the sandbox")
	flags.BoolVar(&options.Resume, "resume", false, "go on with the latest conversation")
	flags.BoolVar(&options.KeepRunning, "keep-running", false, "leave background commands, such as a dev server, running at the end")
	flags.BoolVar(&options.NoSandbox, "no-sandbox", false, "run commands unconfined, for use in a container; the guard still applies")
	return cmd
}

// textOrStdin joins the words of a task, or reads it if the only word is a dash.
func textOrStdin(streams *console.Streams, words []string) (string, error) {
	if len(words) != 1 || words[0] != "-" {
		return strings.TrimSpace(strings.Join(words, " ")), nil
	}
	piped, err := io.ReadAll(io.LimitReader(config.DecodeText(streams.In), maxTaskBytes+1))
	if len(piped) > maxTaskBytes {
		return "", fault.Usage("the task is longer than the 1 MiB limit: put the detail in a file, and name that file")
	}
	return strings.TrimSpace(string(piped)), err
}

func runAgent(ctx context.Context, streams *console.Streams, options agent.Options, task string) error {
	if options.MaxIterations < 1 {
		return fault.Usage("--max-iterations must be at least 1")
	}
	if task == "" && !options.Resume && !streams.InTerminal {
		return fault.Usage(`give a task, as in: devinify agent "Fix the failing test"`)
	}
	project, err := config.Find(".")
	if err != nil {
		return err
	}
	project = project.Live()
	talk := &conversation{streams: streams, turn: ctx}
	running, err := agent.Open(ctx, project, options, agentUI(streams, project, talk))
	if err != nil {
		return err
	}
	defer func() {
		for _, kept := range running.Close() {
			fmt.Fprintln(streams.Out, plain.Printable(kept))
		}
	}()
	work := func(ctx context.Context, task string) error {
		answer, err := running.Run(ctx, task)
		if answer != "" && !streams.OutTerminal {
			fmt.Fprintln(streams.Out, plain.Printable(answer))
		}
		return err
	}
	if task != "" || !streams.InTerminal || options.Resume && running.Unfinished() {
		return work(ctx, task)
	}
	return talk.run(ctx, work)
}

func agentUI(streams *console.Streams, project *config.Project, talk *conversation) agent.UI {
	ui := agent.UI{Output: streams.Err, Note: func(note string) { streams.Notef("%s", project.Redact(note)) }}
	if streams.OutTerminal {
		ui.Stream = func(text string) { fmt.Fprint(streams.Out, plain.Printable(text)) }
	}
	if streams.InTerminal {
		ui.Confirm = talk.confirm
	}
	return ui
}
