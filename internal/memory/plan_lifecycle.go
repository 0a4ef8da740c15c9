package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/memory/document"
)

const oldPlansSeries = "old-plans"

// NewPlan is a plan as a caller gives it.
type NewPlan struct {
	Goal      string
	Steps     []document.Step
	UntilDone bool // the stop hook keeps the agent going
}

// StartPlan adds a plan beside those that are open, and makes it the current one. The store's
// PlanName, if set, names it.
func (s *Store) StartPlan(ctx context.Context, given NewPlan) (string, error) {
	goal, err := s.accept("goal", given.Goal)
	if err != nil {
		return "", err
	}
	steps, err := s.acceptSteps(given.Steps)
	if err != nil {
		return "", err
	}
	return s.change(ctx, func(st *state) (string, error) {
		if _, err := st.writable(st.planFile); err != nil {
			return "", err
		}
		work, err := st.beginWork(ctx)
		if err != nil {
			return "", err
		}
		taken := namesOf(append(st.oldPlans(), st.planDocument().Plans()...))
		fresh := document.NewPlan(goal, steps)
		fresh.UntilDone = given.UntilDone
		fresh.Name = document.FreeName(cmp.Or(document.NameFor(s.PlanName), fresh.Name, "plan"), taken)
		plan, err := st.bringIn(ctx, fresh)
		if err != nil {
			return "", err
		}
		st.ledger.Bindings = slices.DeleteFunc(st.ledger.Bindings, func(b binding) bool { return b.Plan == plan.Name })
		*st.ledger.turnTo(st.caller(), plan.Name) = planRecord{Name: plan.Name, Work: work}
		return fmt.Sprintf("Started the plan %s in %s.", plan.Name, plan.File) + plan.stepList() + plan.Footer(ctx), nil
	})
}

// bringIn writes a plan into the plan file, and returns it as it reads there.
func (st *state) bringIn(ctx context.Context, plan document.Plan) (Plan, error) {
	err := st.rewrite(ctx, st.planFile, func(d *document.Document) (*document.Document, error) { return d.AddPlan(plan) })
	if err != nil {
		return Plan{}, err
	}
	st.ledger.record(plan.Name).Closed = false
	plans := st.plans()
	return plans[len(plans)-1], nil
}

// retire moves a plan to history.
func (st *state) retire(ctx context.Context, plan Plan) error {
	alone, err := document.PlansOnly.ParseText("").AddPlan(plan.Plan)
	if err != nil {
		return fmt.Errorf("%s: %w", st.planFile, err)
	}
	// History first: a kill in between leaves two copies, not none.
	if _, err := openSeries(st.project, oldPlansSeries).add(packVersion([]excerpt{{st.planFile, alone.Text}})); err != nil {
		return err
	}
	if err := st.rewrite(ctx, st.planFile, func(*document.Document) (*document.Document, error) { return plan.Remove() }); err != nil {
		return err
	}
	st.ledger.leave(st.caller(), plan.Name)
	st.ledger.record(plan.Name).Closed = true
	return noteDepartures(st.project, planSeries, itemsOf(plan.Plan), nil)
}

// oldPlans returns the plans in history, newest first. Where two have one name, the older gets a number.
func (st *state) oldPlans() []document.Plan {
	s := openSeries(st.project, oldPlansSeries)
	var plans []document.Plan
	taken := map[string]bool{}
	for _, number := range slices.Backward(s.numbers) {
		for _, plan := range plansIn(s.read(number)) {
			sameAgain := func(newer document.Plan) bool { return newer.Name == plan.Name && newer.Goal == plan.Goal }
			if plan.Goal != "" && slices.ContainsFunc(plans, sameAgain) {
				continue
			}
			plan.Name = document.FreeName(plan.Name, taken)
			taken[plan.Name] = true
			plans = append(plans, plan)
		}
	}
	return plans
}

// RetirePlan moves a plan to history, unless it is no longer as the caller read it. It returns a report.
func (s *Store) RetirePlan(ctx context.Context, plan Plan, abandoned bool) (string, error) {
	return s.change(ctx, func(st *state) (string, error) {
		now, found := st.named(plan.Name)
		if !found || now.Body != plan.Body {
			return "", fmt.Errorf("the plan %s was changed meanwhile, and stays open: see `devinify plan`", plan.Name)
		}
		if err := st.retire(ctx, now); err != nil {
			return "", err
		}
		record := st.ledger.record(plan.Name)
		record.GivenUpBy = ""
		if abandoned || len(plan.Open()) > 0 {
			record.GivenUpBy = st.caller()
		}
		report := fmt.Sprintf("Closed the plan %s, and moved it to history.", plan.Name)
		if own := (View{st}).OwnPlans(); len(own) > 0 {
			return report + " Back to " + summary(own[0].Plan), nil
		}
		for _, other := range st.plans() {
			report += "\nStill open: " + summary(other.Plan)
		}
		return report, nil
	})
}

// GivenUp names the plans that the conversation has closed unfinished, and that are still closed.
func (v View) GivenUp() (names []string) {
	for _, record := range v.st.ledger.Plans {
		if record.Closed && record.GivenUpBy != "" && record.GivenUpBy == v.st.caller() {
			names = append(names, record.Name)
		}
	}
	return names
}

// ResumePlan makes a plan the current one, and brings it back from history if it is there.
func (s *Store) ResumePlan(ctx context.Context, name string) (string, error) {
	return s.changeExisting(ctx, func(st *state) (string, error) {
		plan, found := st.named(name)
		if !found {
			old, err := st.findOld(name)
			if err != nil {
				return "", err
			}
			plan, err = st.bringIn(ctx, old)
			if err != nil {
				return "", err
			}
		}
		// With no digest it counts as changed, and so as the work of a conversation whose ID is not known here.
		st.ledger.turnTo(st.caller(), plan.Name).Digest = ""
		return plan.String() + plan.Footer(ctx), nil
	})
}

// findOld looks among the plans that were moved to history, and then among those that vanished.
func (st *state) findOld(name string) (document.Plan, error) {
	isNamed := func(plan document.Plan) bool { return strings.EqualFold(plan.Name, strings.TrimSpace(name)) }
	plans := st.oldPlans()
	versions := openSeries(st.project, planSeries)
	for i := len(versions.numbers); ; i-- {
		if at := slices.IndexFunc(plans, isNamed); at >= 0 {
			return plans[at], nil
		}
		if i == 0 {
			return document.Plan{}, fmt.Errorf("neither %s nor history has a plan named %q: `devinify plan list` shows them", st.planFile, gist(name))
		}
		plans = plansIn(versions.read(versions.numbers[i-1]))
	}
}
