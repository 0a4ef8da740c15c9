package memory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory/document"
)

// acceptSteps returns steps as they would be stored, or says why one cannot be.
func (s *Store) acceptSteps(given []document.Step) ([]document.Step, error) {
	steps := make([]document.Step, len(given))
	for i, step := range given {
		text, err := s.accept("step", step.Text)
		if err != nil {
			return nil, err
		}
		check, err := s.acceptCode("check", step.Check)
		if err != nil {
			return nil, err
		}
		steps[i] = document.ParseStep(text)
		if steps[i].Unread > 0 || check != "" && steps[i].Check != "" && check != steps[i].Check {
			return nil, fault.Usage("the check in %q cannot be read: %s", gist(text), document.CheckSpelling)
		}
		if check != "" {
			steps[i].Check = check
		}
	}
	return steps, nil
}

// changePlan runs an edit of the current plan and saves it. report gets the plan as it is then.
func (s *Store) changePlan(ctx context.Context, edit func(Plan) (*document.Document, error), report func(Plan) string) (string, error) {
	return s.change(ctx, func(st *state) (string, error) {
		file, err := st.writable(st.planFile)
		if err != nil {
			return "", err
		}
		plan, err := st.current()
		if err != nil {
			return "", err
		}
		at := max(0, slices.IndexFunc(st.plans(), func(p Plan) bool { return p.Name == plan.Name }))
		count := len(st.plans())
		edited, err := edit(plan)
		if err != nil {
			return "", err
		}
		if edited.Text != file.Text {
			if err := st.save(ctx, file, edited); err != nil {
				return "", err
			}
		}
		plan = Plan{File: st.planFile}
		if plans := st.plans(); len(plans) >= max(count, 1) {
			plan = plans[at]
			st.ledger.join(st.caller(), plan.Name)
		}
		return report(plan) + plan.Footer(ctx), nil
	})
}

// stepList is for a reply after which the steps have other numbers.
func (p Plan) stepList() string {
	var list strings.Builder
	for _, step := range p.Steps {
		list.WriteString("\n" + plain.Shorten(step.String(), 200))
	}
	return list.String()
}

// AtEnd is the place after a plan's last step.
const AtEnd = -1

// AddSteps puts steps after the one numbered after, which is 0 for the top, or AtEnd.
func (s *Store) AddSteps(ctx context.Context, after int, steps []document.Step) (string, error) {
	steps, err := s.acceptSteps(steps)
	if err != nil {
		return "", err
	}
	var at int
	edit := func(plan Plan) (*document.Document, error) {
		at = after
		if after == AtEnd {
			at = len(plan.Steps)
		} else if _, err := plan.Step(after); after != 0 && err != nil {
			return nil, err
		}
		return plan.InsertSteps(at, steps)
	}
	return s.changePlan(ctx, edit, func(plan Plan) string {
		report := fmt.Sprintf("Added step %d to %s.", at+1, plan.File)
		if len(steps) > 1 {
			report = fmt.Sprintf("Added steps %d to %d to %s.", at+1, at+len(steps), plan.File)
		}
		if len(steps) > 1 || at+len(steps) < len(plan.Steps) {
			report += plan.stepList()
		}
		return report
	})
}

// changeSteps gives change each of the numbered steps, and replies with them as they are then.
func (s *Store) changeSteps(ctx context.Context, numbers []int, change func(*document.Step)) (string, error) {
	var changed []document.Step
	edit := func(plan Plan) (*document.Document, error) {
		changed = nil
		for _, number := range numbers {
			step, err := plan.Step(number)
			if err != nil {
				return nil, err
			}
			change(&step)
			changed = append(changed, step)
		}
		return plan.SetSteps(changed...)
	}
	return s.changePlan(ctx, edit, func(Plan) string {
		lines := make([]string, len(changed))
		for i, step := range changed {
			lines[i] = "Now: " + step.String()
		}
		return strings.Join(lines, "\n")
	})
}

// EditStep rewords a step unless text is empty, and gives it another check unless
// check is nil. A step with a new check is open again, since nothing has proved it.
func (s *Store) EditStep(ctx context.Context, number int, text string, check *string) (string, error) {
	if text == "" && check == nil {
		return "", fault.Usage("give the step's new text, its new check, or both")
	}
	var given document.Step
	if text != "" {
		accepted, err := s.acceptSteps([]document.Step{{Text: text}})
		if err != nil {
			return "", err
		}
		given = accepted[0]
	}
	if check != nil {
		var err error
		given.Check, err = s.acceptCode("check", *check)
		if err != nil {
			return "", err
		}
	}
	return s.changeSteps(ctx, []int{number}, func(step *document.Step) {
		if given.Text != "" {
			step.Text = given.Text
		}
		if (check != nil || given.Check != "") && given.Check != step.Check {
			step.Check = given.Check
			step.Done = step.Done && given.Check == ""
		}
	})
}

// ReopenSteps makes steps open again, whether they are done or blocked.
func (s *Store) ReopenSteps(ctx context.Context, numbers []int) (string, error) {
	return s.changeSteps(ctx, numbers, func(step *document.Step) { step.Done, step.Blocked = false, "" })
}

// AcceptReason returns a reason as it would be stored, or says why it cannot be.
func (s *Store) AcceptReason(reason string) (string, error) {
	reason, err := s.accept("reason", reason)
	return plain.OneLine(reason), err
}

// BlockStep notes why a step cannot be done now.
func (s *Store) BlockStep(ctx context.Context, number int, reason string) (string, error) {
	reason, err := s.AcceptReason(reason)
	if err != nil {
		return "", err
	}
	return s.changeSteps(ctx, []int{number}, func(step *document.Step) { step.Done, step.Blocked = false, reason })
}

// RemoveStep deletes a step, with the details below it.
func (s *Store) RemoveStep(ctx context.Context, number int) (string, error) {
	var step document.Step
	edit := func(plan Plan) (edited *document.Document, err error) {
		step, err = plan.Step(number)
		if err != nil {
			return nil, err
		}
		return plan.RemoveStep(step)
	}
	return s.changePlan(ctx, edit, func(plan Plan) string {
		return fmt.Sprintf("Removed step %d: %s", number, gist(step.Text)) + plan.stepList()
	})
}

// AddNote puts a note after the plan's last one.
func (s *Store) AddNote(ctx context.Context, text string) (string, error) {
	text, err := s.accept("note", text)
	if err != nil {
		return "", err
	}
	edit := func(plan Plan) (*document.Document, error) { return plan.AddNotes(text) }
	return s.changePlan(ctx, edit, func(plan Plan) string { return fmt.Sprintf("Added the note to %s.", plan.File) })
}
