package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/memory/planner"
)

// An agent that adds a step in every step would never end.
const maxSteps = 100

// readPlan returns the run's own plan, which only the runner and the user change.
func (r *runner) readPlan() (document.Plan, error) {
	path := r.folder().Path(planFile)
	doc := document.PlansOnly.Parse(r.folder().Read(planFile))
	plans := doc.Plans()
	switch {
	case doc.Flaw != nil:
		return document.Plan{}, fmt.Errorf("%s, %w", path, doc.Flaw)
	case len(plans) != 1:
		return document.Plan{}, fmt.Errorf("%s must hold one plan, and has %d", path, len(plans))
	}
	if problems := (memory.Plan{File: path, Plan: plans[0]}).UnreadChecks(); len(problems) > 0 {
		return plans[0], errors.New(strings.Join(problems, "\n"))
	}
	return plans[0], nil
}

// writePlan takes the result of an edit.
func (r *runner) writePlan(doc *document.Document, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", r.folder().Path(planFile), err)
	}
	return r.writeOwn(planFile, doc.Bytes())
}

// editPlan applies an edit to the plan as it is now. One that returns no document changes nothing.
func (r *runner) editPlan(edit func(document.Plan) (*document.Document, error)) error {
	plan, err := r.readPlan()
	if err != nil {
		return err
	}
	doc, err := edit(plan)
	if doc == nil && err == nil {
		return nil
	}
	return r.writePlan(doc, err)
}

func (r *runner) changeStep(step document.Step, change func(*document.Step)) error {
	return r.editPlan(func(plan document.Plan) (*document.Document, error) {
		own, found := counterpart(plan.Steps, step)
		if !found {
			return nil, nil
		}
		change(&own)
		return plan.SetSteps(own)
	})
}

// counterpart finds a step in another version of its plan, by its words.
func counterpart(steps []document.Step, step document.Step) (document.Step, bool) {
	same := slices.DeleteFunc(slices.Clone(steps), func(other document.Step) bool { return other.Text != step.Text })
	if len(same) == 0 {
		return document.Step{}, false
	}
	// Of steps with the same words, the nearest.
	distance := func(other document.Step) int { return max(other.Number-step.Number, step.Number-other.Number) }
	return slices.MinFunc(same, func(a, b document.Step) int { return distance(a) - distance(b) }), true
}

// planFileName is the worktree's plan file, from its project's root.
func (r *runner) planFileName() string {
	cfg, _ := r.project.Config()
	files, _ := memory.ReadFiles(r.project, cfg)
	return memory.PlanFile(cfg, files)
}

// lendPlan makes the run's plan the current one in the worktree. The worktree's history
// starts anew, so that the agent's work counts from the last commit, and all reasons there are its own.
func (r *runner) lendPlan(ctx context.Context, plan document.Plan) error {
	if err := r.inWorktree(func(root *os.Root) error { return root.RemoveAll(r.inProject(config.HistoryDir)) }); err != nil {
		return err
	}
	if _, err := r.project.Local("").Make(); err != nil {
		return err
	}
	name := r.planFileName()
	err := r.lend(r.inProject(name), func(content []byte) ([]byte, error) {
		doc := memory.Parse(name, content)
		if len(plan.Steps) == 0 {
			return content, nil
		}
		taken := map[string]bool{}
		for _, committed := range doc.Plans() {
			taken[committed.Name] = true
		}
		plan.Name = document.FreeName(plan.Name, taken)
		doc, err := doc.AddPlan(plan)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return doc.Bytes(), nil
	})
	return cmp.Or(err, memory.Open(r.project).Record(ctx))
}

// takeBack gives the worktree its own files again, and takes over what an agent may change of the plan that it was lent.
func (r *runner) takeBack(ctx context.Context, lent document.Plan) (result result, err error) {
	name := r.planFileName()
	committed := memory.Parse(name, r.Lent[r.inProject(name)]).Plans()
	isAgents := func(plan document.Plan) bool {
		return !slices.ContainsFunc(committed, func(other document.Plan) bool { return other.Name == plan.Name })
	}
	store := memory.Open(r.project)
	// An agent may have closed the plan, or wrecked the file. Then there is less to take over.
	listed, _ := store.ListPlans(ctx, true)
	listed = slices.DeleteFunc(listed, func(plan memory.ListedPlan) bool { return !isAgents(plan.Plan.Plan) })
	view, err := store.Read(ctx)
	if err != nil {
		return result, err
	}
	if reasons := view.Reasons(); len(reasons) > 0 {
		result.reason = reasons[len(reasons)-1].Why
	}
	// Of several drafts, the last counts.
	if current := slices.IndexFunc(listed, func(plan memory.ListedPlan) bool { return plan.Current }); len(lent.Steps) == 0 && current > 0 {
		listed = listed[current:]
	}
	if len(listed) > 0 {
		err = r.merge(lent, listed[0].Plan.Plan, &result)
	}
	if err := errors.Join(err, r.restore(name, isAgents)); err != nil {
		return result, err
	}
	result.plan, err = r.readPlan()
	return result, err
}

// merge takes over notes, new steps and blocks. It takes no tick, and no other change without a reason.
func (r *runner) merge(lent, returned document.Plan, result *result) error {
	var err error
	var previous document.Step
	for _, step := range returned.Steps {
		old, isOld := counterpart(lent.Steps, step)
		if !isOld {
			old, isOld = reworded(lent, returned, step)
		}
		if isOld {
			err = errors.Join(err, r.mergeStep(old, step, result))
			step = old
		} else {
			err = errors.Join(err, r.addStep(previous, step))
		}
		previous = step
	}
	for _, step := range lent.Steps {
		_, isKept := counterpart(returned.Steps, step)
		_, isReworded := reworded(returned, lent, step)
		if !isKept && !isReworded && r.mayChange(result, "Step removed: "+step.Text) {
			err = errors.Join(err, r.removeStep(step))
		}
	}
	return errors.Join(err, r.editPlan(func(plan document.Plan) (*document.Document, error) {
		notes, _ := returned.Prose()
		known, _ := plan.Prose()
		earlier, _ := lent.Prose()
		notes = slices.DeleteFunc(notes, func(note string) bool { return slices.Contains(known, note) || slices.Contains(earlier, note) })
		if result.noted = len(notes) > 0; !result.noted {
			return nil, nil
		}
		return plan.AddNotes(notes...)
	}))
}

// reworded finds the step of plan that has the place and the check of step, and words that the other plan lacks.
func reworded(plan, other document.Plan, step document.Step) (document.Step, bool) {
	if step.Number > len(plan.Steps) {
		return document.Step{}, false
	}
	same := plan.Steps[step.Number-1]
	_, isKept := counterpart(other.Steps, same)
	return same, !isKept && same.Check == step.Check
}

// mergeStep keeps a step's words, which say what was asked for.
func (r *runner) mergeStep(old, step document.Step, result *result) error {
	// A step that had no check can only gain by one.
	checkChanged := step.Check != old.Check && step.Unread == 0 && (old.Check == "" && !old.Done ||
		r.mayChange(result, fmt.Sprintf("Check changed from `%s` to `%s`: %s", old.Check, step.Check, old.Text)))
	newlyBlocked := step.Blocked != "" && old.Blocked == "" && !old.Done
	if !checkChanged && !newlyBlocked {
		return nil
	}
	return r.changeStep(old, func(own *document.Step) {
		if checkChanged {
			own.Check = step.Check
		}
		if newlyBlocked {
			own.Blocked = step.Blocked
		}
	})
}

// mayChange reports whether the agent has given a reason, which then heads the report.
func (r *runner) mayChange(result *result, change string) bool {
	if result.reason == "" {
		result.remarks = append(result.remarks, "This change to the plan had no reason, and was undone. "+change)
		return false
	}
	r.accept(&planner.Proof{Excuses: []planner.Excuse{{Reason: memory.Reason{Why: result.reason}, Items: []string{change}}}})
	return true
}

func (r *runner) addStep(after, step document.Step) error {
	return r.editPlan(func(plan document.Plan) (*document.Document, error) {
		if _, isThere := counterpart(plan.Steps, step); isThere && step.Text != after.Text {
			return nil, nil
		}
		step = document.Step{Text: step.Text, Check: step.Check, Blocked: step.Blocked}
		if len(plan.Steps) >= maxSteps {
			step.Blocked = "the plan has " + plain.Count(maxSteps, "step") + " already"
		}
		before, _ := counterpart(plan.Steps, after)
		return plan.InsertSteps(before.Number, []document.Step{step})
	})
}

func (r *runner) removeStep(step document.Step) error {
	return r.editPlan(func(plan document.Plan) (*document.Document, error) {
		own, found := counterpart(plan.Steps, step)
		if !found {
			return nil, nil
		}
		return plan.RemoveStep(own)
	})
}
