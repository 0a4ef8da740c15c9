package memory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory/document"
)

// RestorePlan brings back what last vanished from the plans other than by a command, and leaves
// all else as it is. A plan that is gone comes back whole, beside the others.
func (s *Store) RestorePlan(ctx context.Context) (string, error) {
	return s.changeExisting(ctx, func(st *state) (string, error) {
		if report, err := st.refill(ctx); report != "" || err != nil {
			return report, err
		}
		file, err := st.writable(st.planFile)
		if err != nil {
			return "", err
		}
		r := restoration{doc: file.Document, gone: readDepartures(st.project).latest()}
		err = st.searchHistory(planSeries, func(version string, _ int) bool { return r.take(filesIn(version), file.Name) })
		if err != nil {
			return "", err
		}
		if r.err != nil {
			return "", fmt.Errorf("%s: %w", file.Name, r.err)
		}
		if len(r.reports) == 0 {
			return "Nothing is missing from the plan.", nil
		}
		if err := st.save(ctx, file, r.doc); err != nil {
			return "", err
		}
		plan, _ := st.named(r.last)
		return strings.Join(r.reports, "\n") + "\n\n" + plan.String(), nil
	})
}

// restoration is the plan file while things are put back into it.
type restoration struct {
	doc     *document.Document
	gone    map[string]departure
	reports []string
	last    string // the name of the plan that last got something
	err     error
}

// take puts back what a stored version has and the document lacks, and reports whether there was any.
func (r *restoration) take(files []*File, name string) bool {
	done := len(r.reports)
	for _, file := range files {
		earlier := file.Plans()
		missed := slices.ContainsFunc(earlier, func(plan document.Plan) bool { return len(r.missed(plan, nil)) > 0 })
		if missed && r.doc.Blank() && file.Name == name {
			r.doc = r.doc.Replace(document.Span{End: len(r.doc.Text)}, file.Text)
			r.reports = append(r.reports, fmt.Sprintf("Restored all of %s.", name))
			r.last = earlier[len(earlier)-1].Name
			continue
		}
		for _, plan := range earlier {
			if r.err == nil {
				r.err = r.takePlan(plan, earlier)
			}
		}
	}
	return len(r.reports) > done
}

// missed returns the items of an earlier plan that are not among present, and that no command took out.
func (r *restoration) missed(earlier document.Plan, present []item) []item {
	return slices.DeleteFunc(without(itemsOf(earlier), present), func(it item) bool { return r.gone[it.key(planSeries)].Meant })
}

func (r *restoration) takePlan(earlier document.Plan, siblings []document.Plan) (err error) {
	plans := r.doc.Plans()
	at := successor(earlier, siblings, plans)
	if at < 0 {
		if len(r.missed(earlier, nil)) == 0 {
			return nil
		}
		earlier.Name = document.FreeName(earlier.Name, namesOf(plans))
		r.reports = append(r.reports, fmt.Sprintf("Restored the plan %s.", earlier.Name))
		r.last = earlier.Name
		return r.apply(r.doc.AddPlan(earlier))
	}
	plan := plans[at]
	var steps []document.Step
	var notes []string
	for _, it := range r.missed(earlier, itemsOf(plan)) {
		if i := slices.IndexFunc(earlier.Steps, func(s document.Step) bool { return s.Text == it.text }); i >= 0 {
			steps = append(steps, earlier.Steps[i])
		} else if it.text != earlier.Goal {
			notes = append(notes, it.text)
		}
	}
	if len(steps)+len(notes) == 0 {
		return nil
	}
	r.reports = append(r.reports, fmt.Sprintf("Restored %s and %s to the plan %s.",
		plain.Count(len(steps), "step"), plain.Count(len(notes), "note"), plan.Name))
	r.last = plan.Name
	if len(steps) > 0 {
		err = r.apply(plan.InsertSteps(len(plan.Steps), steps))
	}
	if len(notes) > 0 && err == nil {
		err = r.apply(r.doc.Plans()[at].AddNotes(notes...))
	}
	return err
}

func (r *restoration) apply(edited *document.Document, err error) error {
	if err == nil {
		r.doc = edited
	}
	return err
}

// successor returns which of plans is the earlier one as it is now, or -1. A name or a goal
// alone proves nothing: it may have been given to other work since.
func successor(earlier document.Plan, siblings, plans []document.Plan) int {
	items := itemsOf(earlier)
	sameGoal := func(plan document.Plan) bool {
		return plan.Goal != "" && document.WordsOf(plan.Goal) == document.WordsOf(earlier.Goal)
	}
	for i, plan := range plans {
		if plan.Name != earlier.Name {
			continue
		}
		now := itemsOf(plan)
		otherGoal := plan.Goal != "" && earlier.Goal != "" && mostSimilar(plan.Goal, []string{earlier.Goal}) < 0
		overlaps := len(now) == 0 || len(without(items, now)) < len(items)
		if sameGoal(plan) || overlaps && !otherGoal {
			return i
		}
	}
	known := namesOf(siblings)
	return slices.IndexFunc(plans, func(plan document.Plan) bool {
		return !known[plan.Name] && (sameGoal(plan) || len(without(items, itemsOf(plan))) == 0)
	})
}

func namesOf(plans []document.Plan) map[string]bool {
	names := map[string]bool{}
	for _, plan := range plans {
		names[plan.Name] = true
	}
	return names
}
