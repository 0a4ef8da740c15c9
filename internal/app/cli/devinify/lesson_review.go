package devinify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/devinify/devinify/internal/app/cli/console"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/lessonreview"
	"github.com/devinify/devinify/internal/memory/planner"
)

func newLessonReview(streams *console.Streams) *cobra.Command {
	var asJSON bool
	var days int
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Look over what is new, out of date or said twice",
		Long: `Show the lessons that are new, with author and date from git; those that name a
file, script or glob that no longer exists; near-duplicates; and how often each
has fired on this machine. On a terminal, keep, edit or archive each in turn.`,
		Example: `  devinify lesson review
  devinify lesson review --days 30 --json`,
		Args: cobra.NoArgs,
		RunE: withPlanner(streams, func(cmd *cobra.Command, p *planner.Planner, _ []string) (string, error) {
			entries, err := lessonreview.Lessons(cmd.Context(), p.Store.Project(), days)
			if err != nil {
				return "", err
			}
			if asJSON {
				return "", jsonLines(streams, entries)
			}
			due := slices.DeleteFunc(slices.Clone(entries), func(e lessonreview.Entry) bool { return !e.NeedsLook() })
			for _, entry := range due {
				fmt.Fprintln(streams.Out, plain.Printable(entry.String()))
				if streams.InTerminal && !decide(cmd.Context(), streams, p, entry) {
					break
				}
			}
			return lessonreview.Summary(entries), nil
		}),
	}
	cmd.Flags().IntVar(&days, "days", lessonreview.DefaultDays, "how long after its commit a lesson counts as new")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON Lines for all lessons, as list does, with author, date, new, missing, similar, fired")
	return cmd
}

// decide asks a person what becomes of a lesson, until that works, and reports whether to go on to the next.
func decide(ctx context.Context, streams *console.Streams, p *planner.Planner, entry lessonreview.Entry) bool {
	for {
		answer, err := streams.ReadLine("[k]eep, [e]dit, [a]rchive or [q]uit? [k] ")
		if err != nil {
			return false
		}
		var report string
		switch strings.ToLower(answer) {
		case "", "k", "keep":
			return true
		case "q", "quit":
			return false
		case "a", "archive":
			report, err = p.Store.ArchiveLesson(ctx, entry.ID, true)
		case "e", "edit":
			text, _ := streams.ReadLine("New text: ")
			report, err = p.EditLesson(ctx, entry.ID, memory.NewLesson{Text: text, User: true})
		default:
			continue
		}
		if err == nil {
			streams.Notef("%s", report)
			return true
		}
		streams.Notef("%v", err)
	}
}
