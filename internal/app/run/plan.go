package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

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
	return plans[0], problems(memory.Plan{File: path, Plan: plans[0]}.UnreadChecks())
}

// writePlan takes the result of an edit.
func (r *runner) writePlan(doc *document.Document, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", r.folder().Path(planFile), err)
	}
	return r.writeOwn(planFile, doc.Bytes())
}

// editStep applies an edit to a step of the plan as it is now, unless the user has removed that step.
func (r *runner) editStep(step document.Step, edit func(document.Plan, document.Step) (*document.Document, error)) error {
	plan, err := r.readPlan()
	own, found := counterpart(plan.Steps, step)
	if err != nil || !found {
		return err
	}
	return r.writePlan(edit(plan, own))
}

func (r *runner) changeStep(step document.Step, change func(*document.Step)) error {
	return r.editStep(step, func(plan document.Plan, own document.Step) (*document.Document, error) {
		change(&own)
		return plan.SetSteps(own)
	})
}

// counterpart finds a step in another version of its plan, by its words. Of steps with the same words, it is the nearest.
func counterpart(steps []document.Step, step document.Step) (nearest document.Step, found bool) {
	for _, other := range steps {
		if other.Text == step.Text && (!found || other.Number-step.Number < step.Number-nearest.Number) {
			nearest, found = other, true
		}
	}
	return nearest, found
}

func has(steps []document.Step, step document.Step) bool {
	_, found := counterpart(steps, step)
	return found
}

// planFileName is from the project's root.
func planFileName(project *config.Project) string {
	cfg, _ := project.Config()
	files, _ := memory.ReadFiles(project, cfg)
	return memory.PlanFile(cfg, files)
}

// lendPlan makes the run's plan the current one in the worktree. The worktree's history
// starts anew, so that the agent's work counts from the last commit, and all reasons there are its own.
func (r *runner) lendPlan(ctx context.Context, plan document.Plan) error {
	r.Lent = map[string][]byte{}
	if err := r.files.RemoveAll(r.inProject(config.HistoryDir)); err != nil {
		return err
	}
	if _, err := r.screenshots().Make(); err != nil {
		return err
	}
	name := planFileName(r.project)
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
func (r *runner) takeBack(ctx context.Context, lent document.Plan, result *result) error {
	// An agent that can write to git may have staged, committed or switched branch. All of that is work like any other.
	if !r.confinesCommands() {
		if err := r.returnToBranch(ctx); err != nil {
			return err
		}
	}
	name := planFileName(r.project)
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
		return err
	}
	if reasons := view.Reasons(); len(reasons) > 0 {
		result.reason = reasons[len(reasons)-1].Why
	}
	// Of several drafts, the last counts.
	if current := slices.IndexFunc(listed, func(plan memory.ListedPlan) bool { return plan.Current }); len(lent.Steps) == 0 && current > 0 {
		listed = listed[current:]
	}
	if len(listed) > 0 {
		err = r.merge(lent, listed[0].Plan.Plan, result)
	}
	if err := errors.Join(err, r.restore(name, isAgents), r.removeNewSettings(ctx)); err != nil {
		return err
	}
	result.plan, err = r.readPlan()
	return err
}

// merge takes over notes, new steps and blocks. It takes no tick, and no other change without a reason.
func (r *runner) merge(lent, returned document.Plan, result *result) (err error) {
	var previous document.Step
	for i, step := range returned.Steps {
		// A step that was only reworded keeps its words, which say what was asked for.
		if i < len(lent.Steps) && lent.Steps[i].Check == step.Check && !has(lent.Steps, step) && !has(returned.Steps, lent.Steps[i]) {
			returned.Steps[i].Text, step.Text = lent.Steps[i].Text, lent.Steps[i].Text
		}
		if old, isOld := counterpart(lent.Steps, step); isOld {
			err = errors.Join(err, r.mergeStep(old, step, result))
		} else {
			err = errors.Join(err, r.addStep(previous, step))
		}
		previous = step
	}
	for _, step := range lent.Steps {
		if !has(returned.Steps, step) && r.mayChange(result, "Step removed: "+step.Text) {
			err = errors.Join(err, r.editStep(step, document.Plan.RemoveStep))
		}
	}
	notes, _ := returned.Prose()
	earlier, _ := lent.Prose()
	notes = slices.DeleteFunc(notes, func(note string) bool { return slices.Contains(earlier, note) })
	if result.noted = len(notes) > 0; err != nil || !result.noted {
		return err
	}
	plan, err := r.readPlan()
	if err != nil {
		return err
	}
	return r.writePlan(plan.AddNotes(notes...))
}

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
	plan, err := r.readPlan()
	// It is there if a kill cut off an earlier merge.
	if err != nil || has(plan.Steps, step) && step.Text != after.Text {
		return err
	}
	step = document.Step{Text: step.Text, Check: step.Check, Blocked: step.Blocked}
	if len(plan.Steps) >= maxSteps {
		step.Blocked = "the plan has " + plain.Count(maxSteps, "step") + " already"
	}
	before, _ := counterpart(plan.Steps, after)
	return r.writePlan(plan.InsertSteps(before.Number, []document.Step{step}))
}
