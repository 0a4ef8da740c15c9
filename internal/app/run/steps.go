package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/memory/planner"
)

const (
	maxTries = 3
	// Later steps rest on earlier ones, so after this many in a row the rest would only cost money.
	maxGivenUp = 2

	planning = "Write the plan"
	// repair is the step that the runner adds if the last commit fails a check.
	repair = "Make every check pass on the work as a whole"
)

// plan has an agent write the steps.
func (r *runner) plan(ctx context.Context, plan document.Plan) error {
	r.begin("Planning", r.tryNumber(planning)+".")
	result, err := r.ask(ctx, "plan", plan, document.Step{Text: planning})
	if err != nil || len(result.plan.Steps) > 0 {
		return err
	}
	if r.fail(result, setback{Step: planning, Why: "No plan with steps was written."}) {
		return fmt.Errorf("the agent wrote no plan in %d tries: see %s", maxTries, result.log)
	}
	return nil
}

// try gives a step to a fresh agent, and commits its work if that is proved.
func (r *runner) try(ctx context.Context, plan document.Plan, step document.Step) error {
	if r.givenUp >= maxGivenUp {
		return fmt.Errorf("%d steps in a row could not be done", r.givenUp)
	}
	r.begin(fmt.Sprintf("Step %d of %d", step.Number, len(plan.Steps)), r.tryNumber(step.Text)+": "+title(step.Text))
	// A check that passes before the work will prove little, and the report says so.
	if _, isSeen := r.Seen[step.Check]; !isSeen && step.Check != "" {
		if _, _, err := r.prove(ctx, planner.Scope{}, step); err != nil {
			return err
		}
	}
	result, err := r.ask(ctx, "step", plan, step)
	if err != nil {
		return err
	}
	given := step
	step, found := counterpart(result.plan.Steps, given)
	if !found || step.Blocked != "" {
		r.ui.Note("Blocked: " + cmp.Or(step.Blocked, "the step is no longer in the plan."))
		delete(r.tries, given.Text)
		return r.setAside(ctx, given.Text)
	}
	failure, err := r.judge(ctx, result, step)
	switch {
	case err != nil:
		return err
	case failure == nil:
		r.givenUp = 0
		delete(r.tries, step.Text)
		return r.changeStep(step, func(s *document.Step) { s.Done = true })
	case !r.fail(result, *failure):
		return nil
	}
	r.givenUp++
	why := fmt.Sprintf("it failed %d times. %s", maxTries, failure.Why)
	if err := r.changeStep(step, func(s *document.Step) { s.Blocked = why }); err != nil {
		return err
	}
	return r.setAside(ctx, step.Text)
}

// judge commits the work on a step if it is proved, and else returns why not.
func (r *runner) judge(ctx context.Context, result *result, step document.Step) (*setback, error) {
	proof, work, err := r.proveStep(ctx, result, step)
	switch {
	case err != nil:
		return nil, err
	case proof.Err(ctx) != nil:
		return &setback{step.Text, summary(proof), proof.String()}, nil
	case len(work) == 0 && !result.noted && step.Text != repair:
		return &setback{Step: step.Text, Why: "No file was changed, and no note says why the step needs no change."}, nil
	}
	r.accept(proof)
	if len(work) == 0 {
		r.note("The step %q changed no file.", title(step.Text))
		return nil, nil
	}
	commit, err := r.commit(ctx, work, commitMessage(step, proof))
	if err != nil {
		return nil, err
	}
	if _, err := r.gitOnIndex(ctx, "update-ref", "-m", "commit: "+title(step.Text), "refs/heads/"+r.branch(), commit); err != nil {
		return nil, err
	}
	r.Commit = commit
	r.ui.Note(fmt.Sprintf("Passed, and committed as %.7s.", commit))
	return nil, r.save()
}

// laterSentences starts at a full stop that is not the last of "e.g.".
var laterSentences = plain.Pattern(`([^.]{2})\.( .*)?$`)

// title is the first sentence of a step or a goal, as long as a commit's subject may be.
func title(text string) string {
	line := strings.TrimLeft(plain.FirstLine(text), "# ")
	return plain.Shorten(laterSentences().ReplaceAllString(line, "$1"), 72)
}

// commitMessage carries each reason as the trailer that `verify --since` reads.
func commitMessage(step document.Step, proof *planner.Proof) string {
	paragraphs := []string{title(step.Text)}
	if paragraphs[0] != strings.TrimSuffix(step.Text, ".") {
		paragraphs = append(paragraphs, step.Text)
	}
	if step.Check != "" {
		paragraphs = append(paragraphs, fmt.Sprintf("Proved by `%s`.", step.Check))
	}
	var trailers []string
	for _, excuse := range proof.Excuses {
		trailers = append(trailers, planner.Trailer+": "+excuse.Why)
	}
	return strings.TrimSpace(strings.Join(append(paragraphs, strings.Join(trailers, "\n")), "\n\n"))
}

// fail counts a try, and reports whether it was the last. A step that the user opens again has new tries.
func (r *runner) fail(result *result, failure setback) (wasLast bool) {
	failure.Output = strings.Join(append(result.remarks, cmp.Or(failure.Output, failure.Why)), "\n")
	r.Setbacks = append(r.Setbacks, failure)
	r.ui.Note("Failed: " + failure.Why)
	r.tries[failure.Step] = (r.tries[failure.Step] + 1) % maxTries
	return r.tries[failure.Step] == 0
}

func (r *runner) tryNumber(step string) string {
	if r.tries[step] == 0 {
		return ""
	}
	return fmt.Sprintf(", try %d", r.tries[step]+1)
}

// review has a fresh agent read the whole diff. Its findings are new steps, and its lessons a commit.
func (r *runner) review(ctx context.Context, plan document.Plan) error {
	r.begin("Reviewing", " the whole change.")
	result, err := r.ask(ctx, "review", plan, document.Step{})
	if err != nil {
		return err
	}
	r.Reviewed = true
	if result.timedOut || result.Failure != "" && r.driver.host != nil {
		r.note("The review did not come to its end: see %s.", result.log)
	}
	if !r.hasChanges(ctx) {
		return nil
	}
	step := document.Step{Text: "Record what the review found"}
	failure, err := r.judge(ctx, result, step)
	if err != nil || failure == nil {
		return err
	}
	return r.setAside(ctx, step.Text)
}

// finish runs every check on the last commit. If one fails for the first time, it adds a step and does not end the run.
func (r *runner) finish(ctx context.Context, plan document.Plan) (ended bool, err error) {
	if err := r.setAside(ctx, "what no step asked for"); err != nil {
		return false, err
	}
	r.begin("Running every check", " on the last commit.")
	proof, _, err := r.proveAll(ctx, plan, "")
	if err != nil {
		return false, err
	}
	mend := document.Step{Text: repair}
	if proof.Err(ctx) != nil && !has(plan.Steps, mend) && r.Commit != r.Base {
		r.ui.Note("Failed: " + summary(proof))
		r.Setbacks = append(r.Setbacks, setback{repair, summary(proof), proof.String()})
		return false, r.writePlan(plan.InsertSteps(len(plan.Steps), []document.Step{mend}))
	}
	r.final = proof
	r.accept(proof)
	r.noteIgnored(ctx)
	failing := slices.ContainsFunc(proof.Checks, func(c planner.Checked) bool { return c.Err != nil })
	switch {
	case len(plan.Open()) > 0:
		return true, fmt.Errorf("%s could not be done", plain.Count(len(plan.Open()), "step"))
	case failing || len(proof.Findings) > 0:
		return true, errors.New("not every check passes on the last commit")
	case r.Commit == r.Base:
		return true, errors.New("no file was changed")
	case len(proof.Checks) == 0:
		return true, errors.New("nothing was proved, since neither a step nor the project has a check")
	}
	return true, nil
}
