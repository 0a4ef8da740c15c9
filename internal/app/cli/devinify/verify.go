package devinify

import (
	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/memory/planner"
)

const reasonUsage = "say `why` tests, checks or generated files had to change; it heads the report"

func newVerify(streams *console.Streams) *cobra.Command {
	var scope planner.Scope
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Prove that the work is done, with or without a plan",
		Long: `Run the checks of all ticked steps, and those of the lessons whose files have
changed. A step whose check fails is unticked, and the exit code is 1. A change
that a lesson forbids with "never edit" or "never write" fails too.

If tests have changed, the checks also run in a copy of the project that has the
tests as they were. If those fail, fix the code, block the step, or give --reason.

Changes count from when the plan began, or else the conversation. A check finds
that commit in $DEVINIFY_BASE, and the changed paths in the file $DEVINIFY_CHANGED.`,
		Example: `  devinify verify
  devinify verify --reason 'Totals now include tax, as the user asked'
  devinify verify --since origin/main`,
		Args: cobra.NoArgs,
		RunE: withPlanner(streams, func(cmd *cobra.Command, p *planner.Planner, _ []string) (string, error) {
			proof, err := p.Verify(cmd.Context(), scope)
			if err != nil {
				return "", err
			}
			return proof.String(), proof.Err(cmd.Context())
		}),
	}
	cmd.Flags().StringVar(&scope.Since, "since", "", "count changes from where this branch left a git `revision`, as in CI")
	cmd.Flags().StringVar(&scope.Reason, "reason", "", reasonUsage)
	cmd.Flags().String("plan", "", "the plan's `name` (default: this conversation's plans, else all)")
	declareTimeout(cmd)
	return cmd
}
