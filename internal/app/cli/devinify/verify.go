package devinify

import (
	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/memory/planner"
)

func newVerify(streams *console.Streams) *cobra.Command {
	var since string
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Prove that what is ticked is still done",
		Long: `Run the checks of all ticked steps, and those of the lessons whose files have
changed. A step whose check fails is unticked, and the exit code is 1. A check
that was changed or removed after it failed is named.

With --since, a change to a "never edit" file fails too, unless its lesson has a
check, which then decides.`,
		Example: `  devinify verify
  devinify verify --since origin/main`,
		Args: cobra.NoArgs,
		RunE: withPlanner(streams, func(cmd *cobra.Command, p *planner.Planner, _ []string) (string, error) {
			return p.Verify(cmd.Context(), since)
		}),
	}
	cmd.Flags().StringVar(&since, "since", "", "count changes from where this branch left a git `revision`, as in CI")
	cmd.Flags().String("plan", "", "the plan's `name` (default: this conversation's plans, else all)")
	declareTimeout(cmd)
	return cmd
}
