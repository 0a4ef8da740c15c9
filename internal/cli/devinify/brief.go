package devinify

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/cli/console"
	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/memory"
)

func newBrief(streams *console.Streams) *cobra.Command {
	var options memory.BriefOptions
	cmd := &cobra.Command{
		Use:   "brief",
		Short: "Show the plan and all lessons: an agent's first command",
		Long: `Show the plan and all lessons, from every rules file of the project.

If lessons, steps or notes have vanished, the brief says so, once.`,
		Example: `  devinify brief
  devinify brief --max-chars 4000`,
		Args: cobra.NoArgs,
		RunE: withStore(streams, func(cmd *cobra.Command, store *memory.Store, _ []string) (string, error) {
			if options.Budget != 0 && options.Budget < memory.MinBudget {
				return "", fault.Usage("--max-chars must be at least %d", memory.MinBudget)
			}
			return store.Brief(cmd.Context(), options)
		}),
	}
	cmd.Flags().IntVar(&options.Budget, "max-chars", 0,
		fmt.Sprintf("cut to this size, keeping open steps, the user's lessons and the newest (at least %d)", memory.MinBudget))
	return cmd
}
