package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
)

// Closing is the end of a plan.
type Closing struct {
	Report string // Markdown that suits a pull request; if the proof failed, what failed
	Note   string // for the agent
}

// Close proves the current plan, unless it is abandoned, and moves it to history.
func (p *Planner) Close(ctx context.Context, abandon bool) (Closing, error) {
	view, err := p.Store.ReadForWork(ctx)
	if err != nil {
		return Closing{}, err
	}
	plan, err := view.Plan()
	if err != nil {
		return Closing{}, err
	}
	if plan.Name == "" {
		return Closing{}, errors.New("there is no plan to close")
	}
	v := &verification{Planner: p, view: view}
	if !abandon {
		if err := refuseOpen(ctx, plan); err != nil {
			return Closing{}, err
		}
		plans, err := v.prove(ctx, []memory.Plan{plan}, "")
		if err != nil {
			return Closing{}, err
		}
		if err := v.err(); err != nil {
			return Closing{Report: strings.Join(v.lines, "\n")}, fmt.Errorf("the plan %s stays open: %w", plan.Name, err)
		}
		plan = plans[0]
	}
	note, err := p.Store.RetirePlan(ctx, plan)
	if err != nil {
		return Closing{}, err
	}
	return Closing{v.report(plan, abandon), note + lessonRequest(plan)}, nil
}

func refuseOpen(ctx context.Context, plan memory.Plan) error {
	ready := plan.Ready()
	if len(ready) == 0 {
		return nil
	}
	return fmt.Errorf("the plan %s has %s, such as %.200s\nFinish, block or remove each, or give the plan up with %s",
		plan.Name, plain.Count(len(ready), "open step"), ready[0], option.Spell(ctx, "abandon"))
}

func (v *verification) report(plan memory.Plan, abandoned bool) string {
	lines := []string{"## " + cmp.Or(plan.Goal, plan.Name), ""}
	if abandoned {
		lines = append(lines, "This plan was abandoned, and no check was run.", "")
	}
	for _, step := range plan.Steps {
		lines = append(lines, reportedStep(step, abandoned))
	}
	list := func(title string, items []string) {
		if len(items) > 0 {
			lines = append(lines, "", title, "")
		}
		for _, item := range items {
			lines = append(lines, document.Bulleted("- ", item))
		}
	}
	var passed, weakened []string
	for _, check := range v.passed {
		passed = append(passed, "`"+check+"` passed")
	}
	for _, failure := range plan.Weakened() {
		weakened = append(weakened, fmt.Sprintf("`%s` (%s)", failure.Check, failure.Step))
	}
	_, notes := plan.Prose()
	list("Checks that the project's lessons ask for:", passed)
	list("Checks that were changed or removed after they failed:", weakened)
	list("Notes:", notes)
	return strings.Join(lines, "\n")
}

func reportedStep(step document.Step, abandoned bool) string {
	switch {
	case !step.Done && step.Blocked != "":
		return fmt.Sprintf("- [ ] %s (blocked: %s)", step.Text, step.Blocked)
	case !step.Done:
		return "- [ ] " + step.Text
	case abandoned:
		return "- [x] " + step.Text
	case step.Check == "":
		return fmt.Sprintf("- [x] %s (no check)", step.Text)
	}
	return fmt.Sprintf("- [x] %s (`%s` passed)", step.Text, step.Check)
}

func lessonRequest(plan memory.Plan) string {
	if len(plan.Failures) == 0 {
		return ""
	}
	var checks []string
	for _, failure := range plan.Failures {
		checks = append(checks, "`"+failure.Check+"`")
	}
	return fmt.Sprintf("\nOn the way, %s failed. If the cause could recur, record a lesson: `devinify lesson add TEXT --error MESSAGE`.",
		strings.Join(checks, " and "))
}
