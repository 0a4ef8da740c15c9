package document

import (
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

// NewPlan returns a plan that is in no file yet.
func NewPlan(goal string, steps []Step) Plan {
	text := heading(1, planTitle) + "\n" + GoalLabel + plain.OneLine(goal) + "\n\n" + joinItems("- ", "\n", boxedSteps(steps))
	plan := Rules.ParseText(text).NoPlan()
	plan.Name = NameFor(goal)
	return plan
}

// AddPlan puts a copy of a plan after the document's last one, under a heading with its name.
func (d *Document) AddPlan(plan Plan) (*Document, error) {
	at, level := d.placeForPlans()
	title := planLabel + plan.Name
	if plan.UntilDone {
		title += untilDoneLabel
	}
	text := heading(level, title) + "\n\n" + plan.source(level+1)
	if plan.Goal != "" && !slices.ContainsFunc(plan.ranges, func(r lineRange) bool { return plan.doc.findGoal(r) >= 0 }) {
		text = heading(level, title) + "\n\n" + GoalLabel + plan.Goal + "\n\n" + plan.source(level+1)
	}
	edited := d.insertAmongPlans(at, strings.TrimSpace(text))
	return edited, edited.hasSteps(d, append(stepsOf(d.Plans()), plan.Steps))
}

// placeForPlans returns the line after all that the plans' sections hold, or -1 if
// there is no section, and the level that a plan's heading has there.
func (d *Document) placeForPlans() (at, level int) {
	sections := d.PlanSections()
	if len(sections) == 0 {
		return -1, 2
	}
	last := sections[len(sections)-1]
	return d.trimEnd(d.lineAt(last.Body), d.lineAt(last.End)), last.Level + 1
}

func (d *Document) insertAmongPlans(at int, text string) *Document {
	if at < 0 {
		return d.insertApart(len(d.lines), heading(1, planTitle)+"\n\n"+text)
	}
	return d.insertApart(at, text)
}

// source is the plan's own lines as they stand in its file, with no heading above the given level.
func (p Plan) source(level int) string {
	d := p.doc
	shift := 0
	for _, r := range p.ranges {
		for _, l := range d.lines[r.first:r.end] {
			if l.kind == headingLine {
				shift = max(shift, level-int(l.level))
			}
		}
	}
	var lines []string
	for _, r := range p.ranges {
		for i := r.first; i < r.end; i++ {
			switch l := d.lines[i]; {
			case l.kind == headingLine && shift > 0:
				lines = append(lines, heading(int(l.level)+shift, d.headingText(i)))
			case l.kind != underlineLine || shift == 0:
				lines = append(lines, d.line(i))
			}
		}
		lines = append(lines, "")
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

// Remove returns the plan's document without the plan.
func (p Plan) Remove() (*Document, error) {
	d := p.doc
	cuts := slices.Clone(p.ranges)
	switch {
	case p.heading == noHeading:
	case len(cuts) > 0 && d.trim(lineRange{d.headingEnd(p.heading), cuts[0].end}).first == cuts[0].first:
		cuts[0].first = p.heading
	default:
		cuts = slices.Insert(cuts, 0, lineRange{p.heading, d.headingEnd(p.heading)})
	}
	for i := range cuts {
		cuts[i] = d.withBlankLine(cuts[i])
	}
	edited := d.without(cuts)
	// Steps that the plan had outranked may count now, so only what is kept is checked.
	kept := slices.DeleteFunc(d.Plans(), p.is)
	now := edited.Plans()
	for _, plan := range kept {
		if !slices.ContainsFunc(now, func(other Plan) bool { return other.Body == plan.Body }) {
			return nil, ErrMisread
		}
	}
	return edited, edited.differsBy(d, 0)
}

func (p Plan) is(other Plan) bool { return p.heading == other.heading }

func stepsOf(plans []Plan) [][]Step {
	var steps [][]Step
	for _, plan := range plans {
		steps = append(steps, plan.Steps)
	}
	return steps
}

func boxedSteps(steps []Step) []string {
	boxed := make([]string, len(steps))
	for i, step := range steps {
		boxed[i] = step.boxed()
	}
	return boxed
}

// hasSteps checks that an edit of before has left plans with these steps, and the lessons alone.
func (d *Document) hasSteps(before *Document, want [][]Step) error {
	same := func(a, b []Step) bool { return slices.Equal(boxedSteps(a), boxedSteps(b)) }
	if !slices.EqualFunc(stepsOf(d.Plans()), want, same) {
		return ErrMisread
	}
	return d.differsBy(before, 0)
}

// becomes returns edited if in it the plan has these steps, and all else reads as before.
func (p Plan) becomes(edited *Document, steps []Step) (*Document, error) {
	plans := p.doc.Plans()
	want := stepsOf(plans)
	if i := slices.IndexFunc(plans, p.is); i >= 0 {
		want[i] = steps
	} else if len(steps) > 0 {
		want = append(want, steps)
	}
	// With its last step, a plan that has no heading and no goal is gone.
	if len(steps) == 0 && p.heading == noHeading && len(edited.Plans()) < len(want) {
		want = want[1:]
	}
	return edited, edited.hasSteps(p.doc, want)
}

// end returns the plan's last stretch of lines, which may be empty, or lines at -1 if there is no section.
func (p Plan) end() lineRange {
	if len(p.ranges) > 0 {
		return p.ranges[len(p.ranges)-1]
	}
	at, _ := p.doc.placeForPlans()
	if p.heading != noHeading {
		at = p.doc.headingEnd(p.heading)
	}
	return lineRange{at, at}
}

// InsertSteps returns the plan's document with more steps after the one numbered after, which is 0 for the top.
func (p Plan) InsertSteps(after int, steps []Step) (*Document, error) {
	return p.becomes(p.insertSteps(after, boxedSteps(steps)), slices.Insert(slices.Clone(p.Steps), after, steps...))
}

func (p Plan) insertSteps(after int, boxed []string) *Document {
	d := p.doc
	if len(p.Steps) == 0 {
		last := p.end()
		if notes := d.findNotes(last); notes >= 0 {
			last.end = notes
		}
		return d.insertAmongPlans(last.end, joinItems("- ", "\n", boxed))
	}
	model := p.Steps[max(after-1, 0)].line
	at := model
	if after > 0 {
		at = d.stepEnd(p.Steps[after-1])
	}
	switch {
	case after < len(p.Steps) && p.Steps[after].line == at && d.depth(at) > d.depth(model):
		model = at
	case after == len(p.Steps) && d.lines[model].inItem:
		// The last step may lie inside another item. The new one follows that item as a whole.
		for d.lines[model].kind != itemLine {
			model--
		}
		at = d.entryEnd(model, len(d.lines))
	}
	prefix, _ := d.splitBullet(model)
	text := joinItems(nextBullet(prefix), "\n", boxed)
	// A line of prose would be read as more of the new step.
	if at < len(d.lines) && d.lines[at].kind == textLine && !d.lines[at].inItem {
		if _, isStep := d.checkbox(at); !isStep {
			text += "\n"
		}
	}
	return d.splice(at, at, text)
}

// stepEnd returns the line after a step and the details that are indented below it, up to any other step.
func (d *Document) stepEnd(step Step) int {
	end := step.end
	for i := end; i < len(d.lines); i++ {
		if d.blank(i) {
			continue
		}
		if _, isStep := d.checkbox(i); isStep || d.depth(i) <= d.depth(step.line) || !d.lines[i].inItem {
			break
		}
		end = i + 1
	}
	return end
}

// SetSteps returns the plan's document with each of steps in place of the one that has its number.
func (p Plan) SetSteps(steps ...Step) (*Document, error) {
	want := slices.Clone(p.Steps)
	for _, step := range steps {
		want[step.Number-1] = step
	}
	d := p.doc
	var text strings.Builder
	from := 0
	for i, old := range p.Steps {
		span, replacement := old.mark, want[i].tick()
		if old.source() != want[i].source() {
			span.End = d.lines[old.end-1].end
			replacement += "] " + want[i].source()
		} else if old.Done == want[i].Done {
			continue
		}
		text.WriteString(d.Text[from:span.Start])
		text.WriteString(replacement)
		from = span.End
	}
	return p.becomes(d.Replace(Span{0, from}, text.String()), want)
}

// RemoveStep returns the plan's document without one of its steps.
func (p Plan) RemoveStep(step Step) (*Document, error) {
	d := p.doc
	cut := d.withBlankLine(lineRange{step.line, d.stepEnd(step)})
	return p.becomes(d.splice(cut.first, cut.end), slices.Delete(slices.Clone(p.Steps), step.Number-1, step.Number))
}
