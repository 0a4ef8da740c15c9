package memory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory/document"
)

// Plan is one plan of the plan file. With no Name, it stands for there being none.
type Plan struct {
	File string `json:"file"`
	document.Plan

	Work     Work     `json:"-"`
	Warnings []string `json:"-"`

	shared bool // the file has other plans too
}

// String is the plan as shown: a line on its progress, then its text.
func (p Plan) String() string {
	if p.Text == "" && p.Name == "" {
		return "There is no plan. For a task of several steps, start one with `devinify plan new GOAL --step STEP`."
	}
	return strings.TrimSpace(p.title() + "\n\n" + p.Text)
}

func (p Plan) title() string {
	name := "Plan"
	if p.shared {
		name += " " + p.Name
	}
	if len(p.Steps) == 0 {
		return fmt.Sprintf("%s in %s, with no steps yet:", name, p.File)
	}
	return fmt.Sprintf("%s in %s, %s:", name, p.File, progress(p.Plan))
}

func progress(plan document.Plan) string {
	text := fmt.Sprintf("%d of %s done", len(plan.Steps)-len(plan.Open()), plain.Count(len(plan.Steps), "step"))
	if blocked := len(plan.Open()) - len(plan.Ready()); blocked > 0 {
		text += fmt.Sprintf(", %d blocked", blocked)
	}
	return text
}

// summary is a plan on one line.
func summary(plan document.Plan) string {
	return strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", plan.Name, progress(plan), gist(plan.Goal)), ": ")
}

// Footer names the plan and shows how to choose it, while the file has several.
func (p Plan) Footer(ctx context.Context) string {
	if !p.shared {
		return ""
	}
	return fmt.Sprintf("\nSeveral plans are open. This is %s %s.", option.Spell(ctx, "plan"), p.Name)
}

// Step returns the step with a number.
func (p Plan) Step(number int) (document.Step, error) {
	switch {
	case len(p.Steps) == 0:
		return document.Step{}, fmt.Errorf("%s has no steps: add one with `devinify plan add STEP`", p.subject())
	case number < 1 || number > len(p.Steps):
		return document.Step{}, fmt.Errorf("there is no step %d: %s has %s, which `devinify plan` shows",
			number, p.subject(), plain.Count(len(p.Steps), "step"))
	}
	return p.Steps[number-1], nil
}

func (p Plan) subject() string {
	if p.shared {
		return "the plan " + p.Name
	}
	return "the plan"
}

// planDocument is the plan file, or an empty one if it does not exist.
func (st *state) planDocument() *File {
	if file := st.find(st.planFile); file != nil {
		return file
	}
	return &File{Document: Parse(st.planFile, nil), Name: st.planFile}
}

func (st *state) plans() []Plan {
	all := st.planDocument().Plans()
	plans := make([]Plan, len(all))
	for i, plan := range all {
		plans[i] = Plan{File: st.planFile, Plan: plan, Work: st.ledger.record(plan.Name).Work, shared: len(all) > 1}
	}
	return plans
}

func findPlan(plans []Plan, name string) (Plan, bool) {
	for _, plan := range plans {
		if strings.EqualFold(plan.Name, strings.TrimSpace(name)) {
			return plan, true
		}
	}
	return Plan{}, false
}

func (st *state) named(name string) (Plan, bool) { return findPlan(st.plans(), name) }

// current returns the plan that the store's commands are about.
func (st *state) current() (Plan, error) {
	plans := st.plans()
	if st.PlanName != "" {
		plan, found := findPlan(plans, st.PlanName)
		if !found {
			return Plan{}, fmt.Errorf("%s has no plan named %q: `devinify plan list` shows them, and `devinify plan resume NAME` brings one back from history",
				st.planFile, gist(st.PlanName))
		}
		return plan, nil
	}
	own := st.ledger.plansOf(st.caller())
	if len(own) > 0 {
		if plan, found := findPlan(plans, own[0]); found {
			return plan, nil
		}
	}
	latest := Plan{File: st.planFile, Plan: st.planDocument().NoPlan()}
	for _, record := range st.ledger.Plans {
		if plan, found := findPlan(plans, record.Name); found {
			latest = plan
		}
	}
	// A conversation whose plan was taken away must not go on in another's without noticing.
	if len(own) > 0 && st.ledger.heldByOthers(latest.Name, st.caller()) {
		return Plan{}, fmt.Errorf("this conversation's plan, %s, is no longer in %s: "+
			"`devinify plan resume %[1]s` brings it back, and `devinify plan list` shows the others", own[0], st.planFile)
	}
	return latest, nil
}

// planWarnings are about what may make the plans incomplete.
func (st *state) planWarnings() []string {
	warnings := slices.Clone(st.warnings)
	for _, file := range st.files {
		hasOpenSteps := slices.ContainsFunc(file.Plans(), func(p document.Plan) bool { return len(p.Open()) > 0 })
		if hasOpenSteps && len(file.Plan) > 0 && !file.Is(st.planFile) {
			warnings = append(warnings, fmt.Sprintf("%s has open steps too, but only the plans in %s count: move them there, or delete them", file.Name, st.planFile))
		}
	}
	return warnings
}

// UnreadChecks describes each line of the plan that looks like a check, and is not read as one.
func (p Plan) UnreadChecks() []string {
	var problems []string
	for _, step := range p.Steps {
		if step.Unread > 0 {
			problems = append(problems, fmt.Sprintf("%s, line %d: the check of step %d cannot be read: %s",
				p.File, step.Unread, step.Number, document.CheckSpelling))
		}
	}
	return problems
}

// Plan returns the plan that the store's commands are about.
func (v View) Plan() (Plan, error) {
	plan, err := v.st.current()
	plan.Warnings = append(v.st.planWarnings(), plan.UnreadChecks()...)
	return plan, err
}

// Plan is View.Plan of the files as they are now.
func (s *Store) Plan(ctx context.Context) (Plan, error) {
	view, err := s.Read(ctx)
	if err != nil {
		return Plan{}, err
	}
	return view.Plan()
}

// Plans returns all plans of the plan file.
func (v View) Plans() []Plan { return v.st.plans() }

// OwnPlans returns those that the conversation has worked on, its current one first.
func (v View) OwnPlans() []Plan {
	plans := v.st.plans()
	var own []Plan
	for _, name := range v.st.ledger.plansOf(v.st.caller()) {
		if plan, found := findPlan(plans, name); found {
			own = append(own, plan)
		}
	}
	return own
}

// Changes is a number that grows when any plan changes.
func (v View) Changes() int { return v.st.ledger.Changes }
