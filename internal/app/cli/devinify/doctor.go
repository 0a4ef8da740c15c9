package devinify

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/app/hook"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/setup/doctor"
)

func newDoctor(streams *console.Streams) *cobra.Command {
	options := doctor.Options{Version: console.Version, SkillTexts: skills, LastRun: hook.LastRun, LeftOut: hook.LeftOut}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say how to fix each problem",
		Long: `doctor shows what each host will load and how large that is, with a question
that proves the rules arrived. It starts the registered MCP servers of ours,
then checks the tools, the browser, the sandbox and the keys (names only).

It exits 1 if there is a problem. A warning is for something optional.`,
		Example: `  devinify doctor
  devinify doctor --online`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runDoctor(cmd.Context(), streams, options, asJSON) },
	}
	cmd.Flags().BoolVar(&options.Online, "online", false, "also send one search, and one short prompt to your provider")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each finding: topic, status, text, mend")
	return cmd
}

func runDoctor(ctx context.Context, streams *console.Streams, options doctor.Options, asJSON bool) error {
	project, err := config.Find(".")
	if err != nil {
		return err
	}
	report, err := doctor.Examine(ctx, project, options)
	if err != nil {
		return err
	}
	if asJSON {
		for _, finding := range report {
			if err := streams.JSONLine(finding); err != nil {
				return err
			}
		}
	} else {
		fmt.Fprint(streams.Out, plain.Printable(report.String()))
	}
	if problems := report.Problems(); problems > 0 {
		return fmt.Errorf("problems found: %d", problems)
	}
	return nil
}
