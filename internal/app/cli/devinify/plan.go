package devinify

import (
	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/planner"
)

func newPlan(streams *console.Streams) *cobra.Command {
	cmd := newPlanShow(streams)
	cmd.Use, cmd.Short = "plan", "Show, change and close plans"
	cmd.Long = `A plan is the Markdown under a heading "Plan: NAME" in the plan file, and its steps
are the lines with a checkbox. Editing it by hand works just as well as these commands.

Write a plan before a task of several steps, and give each step a check that fails
until the step is done. Mark steps as you finish them, and note what you find. If you
are interrupted, start another plan: the first stays open. Block a step that you cannot
do, and say why. Close the plan when you are finished, which runs all its checks again.`
	cmd.Example = `  devinify plan new 'Add rate limiting' --step 'Write the limiter' --check 'go test ./limit' --step 'Document it'
  devinify plan done 1
  devinify plan block 2 'The wiki needs a login'
  devinify plan close`
	cmd.PersistentFlags().String("plan", "", planUsage)
	cmd.AddCommand(
		newPlanShow(streams), newPlanNew(streams), newPlanList(streams), newPlanResume(streams), newPlanClose(streams),
		newPlanAdd(streams), newPlanEdit(streams), newPlanRemove(streams), newPlanDone(streams), newPlanUndo(streams),
		newPlanBlock(streams), newPlanNote(streams), newPlanRestore(streams), newPlanDraft(streams), newPlanReview(streams),
	)
	return cmd
}

func newPlanShow(streams *console.Streams) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "show",
		Short:   "Show the plan, with its steps numbered",
		Example: "  devinify plan show --json",
		Args:    cobra.NoArgs,
		RunE: withPlanner(streams, func(cmd *cobra.Command, p *planner.Planner, _ []string) (string, error) {
			plan, err := p.Store.Plan(cmd.Context())
			if err != nil {
				return "", err
			}
			showWarnings(streams, plan.Warnings)
			if asJSON {
				return "", streams.JSONLine(plan)
			}
			return plan.String() + plan.Footer(cmd.Context()), nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON: file, name, goal, text, and steps with number, text, check, done, blocked")
	return cmd
}

func newPlanNew(streams *console.Streams) *cobra.Command {
	var plan memory.NewPlan
	var steps stepFlags
	cmd := &cobra.Command{
		Use:   "new GOAL",
		Short: "Start a plan, beside any that are open",
		Long: `Start a plan, and make it this conversation's. Other plans stay until they are
closed. --plan names it. Proof compares the work with the files as they are now.

` + aboutNewChecks,
		Example: `  devinify plan new 'Add rate limiting' --step 'Write the limiter' --check 'go test ./limit' --step 'Document it'`,
		RunE: withText(streams, 0, func(cmd *cobra.Command, p *planner.Planner, args []string) (string, error) {
			var err error
			plan.Goal = args[0]
			plan.Steps, err = steps.result()
			if err != nil {
				return "", err
			}
			return p.Start(cmd.Context(), plan)
		}),
	}
	steps.declare(cmd)
	cmd.Flags().BoolVar(&plan.UntilDone, "until-done", false, "for unattended work: keep the agent going while steps are open and each turn makes progress")
	return takesText(cmd)
}

func newPlanList(streams *console.Streams) *cobra.Command {
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "Show the open plans, and the latest in history",
		Example: "  devinify plan list",
		Args:    cobra.NoArgs,
		RunE: withPlanner(streams, func(cmd *cobra.Command, p *planner.Planner, _ []string) (string, error) {
			plans, err := p.Store.ListPlans(cmd.Context(), all)
			if err != nil {
				return "", err
			}
			if asJSON {
				return "", jsonLines(streams, plans)
			}
			return plans.String(), nil
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "show all of history")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON Lines, as show does, with current and in_history")
	return cmd
}

func newPlanResume(streams *console.Streams) *cobra.Command {
	return &cobra.Command{
		Use:     "resume NAME",
		Short:   "Return to a plan, also to one in history",
		Example: "  devinify plan resume add-rate-limiting",
		Args:    cobra.ExactArgs(1),
		RunE: withPlanner(streams, func(cmd *cobra.Command, p *planner.Planner, args []string) (string, error) {
			return p.Store.ResumePlan(cmd.Context(), args[0])
		}),
	}
}

func newPlanClose(streams *console.Streams) *cobra.Command {
	var abandon bool
	var reason string
	cmd := &cobra.Command{
		Use:   "close",
		Short: "Prove the plan, report on it, and move it to history",
		Long: `Run what "devinify verify" runs, print a report that suits a pull request, and
move the plan to history. Every step must be done or blocked.`,
		Example: `  devinify plan close
  devinify plan close --reason 'Totals now include tax, as the user asked'
  devinify plan close --abandon`,
		Args: cobra.NoArgs,
		RunE: withPlanner(streams, func(cmd *cobra.Command, p *planner.Planner, _ []string) (string, error) {
			closing, err := p.Close(cmd.Context(), abandon, reason)
			if closing.Note != "" {
				streams.Notef("%s", closing.Note)
			}
			return closing.Report, err
		}),
	}
	cmd.Flags().BoolVar(&abandon, "abandon", false, "give the plan up, and run no check")
	cmd.Flags().StringVar(&reason, "reason", "", reasonUsage)
	declareTimeout(cmd)
	return cmd
}

func newPlanNote(streams *console.Streams) *cobra.Command {
	return takesText(&cobra.Command{
		Use:     "note TEXT",
		Short:   "Add a note to the plan",
		Example: `  devinify plan note 'The proxy already sets X-Forwarded-For'`,
		RunE: withText(streams, 0, func(cmd *cobra.Command, p *planner.Planner, args []string) (string, error) {
			return p.Store.AddNote(cmd.Context(), args[0])
		}),
	})
}

func newPlanRestore(streams *console.Streams) *cobra.Command {
	return &cobra.Command{
		Use:   "restore",
		Short: "Bring back steps and notes that vanished",
		Long: `Bring back the steps and notes that last vanished, as when an agent rewrote the
file, and keep all that are new. A plan that is gone comes back beside the others.`,
		Example: "  devinify plan restore",
		Args:    cobra.NoArgs,
		RunE: withPlanner(streams, func(cmd *cobra.Command, p *planner.Planner, _ []string) (string, error) {
			return p.Store.RestorePlan(cmd.Context())
		}),
	}
}
