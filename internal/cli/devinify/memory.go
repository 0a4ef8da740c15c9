package devinify

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/cli/console"
	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/plain"
)

type runFunc = func(*cobra.Command, []string) error

// withProject runs one of the brief, lesson and plan commands, and prints its report.
func withProject(streams *console.Streams, run func(*cobra.Command, *config.Project, []string) (string, error)) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		project, err := config.Find(".")
		if err != nil {
			return err
		}
		report, err := run(cmd, project, args)
		if err == nil && report != "" {
			fmt.Fprintln(streams.Out, plain.Printable(strings.TrimSuffix(report, "\n")))
		}
		return err
	}
}

func withStore(streams *console.Streams, run func(*cobra.Command, *memory.Store, []string) (string, error)) runFunc {
	return withProject(streams, func(cmd *cobra.Command, project *config.Project, args []string) (string, error) {
		return run(cmd, memory.Open(project), args)
	})
}

// takesText makes cmd's arguments one text, which run gets as args[0]. A lone
// "-" reads it from stdin. A sentence that starts with a dash, such as
// "--force loses work", is text and not a flag.
func takesText(streams *console.Streams, cmd *cobra.Command) *cobra.Command {
	run := cmd.RunE
	cmd.DisableFlagParsing = true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		flags, words := splitFlags(cmd, args)
		if err := cmd.Flags().Parse(flags); err != nil {
			return fault.Usage("%v. Put quotes around the whole text, or -- before it", err)
		}
		if help, _ := cmd.Flags().GetBool("help"); help {
			return cmd.Help()
		}
		if len(words) == 0 {
			return fault.Usage("give the text: %s", cmd.UseLine())
		}
		if !slices.Equal(words, []string{"-"}) {
			return run(cmd, []string{strings.Join(words, " ")})
		}
		text, err := io.ReadAll(io.LimitReader(config.DecodeText(streams.In), memory.MaxTextBytes+1))
		if err != nil {
			return err
		}
		return run(cmd, []string{string(text)})
	}
	return cmd
}

func splitFlags(cmd *cobra.Command, args []string) (flags, words []string) {
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(args[i], "=")
		flag := cmd.Flags().Lookup(strings.TrimPrefix(name, "--"))
		switch {
		case args[i] == "--":
			return flags, append(words, args[i+1:]...)
		case !strings.HasPrefix(name, "-") || args[i] == "-" || flag == nil && len(strings.Fields(args[i])) > 1:
			words = append(words, args[i])
		case flag != nil && flag.NoOptDefVal == "" && !hasValue && i+1 < len(args):
			flags = append(flags, args[i], args[i+1])
			i++
		default:
			flags = append(flags, args[i])
		}
	}
	return flags, words
}

func showWarnings(streams *console.Streams, warnings []string) {
	for _, warning := range warnings {
		streams.Notef("Warning: %s", warning)
	}
}
