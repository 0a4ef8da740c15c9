package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/fault"
	"github.com/devinify/devinify/internal/plain"
)

// Plan returns the current plan.
func (s *Store) Plan(ctx context.Context) (Plan, error) {
	st, err := s.view(ctx)
	if err != nil {
		return Plan{}, err
	}
	return st.plan(), nil
}

func (st *state) plan() Plan {
	plan := Plan{Steps: []Step{}}
	warnings := slices.Clone(st.warnings)
	for _, file := range st.files {
		if file.Is(st.planFile) {
			if plan = file.readPlan(); len(plan.Steps) == 0 && file.hasStraySteps() {
				warnings = append(warnings, file.Name+` has steps outside its "Scratchpad" section, which a heading of the same level ends: put that heading one level lower`)
			}
		} else if slices.ContainsFunc(file.steps(file.Plan), func(s Step) bool { return !s.Done }) {
			warnings = append(warnings, fmt.Sprintf("%s has open steps too, but only the plan in %s counts: move them there, or delete them", file.Name, st.planFile))
		}
	}
	plan.File, plan.Warnings = st.planFile, warnings
	return plan
}

// CanChangePlan says why the plan file cannot be written to, so that a caller can stop before costly work.
func (s *Store) CanChangePlan() error {
	st, err := s.load()
	if err == nil {
		_, err = st.writable(st.planFile)
	}
	return err
}

// editPlan saves an edit of the plan file, if it leaves the plan with so many steps and the rest of the file alone.
func (st *state) editPlan(steps int, edit func(*File) *Document) error {
	return st.rewrite(st.planFile, func(d *Document) (*Document, error) {
		edited := File{Document: edit(&File{Document: d, Name: st.planFile}), Name: st.planFile}
		sections := edited.planSections()
		if len(sections) == 0 || len(edited.steps(sections)) != steps || edited.differsBy(d, 0) != nil {
			return nil, errMisread
		}
		return edited.Document, nil
	})
}

func (s *Store) acceptStep(step Step) (Step, error) {
	text, err := s.accept("step", step.Text)
	if err != nil {
		return step, err
	}
	// The text may come with a bullet, a checkbox or a check of its own.
	if d := parseText(plain.OneLine(text)); len(d.lines) == 1 {
		if box, found := d.checkbox(0); found && box.mark.End+1 < len(d.Text) {
			text = d.Text[box.mark.End+1:]
		}
	}
	given := step.Check
	if step.Text, step.Check = splitCheck(plain.OneLine(text)); strings.TrimSpace(given) == "" {
		return step, nil
	}
	if step.Check, err = s.accept("check", given); err == nil && strings.Contains(step.Check, "\n") {
		err = fault.Usage("a check must be one line: join its commands with &&, or put them in a script")
	}
	return step, err
}

// NewPlan starts a plan, and puts the old one into history.
func (s *Store) NewPlan(ctx context.Context, goal string, steps ...Step) (string, error) {
	goal, err := s.accept("goal", goal)
	if err != nil {
		return "", err
	}
	var items []string
	for _, step := range steps {
		if step, err = s.acceptStep(step); err != nil {
			return "", err
		}
		items = append(items, "- [ ] "+step.source())
	}
	body := strings.TrimSpace(goalLabel + plain.OneLine(goal) + "\n\n" + strings.Join(items, "\n"))
	return s.change(ctx, func(st *state) (string, error) {
		if _, err := st.writable(st.planFile); err != nil {
			return "", err
		}
		report := fmt.Sprintf("Started a plan in %s.", st.planFile)
		if old := st.plan(); old.Text != "" {
			saved, err := openSeries(s.project, "old-plans").add(st.planVersion())
			if err != nil {
				return "", err
			}
			report += fmt.Sprintf(" The old one, with %s, is in %s.", plain.Count(len(old.Open()), "open step"), saved)
		}
		return report, st.editPlan(len(steps), func(f *File) *Document { return f.replacePlan(body) })
	})
}

func (f *File) replacePlan(body string) *Document {
	d, sections := f.Document, f.planSections()
	if len(sections) == 0 {
		return d.insertApart(len(d.lines), heading(1, planTitle)+"\n\n"+body)
	}
	if sections[0].Resumed {
		body = heading(1, planTitle) + "\n\n" + body
	}
	var rest []lineRange
	for _, section := range sections[1:] {
		if first, end := f.content(section); first < end {
			rest = append(rest, lineRange{first, end})
		}
	}
	d = d.without(rest)
	first, end := f.content(sections[0])
	if first == end {
		return d.insertApart(f.trimEnd(f.lineAt(sections[0].Body), end), body)
	}
	return d.splice(first, end, body)
}

// planEnd returns the lines of the last part of the plan that has any, or else the place for the first.
func (f *File) planEnd(sections []Section) (first, end int) {
	for _, section := range slices.Backward(sections) {
		if first, end = f.content(section); first < end {
			return first, end
		}
	}
	end = f.trimEnd(f.lineAt(sections[0].Body), end)
	return end, end
}

// AddStep puts a step after the plan's last one. check may be empty.
func (s *Store) AddStep(ctx context.Context, text, check string) (string, error) {
	step, err := s.acceptStep(Step{Text: text, Check: check})
	if err != nil {
		return "", err
	}
	return s.change(ctx, func(st *state) (string, error) {
		number := len(st.plan().Steps) + 1
		err := st.editPlan(number, func(f *File) *Document { return f.appendSteps(step.boxed()) })
		return fmt.Sprintf("Added step %d to %s.", number, st.planFile), err
	})
}

func (f *File) appendSteps(boxed ...string) *Document {
	sections := f.planSections()
	if len(sections) == 0 {
		return f.replacePlan(joinItems("- ", "\n", boxed))
	}
	steps := f.steps(sections)
	if len(steps) == 0 {
		first, at := f.planEnd(sections)
		if notes := f.findNotes(first, at); notes >= 0 {
			at = notes
		}
		return f.insertApart(at, joinItems("- ", "\n", boxed))
	}
	last := steps[len(steps)-1]
	if !f.lines[last.line].inItem {
		prefix, _ := f.splitBullet(last.line)
		return f.splice(last.end, last.end, joinItems(indentOf(prefix)+"- ", "\n", boxed))
	}
	// The last step may lie inside another item. The new one follows that item as a whole.
	item := last.line
	for f.lines[item].kind != itemLine {
		item--
	}
	prefix, _ := f.splitBullet(item)
	at := f.entryEnd(item, len(f.lines))
	return f.splice(at, at, joinItems(nextBullet(prefix), "\n", boxed))
}

// Step returns the step with a number.
func (p Plan) Step(number int) (Step, error) {
	switch {
	case len(p.Steps) == 0:
		return Step{}, errors.New("the plan has no steps: add one with `devinify plan add STEP`")
	case number < 1 || number > len(p.Steps):
		return Step{}, fmt.Errorf("there is no step %d: the plan has %s, which `devinify plan` shows", number, plain.Count(len(p.Steps), "step"))
	}
	return p.Steps[number-1], nil
}

// Tick marks a step done. It runs no check: planner.Done does. The plan may have
// changed since the step was read, so the step is found again by its words.
func (s *Store) Tick(ctx context.Context, step Step) (string, error) {
	return s.change(ctx, func(st *state) (string, error) {
		steps := st.plan().Steps
		same := func(other Step) bool { return other.Text == step.Text && other.Check == step.Check }
		i := step.Number - 1
		if i < 0 || i >= len(steps) || !same(steps[i]) {
			if i = slices.IndexFunc(steps, same); i < 0 {
				return "", fmt.Errorf("step %d was changed meanwhile, and is still open: see `devinify plan`", step.Number)
			}
		}
		report := fmt.Sprintf("Step %d was already done.", i+1)
		if !steps[i].Done {
			if err := st.editPlan(len(steps), func(f *File) *Document { return f.Replace(steps[i].mark, "x") }); err != nil {
				return "", err
			}
			report = fmt.Sprintf("Step %d is done: %s", i+1, gist(step.Text))
		}
		if open := st.plan().Open(); len(open) > 0 {
			return report + "\nNext: " + open[0].String(), nil
		}
		return report + "\nNo step is open.", nil
	})
}
