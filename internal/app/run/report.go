package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/proc"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/planner"
)

// How a run can end.
const (
	verified    = "verified"
	notVerified = "not verified"
	stopped     = "stopped" // before its last checks
)

// close stores how the run ended, and says what the user can do next.
func (r *runner) close(ctx context.Context, failure error) (report string, err error) {
	switch {
	case failure == nil:
		r.Outcome = verified
	case r.final != nil:
		r.Outcome = notVerified
	default:
		r.Outcome = stopped
	}
	report = r.user.Redact(r.report(ctx, failure))
	err = cmp.Or(r.writeOwn(reportFile, []byte(report)), r.save())
	if r.Commit != r.Base {
		plan, _ := r.readPlan()
		r.ui.Note(fmt.Sprintf("Nothing was pushed. To open a pull request, and then to tidy up:\n"+
			"  git push -u origin %s\n  gh pr create --head %[1]s --title %s --body-file %s\n  git worktree remove %s",
			r.branch(), proc.Quote(title(r.goal(plan))), proc.Quote(r.folder().Path(reportFile)), proc.Quote(r.Worktree)))
	}
	if failure != nil {
		failure = fmt.Errorf("%w\nThe plan is in %s. To go on: devinify run --resume %s", failure, r.folder().Path(planFile), r.Name)
	}
	return report, errors.Join(failure, err)
}

// report is for a pull request. What needs a reader's eye comes first.
func (r *runner) report(ctx context.Context, failure error) string {
	proof := *cmp.Or(r.final, &planner.Proof{})
	proof.Excuses, proof.Notes = r.Excuses, nil
	if failure != nil {
		proof.Notes = []string{fmt.Sprintf("**Not verified:** %s.", strings.TrimSuffix(plain.FirstLine(failure.Error()), "."))}
	}
	plan, _ := r.readPlan()
	goal, notes := r.goal(plan), slices.Clone(r.Notes)
	if plan.Goal = title(goal); plan.Goal != strings.TrimSuffix(goal, ".") {
		notes = append(notes, "The whole goal: "+goal)
	}
	if r.files != nil && r.Prepared && r.final == nil {
		if work, _ := r.changes(ctx); len(work) > 0 {
			notes = append(notes, fmt.Sprintf("Changes that are not proved are still in %s: %s.", r.Worktree, plain.Some(work.names(), 5)))
		}
	}
	var caught []string
	for _, s := range r.Setbacks {
		caught = appendNew(caught, fmt.Sprintf("%s: %s", title(s.Step), s.Why))
	}
	return strings.Join(slices.Concat(
		[]string{proof.Report(memory.Plan{Plan: plan})},
		planner.TitledList("Tries that were refused:", caught),
		planner.TitledList("About the run:", notes),
		planner.TitledList("Screenshots at the end of each flow:", r.keepScreenshots()),
		[]string{r.totals(ctx)},
	), "\n\n") + "\n"
}

// keepScreenshots copies those of the last checks out of the worktree, and returns a link to each.
func (r *runner) keepScreenshots() (links []string) {
	if r.final == nil {
		return nil
	}
	entries, _ := os.ReadDir(r.screenshots().Path(""))
	for _, entry := range entries {
		name := entry.Name()
		if picture := r.screenshots().Read(name); strings.HasSuffix(name, ".png") && picture != nil && r.writeOwn(name, picture) == nil {
			links = append(links, fmt.Sprintf("![%s](<%s>)", strings.TrimSuffix(name, ".png"), r.folder().Path(name)))
		}
	}
	return links
}

func (r *runner) totals(ctx context.Context) string {
	commits, _ := r.git(ctx, "rev-list", r.Base+".."+r.Commit)
	took := time.Duration(r.Seconds*float64(time.Second)) + time.Since(r.began)
	text := fmt.Sprintf("%s on %s, from %s of %s, in %s", plain.Count(len(strings.Fields(commits)), "commit"), r.branch(),
		plain.Count(r.Agents, "turn"), r.agentName(), took.Round(time.Second))
	if r.Cost > 0 {
		text += fmt.Sprintf(", for $%.2f", r.Cost)
	}
	return text + "."
}
