package devinify

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/planner"
)

// memoryFunc is one of the brief, lesson, plan and verify commands. It may have a report beside its error.
type memoryFunc func(cmd *cobra.Command, p *planner.Planner, args []string) (report string, err error)

// withPlanner runs a command for the project around the current folder, and prints its report.
func withPlanner(streams *console.Streams, run memoryFunc) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		project, err := config.Find(".")
		if err != nil {
			return err
		}
		p := &planner.Planner{Store: memory.Open(project)}
		p.Store.PlanName, _ = cmd.Flags().GetString("plan")
		if timeout, err := cmd.Flags().GetDuration("timeout"); err == nil {
			if timeout <= 0 {
				return fault.Usage("--timeout must be above 0")
			}
			p.Checks.Timeout = timeout
		}
		if streams.InTerminal {
			p.Checks.Approve = func(command, reason string) bool {
				return streams.Confirm(fmt.Sprintf("The check is: %s\nThe guard asks: %s.\nRun it?", command, reason))
			}
		}
		report, err := run(cmd, p, args)
		if report != "" {
			fmt.Fprintln(streams.Out, plain.Printable(strings.TrimSuffix(report, "\n")))
		}
		return err
	}
}

const planUsage = "the plan's `name` (default: this conversation's, else the one last started or resumed)"

func declareTimeout(cmd *cobra.Command) {
	cmd.Flags().Duration("timeout", planner.DefaultTimeout, "how long each check may run")
}

// takesText has cmd take a sentence that starts with a dash, such as "--force loses work", as text and not as a flag.
func takesText(cmd *cobra.Command) *cobra.Command { return takesWords(cmd, func(string) {}) }

// takesWords is takesText, and calls each with every argument in its turn among the flags.
func takesWords(cmd *cobra.Command, each func(string)) *cobra.Command {
	run := cmd.RunE
	cmd.DisableFlagParsing = true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var words []string
		for onlyWords := false; len(args) > 0; {
			length := flagLength(cmd, args)
			switch {
			case onlyWords || length == 0:
				length = 1
				words = append(words, args[0])
				each(args[0])
			case args[0] == "--":
				onlyWords = true
			default:
				if err := cmd.Flags().Parse(args[:length]); err != nil {
					return fault.Usage("%v. Put quotes around the whole text, or -- before it", err)
				}
			}
			args = args[length:]
		}
		if help, _ := cmd.Flags().GetBool("help"); help {
			return cmd.Help()
		}
		if len(words) == 0 && !cmd.Flags().Changed("step") {
			return fault.Usage("give the text: %s", cmd.UseLine())
		}
		return run(cmd, words)
	}
	return cmd
}

// flagLength is how many of args the flag that they start with takes, or 0 if they start with a word.
func flagLength(cmd *cobra.Command, args []string) int {
	name, _, hasValue := strings.Cut(args[0], "=")
	flag := cmd.Flags().Lookup(strings.TrimPrefix(name, "--"))
	switch {
	case !strings.HasPrefix(name, "-"), args[0] == "-":
		return 0
	case flag == nil && len(strings.Fields(args[0])) > 1:
		return 0
	case flag == nil, flag.NoOptDefVal != "", hasValue:
		return 1
	}
	return min(2, len(args))
}

// textOf makes one text of arguments. A lone "-" reads it from stdin.
func textOf(streams *console.Streams, words []string) (string, error) {
	if !slices.Equal(words, []string{"-"}) {
		return strings.Join(words, " "), nil
	}
	text, err := io.ReadAll(io.LimitReader(config.DecodeText(streams.In), memory.MaxTextBytes+1))
	return string(text), err
}

// withText gives run its first few arguments as they are, and after them the rest as one text.
func withText(streams *console.Streams, leading int, run memoryFunc) func(*cobra.Command, []string) error {
	return withPlanner(streams, func(cmd *cobra.Command, p *planner.Planner, args []string) (string, error) {
		text, err := textOf(streams, args[leading:])
		if err != nil {
			return "", err
		}
		return run(cmd, p, append(args[:leading:leading], text))
	})
}

func showWarnings(streams *console.Streams, warnings []string) {
	for _, warning := range warnings {
		streams.Notef("Warning: %s", warning)
	}
}

func jsonLines[T any](streams *console.Streams, values []T) error {
	for _, value := range values {
		if err := streams.JSONLine(value); err != nil {
			return err
		}
	}
	return nil
}
