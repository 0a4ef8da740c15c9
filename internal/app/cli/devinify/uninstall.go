package devinify

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/setup/scaffold"
)

func newUninstall(streams *console.Streams) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "uninstall [DIR]",
		Short: "Take out of a project what init put in",
		Long: `uninstall removes devinify's instructions, hooks, MCP entries and settings.
Lessons, the plan and all else that you wrote stay. So do the tools, which
other projects may use.`,
		Example: `  devinify uninstall --dry-run
  devinify uninstall`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runUninstall(cmd.Context(), streams, args, dryRun)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the changes as a diff, and make none")
	return cmd
}

func runUninstall(ctx context.Context, streams *console.Streams, args []string, dryRun bool) error {
	dir, err := folderArgument(args)
	if err != nil {
		return err
	}
	// A folder that is named means that folder, and never the project around it.
	project := config.At(dir)
	if len(args) == 0 {
		if project, err = config.Find(dir); err != nil {
			return err
		}
	}
	report, err := scaffold.Uninstall(ctx, project, dryRun)
	if err != nil {
		return err
	}
	return printReport(streams, report)
}
