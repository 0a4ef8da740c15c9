package planner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/memory"
)

// verification is one run over ticked steps and lessons, in which each check runs once.
type verification struct {
	*Planner
	view     memory.View
	results  map[placedCheck]result
	lines    []string
	failures int
	passed   []string // the lessons' checks that did
}

type placedCheck struct{ dir, check string }

// Verify runs the checks of the ticked steps, and those of the lessons whose files have changed,
// and unticks what fails. It covers the named plan, else the conversation's, else all. If since is
// not empty, changes count from that revision, and one to a file that must never be edited is a failure.
// With an error for a failure, the report is still whole.
func (p *Planner) Verify(ctx context.Context, since string) (string, error) {
	view, err := p.Store.ReadForWork(ctx)
	if err != nil {
		return "", err
	}
	plans := view.OwnPlans()
	if p.Store.PlanName != "" {
		plan, err := view.Plan()
		if err != nil {
			return "", err
		}
		plans = []memory.Plan{plan}
	} else if len(plans) == 0 {
		plans = view.Plans()
	}
	v := &verification{Planner: p, view: view}
	if _, err := v.prove(ctx, plans, since); err != nil {
		return "", err
	}
	if v.failures == 0 && len(v.results) == 0 {
		v.lines = append(v.lines, "No check ran: no ticked step has one, and no lesson has one for a changed file.")
	} else if v.failures == 0 {
		v.lines = append(v.lines, fmt.Sprintf("Verified: %s passed.", plain.Count(len(v.results), "check")))
	}
	return strings.Join(v.lines, "\n"), v.err()
}

func (v *verification) err() error {
	if v.failures == 0 {
		return nil
	}
	return fmt.Errorf("not verified: %s. Fix the work, not the check", plain.Count(v.failures, "failure"))
}

// prove returns the plans as they are afterwards.
func (v *verification) prove(ctx context.Context, plans []memory.Plan, since string) ([]memory.Plan, error) {
	v.results = map[placedCheck]result{}
	if err := v.checkLessons(ctx, plans, since); err != nil {
		return nil, err
	}
	outcomes := make([][]memory.Outcome, len(plans))
	for i, plan := range plans {
		outcomes[i] = v.checkSteps(ctx, plan)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	settled := make([]memory.Plan, len(plans))
	for i, plan := range plans {
		plan, err := v.settle(ctx, v.view, plan, outcomes[i])
		if err != nil {
			return nil, err
		}
		if weakened := weakenedLines(plan.Weakened()); len(weakened) > 0 {
			v.lines = append(v.lines, weakened...)
			if err := v.Store.NameWeakened(ctx, plan); err != nil {
				return nil, err
			}
		}
		settled[i] = plan
	}
	return settled, nil
}

// check runs a check unless it has run, and reports it as that of its owner.
func (v *verification) check(ctx context.Context, owner, dir, check string) result {
	r, known := v.results[placedCheck{dir, check}]
	if !known {
		r = v.run(ctx, dir, check)
		v.results[placedCheck{dir, check}] = r
	}
	outcome := r.String()
	if r.err != nil {
		v.failures++
		if known {
			outcome = "failed, as above."
		}
	}
	v.lines = append(v.lines, fmt.Sprintf("%s: `%s` %s", owner, check, outcome))
	return r
}

func (v *verification) checkSteps(ctx context.Context, plan memory.Plan) []memory.Outcome {
	var outcomes []memory.Outcome
	for _, step := range plan.Steps {
		if !step.Done || step.Check == "" {
			continue
		}
		owner := fmt.Sprintf("Step %d of %s (%.80s)", step.Number, plan.Name, step.Text)
		r := v.check(ctx, owner, v.project().Root, step.Check)
		if !r.ran {
			continue
		}
		outcomes = append(outcomes, memory.Outcome{Step: step, Passed: r.err == nil})
		if r.err != nil {
			v.lines = append(v.lines, fmt.Sprintf("Step %d is open again.", step.Number))
		}
	}
	return outcomes
}

func (v *verification) checkLessons(ctx context.Context, plans []memory.Plan, since string) error {
	lessons := slices.DeleteFunc(v.view.Lessons(), func(l memory.Lesson) bool {
		clauses := l.Clauses()
		return len(clauses.Checks) == 0 && (since == "" || len(clauses.NeverEdit) == 0)
	})
	if len(lessons) == 0 && since == "" {
		return nil
	}
	tree := worktree.Of(v.project())
	changed, err := changedFiles(ctx, tree, plans, since)
	if err != nil {
		return err
	}
	own := v.view.OwnFiles()
	for i, path := range own {
		own[i] = tree.Name(path)
	}
	changed = slices.DeleteFunc(changed, func(name string) bool { return slices.Contains(own, name) })
	for _, lesson := range lessons {
		v.checkLesson(ctx, lesson, tree.Below(lesson.Root(), changed), since != "")
	}
	return nil
}

func (v *verification) checkLesson(ctx context.Context, lesson memory.Lesson, changed []string, reportEdits bool) {
	clauses := lesson.Clauses()
	owner := fmt.Sprintf("Lesson %s (%s)", lesson.ID(), plain.Shorten(plain.OneLine(lesson.Statement()), 160))
	watched := changed
	if globs := slices.Concat(clauses.Paths, clauses.NeverEdit); len(globs) > 0 {
		watched = memory.Covered(globs, changed)
	}
	if len(watched) == 0 {
		return
	}
	for _, check := range clauses.Checks {
		if v.check(ctx, owner, lesson.Root(), check).err == nil {
			v.passed = append(v.passed, check)
		}
	}
	edited := memory.Covered(clauses.NeverEdit, changed)
	if !reportEdits || len(edited) == 0 {
		return
	}
	v.lines = append(v.lines, fmt.Sprintf("%s: changed, but never to be edited: %s", owner, plain.Shorten(strings.Join(edited, ", "), 1000)))
	// A generator may have written them. A lesson that has a check lets that decide.
	if len(clauses.Checks) == 0 {
		v.failures++
	}
}

// changedFiles counts from the revision since. Without one it counts what is not committed, and what has been since a plan began.
func changedFiles(ctx context.Context, tree worktree.Tree, plans []memory.Plan, since string) ([]string, error) {
	if since != "" {
		base, err := tree.ForkPoint(ctx, since)
		if err != nil {
			return nil, err
		}
		return tree.Changed(ctx, base)
	}
	head := tree.Head(ctx)
	changed, err := tree.Changed(ctx, head)
	for _, plan := range plans {
		if plan.Base != "" && plan.Base != head {
			// A rebase may have done away with the commit.
			committed, _ := tree.Changed(ctx, plan.Base)
			changed = append(changed, committed...)
		}
	}
	return changed, err
}
