package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory/document"
)

// A Check is a command line, and the folder that it runs in.
type Check struct {
	Dir  string `json:"dir"`
	Line string `json:"check"`
}

// A Run is how a check last ended.
type Run struct {
	Check
	PassedOn string `json:"passed_on,omitempty"` // the ID of a snapshot; empty if it failed
}

// A Reason is why something was done that proof would otherwise refuse.
type Reason struct {
	Why    string   `json:"why"`
	Covers []string `json:"covers,omitempty"` // a key for each file or check that it was given for
}

// Outcome is the result of a step, or of a lesson's check.
type Outcome struct {
	Plan  string        // whose work it belongs to; empty for the conversation's
	Step  document.Step // for a lesson, it has only a text
	Check Check

	Ticks  bool
	Failed bool               // it may tick all the same, if it passes only with changed tests
	Proved *worktree.Snapshot // the files that it is proved on, if any
}

// Settle ticks and unticks steps, and remembers how the checks ended and the reason, if one was given.
func (s *Store) Settle(ctx context.Context, outcomes []Outcome, reason Reason) (View, error) {
	var view View
	_, err := s.changeExisting(ctx, func(st *state) (string, error) {
		view = View{st}
		if reason.Why != "" {
			st.ledger.Reasons = append(st.ledger.Reasons, reason)
		}
		var failures error
		for _, outcome := range outcomes {
			failures = errors.Join(failures, st.noteRun(outcome))
		}
		for _, outcome := range outcomes {
			failures = errors.Join(failures, st.tick(ctx, outcome))
		}
		return "", failures
	})
	return view, err
}

func (st *state) noteRun(outcome Outcome) (err error) {
	l, run := st.ledger, Run{Check: outcome.Check}
	if run.Line == "" || !st.isProject() {
		return nil
	}
	l.Runs = slices.DeleteFunc(l.Runs, func(r Run) bool { return r.Check == run.Check })
	if outcome.Proved != nil {
		run.PassedOn, err = worktree.Of(st.project).Keep(*outcome.Proved)
	}
	if outcome.Failed || outcome.Proved != nil {
		l.Runs = append(l.Runs, run)
	}
	work := new(Work)
	if outcome.Plan != "" {
		work = &l.record(outcome.Plan).Work
	} else if c := st.conversation(); c != nil {
		work = &c.Work
	}
	if outcome.Failed && !work.HasFailed(run.Line) {
		work.Failures = append(work.Failures, StepCheck{outcome.Step.Text, run.Line})
	}
	return err
}

// tick finds a step again by its words, since the plan may have changed while the check ran.
func (st *state) tick(ctx context.Context, outcome Outcome) error {
	if outcome.Step.Number == 0 || outcome.Plan == "" {
		return nil
	}
	plan, _ := st.named(outcome.Plan)
	step, found := plan.FindStep(outcome.Step)
	if !found {
		return fmt.Errorf("step %d was changed meanwhile, and is left as it is: see `devinify plan`", outcome.Step.Number)
	}
	if step.Done == outcome.Ticks && step.Blocked == "" {
		return nil
	}
	step.Done, step.Blocked = outcome.Ticks, ""
	return st.rewrite(ctx, st.planFile, func(*document.Document) (*document.Document, error) { return plan.SetSteps(step) })
}

// FindStep returns the step that has the text and the check of an earlier one.
func (p Plan) FindStep(earlier document.Step) (document.Step, bool) {
	same := func(step document.Step) bool { return step.Text == earlier.Text && step.Check == earlier.Check }
	if step, err := p.Step(earlier.Number); err == nil && same(step) {
		return step, true
	}
	if i := slices.IndexFunc(p.Steps, same); i >= 0 {
		return p.Steps[i], true
	}
	return document.Step{}, false
}

// Join binds the conversation to a plan that it works on. It fails if the plan file
// cannot be written to, so that the caller can stop before costly work.
func (s *Store) Join(ctx context.Context, name string) error {
	_, err := s.changeExisting(ctx, func(st *state) (string, error) {
		if name != "" {
			st.ledger.join(st.caller(), name)
		}
		_, err := st.writable(st.planFile)
		return "", err
	})
	return err
}

// LastRun returns how a check last ended, unless that proves nothing either way.
func (v View) LastRun(check Check) (Run, bool) {
	for _, run := range v.st.ledger.Runs {
		if run.Check == check {
			return run, true
		}
	}
	return Run{}, false
}

// Reasons returns those that were given, oldest first.
func (v View) Reasons() []Reason { return v.st.ledger.Reasons }

// Dropped returns the checks and steps that history has seen in a plan, and that it no longer has.
func (v View) Dropped(plan Plan) []StepCheck {
	var dropped []StepCheck
	versions, later := openSeries(v.st.project, planSeries), plan.Steps
	for _, number := range slices.Backward(versions.numbers) {
		plans := plansIn(versions.read(number))
		at := slices.IndexFunc(plans, func(p document.Plan) bool { return p.Name == plan.Name })
		if at < 0 {
			break
		}
		steps := plans[at].Steps
		for _, step := range steps {
			hasCheck := slices.ContainsFunc(plan.Steps, func(s document.Step) bool { return s.Check == step.Check })
			hasText := func(s document.Step) bool { return s.Text == step.Text }
			// A step whose text went while the count stayed was reworded.
			removed := len(steps) > len(later) && !slices.ContainsFunc(slices.Concat(later, plan.Steps), hasText)
			isListed := slices.ContainsFunc(dropped, func(d StepCheck) bool {
				return d.Check == step.Check && (d.Step == step.Text || !removed)
			})
			if (removed || step.Check != "" && !hasCheck) && !isListed {
				dropped = append(dropped, StepCheck{step.Text, step.Check})
			}
		}
		later = steps
	}
	slices.Reverse(dropped)
	return dropped
}
