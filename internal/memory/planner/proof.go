package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
)

// Proof is the result of a verification.
type Proof struct {
	Checks   []Checked
	Findings []string // failures other than those of checks
	Excuses  []Excuse
	Notes    []string // about what could not be proved

	dropped      []memory.StepCheck
	testsChanged bool
}

// Checked is how the check of a step or a lesson ended.
type Checked struct {
	memory.Check
	Owner      string
	Step       int // 0 for a lesson's
	Err        error
	SeenToFail bool
	Waived     bool

	reopened bool
}

// An Excuse is a reason, and what it was given for.
type Excuse struct {
	memory.Reason
	Items []string `json:"items"`
}

// Excuse adds to the reasons that head the report.
func (p *Proof) Excuse(more Excuse) {
	at := slices.IndexFunc(p.Excuses, func(e Excuse) bool { return e.Why == more.Why })
	if at < 0 {
		at = len(p.Excuses)
		p.Excuses = append(p.Excuses, Excuse{Reason: memory.Reason{Why: more.Why}})
	}
	e := &p.Excuses[at]
	e.Covers = slices.Compact(slices.Sorted(slices.Values(append(e.Covers, more.Covers...))))
	e.Items = slices.Compact(slices.Sorted(slices.Values(append(e.Items, more.Items...))))
}

// Err says that the proof failed, and what to do next. It is nil if all passed.
func (p *Proof) Err(ctx context.Context) error {
	failures := len(p.Findings)
	for _, c := range p.Checks {
		if c.Err != nil && !c.Waived {
			failures++
		}
	}
	switch {
	case failures == 0:
		return nil
	case !p.testsChanged && failures == len(p.Findings):
		// Each finding has its own remedy, which may be to rewrite a check.
		return fmt.Errorf("not verified: %s", plain.Count(failures, "failure"))
	case !p.testsChanged:
		return fmt.Errorf("not verified: %s. Fix the work, not the check", plain.Count(failures, "failure"))
	}
	return fmt.Errorf("not verified: %s. There are three ways on:\n"+
		"- Fix the code, so that the tests pass as they were.\n"+
		"- If the behaviour was meant to change, say why with %s, or in CI with a commit trailer `Tests-Changed: WHY`.\n"+
		"- Put the tests back, and block the step: `devinify plan block N REASON`",
		plain.Count(failures, "failure"), option.Spell(ctx, "reason"))
}

// verdict completes a sentence that starts with the check.
func (c Checked) verdict() string {
	switch {
	case c.Waived:
		return "fails, as it did before the work"
	case c.Err != nil:
		return c.Err.Error()
	case c.SeenToFail:
		return "passed, and was seen to fail before"
	}
	return "passed, but was never seen to fail"
}

// head is what a reader must see first.
func (p *Proof) head() []string {
	var parts []string
	for _, excuse := range p.Excuses {
		parts = append(parts, TitledList("Reason given: "+excuse.Why, excuse.Items)...)
	}
	return append(parts, p.Notes...)
}

func (p *Proof) droppedList() []string {
	var items []string
	for _, d := range p.dropped {
		if d.Check == "" {
			items = append(items, d.Step)
		} else {
			items = append(items, fmt.Sprintf("`%s` (%s)", d.Check, d.Step))
		}
	}
	return TitledList("Checks and steps that were changed or removed:", items)
}

// String is the proof as verify prints it.
func (p *Proof) String() string {
	var lines []string
	checks := map[memory.Check]bool{}
	failed := len(p.Findings) > 0
	for _, c := range p.Checks {
		verdict := c.verdict()
		if c.Err != nil && checks[c.Check] {
			verdict = "failed, as above"
		}
		checks[c.Check] = true
		failed = failed || c.Err != nil
		lines = append(lines, fmt.Sprintf("%s: `%s` %s", c.Owner, c.Line, verdict))
		if c.reopened {
			lines = append(lines, fmt.Sprintf("Step %d is open again.", c.Step))
		}
	}
	lines = append(lines, fewOf(p.Findings, 30)...)
	switch {
	case failed:
	case len(checks) == 0:
		lines = append(lines, "No check ran: no ticked step has one, and no lesson has one for a changed file.")
	default:
		lines = append(lines, fmt.Sprintf("Verified: %s passed.", plain.Count(len(checks), "check")))
	}
	return strings.Join(slices.Concat(p.head(), p.droppedList(), []string{strings.Join(lines, "\n")}), "\n\n")
}

// Report is Markdown about a plan and its proof, for a pull request. What needs a reader's eye comes first.
func (p *Proof) Report(plan memory.Plan) string {
	var blocked, steps, ofLessons []string
	for _, step := range plan.Steps {
		if !step.Done && step.Blocked != "" {
			blocked = append(blocked, fmt.Sprintf("[ ] %s (blocked: %s)", step.Text, step.Blocked))
		} else {
			steps = append(steps, p.reportedStep(step))
		}
	}
	for _, c := range p.Checks {
		if c.Step == 0 {
			ofLessons = append(ofLessons, fmt.Sprintf("`%s` %s", c.Line, c.verdict()))
		}
	}
	_, notes := plan.Prose()
	return strings.Join(slices.Concat(
		[]string{"## " + cmp.Or(plan.Goal, plan.Name)}, p.head(),
		TitledList("Blocked:", blocked), TitledList("Not verified:", p.Findings), TitledList("Steps:", steps),
		TitledList("Checks that the project's lessons ask for:", ofLessons), p.droppedList(), TitledList("Notes:", notes),
	), "\n\n")
}

func (p *Proof) reportedStep(step document.Step) string {
	item := "[ ] " + step.Text
	if step.Done {
		item = "[x] " + step.Text
	}
	for _, c := range p.Checks {
		if c.Step == step.Number {
			return fmt.Sprintf("%s (`%s` %s)", item, c.Line, c.verdict())
		}
	}
	if step.Done && step.Check == "" {
		return item + " (no check)"
	}
	return item
}

// TitledList returns the paragraphs of a Markdown list, or none for no items.
func TitledList(title string, items []string) []string {
	if len(items) == 0 {
		return nil
	}
	var list []string
	for _, item := range items {
		list = append(list, document.Bulleted("- ", item))
	}
	return []string{title, strings.Join(list, "\n")}
}

// fewOf returns at most limit lines, and a count of the rest.
func fewOf(lines []string, limit int) []string {
	if len(lines) <= limit {
		return lines
	}
	return append(slices.Clone(lines[:limit]), fmt.Sprintf("and %d more", len(lines)-limit))
}
