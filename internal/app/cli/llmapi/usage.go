package llmapi

import (
	"fmt"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/model/llm"
)

type usageOptions struct {
	days uint
	json bool
}

func newUsage(streams *console.Streams) *cobra.Command {
	var o usageOptions
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Total the tokens and cost by day and model",
		Long: `Totals what all of devinify's tools have used, in every project.

The cost is the provider's own figure where it reports one. For other models, put
dollars for a million tokens in config.toml in your devinify configuration folder:

  [prices."my-model"]
  input = 0.25
  output = 2.0`,
		Example: "  llm_api usage --days 7",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return runUsage(streams, o) },
	}
	cmd.Flags().UintVar(&o.days, "days", 0, "only the last `N` days")
	cmd.Flags().BoolVar(&o.json, "json", false, "print one JSON line for each day and model")
	return cmd
}

func runUsage(streams *console.Streams, o usageOptions) error {
	spendings, err := llm.Spendings()
	if err != nil {
		return err
	}
	if o.days > 0 {
		before := time.Now().AddDate(0, 0, -int(o.days)).Format(time.DateOnly)
		spendings = slices.DeleteFunc(spendings, func(s llm.Spending) bool { return s.Day <= before })
	}
	if len(spendings) == 0 {
		streams.Notef("No usage is recorded.")
		return nil
	}
	if o.json {
		for _, spending := range spendings {
			if err := streams.JSONLine(spending); err != nil {
				return err
			}
		}
		return nil
	}

	total := llm.Spending{Day: "Total"}
	for _, s := range spendings {
		total = total.Plus(s)
	}
	table := tabwriter.NewWriter(streams.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Day\tProvider\tModel\tRequests\tTokens in\tTokens out\tCost")
	for _, s := range append(spendings, total) {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%d\t%s\n", s.Day, s.Provider, plain.Printable(s.Model), s.Requests, s.InputTokens, s.OutputTokens, cost(s))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if path, err := config.UserPath("config.toml"); err == nil && total.Unpriced {
		streams.Notef("Set the missing prices in %s; `llm_api usage --help` shows how.", path)
	}
	return nil
}

func cost(s llm.Spending) string {
	switch {
	case s.Unpriced && s.Cost == 0:
		return "unknown"
	case s.Unpriced:
		return fmt.Sprintf("over $%.4f", s.Cost)
	}
	return fmt.Sprintf("$%.4f", s.Cost)
}
