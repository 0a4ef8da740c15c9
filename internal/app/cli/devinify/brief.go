package devinify

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/planner"
)

func newBrief(streams *console.Streams) *cobra.Command {
	var options memory.BriefOptions
	cmd := &cobra.Command{
		Use:   "brief",
		Short: "Show the plan and the lessons: an agent's first command",
		Long: `Show this conversation's plan, a line for each other plan, and the lessons that
always apply. A lesson with a path, command or error waits until that comes up.

If most of the lessons or of a plan have vanished, the brief says so, once.`,
		Example: `  devinify brief
  devinify brief --max-chars 4000`,
		Args: cobra.NoArgs,
		RunE: withPlanner(streams, func(cmd *cobra.Command, p *planner.Planner, _ []string) (string, error) {
			if options.Budget != 0 && options.Budget < memory.MinBudget {
				return "", fault.Usage("--max-chars must be at least %d", memory.MinBudget)
			}
			return p.Store.Brief(cmd.Context(), options)
		}),
	}
	cmd.Flags().IntVar(&options.Budget, "max-chars", 0, fmt.Sprintf(
		"cut to this many bytes (at least %d), keeping open steps, the user's lessons, then those closest to the plan", memory.MinBudget))
	cmd.Flags().String("plan", "", planUsage)
	return cmd
}
