package memory

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/plain"
)

const (
	goalLabel  = "Goal: "
	notesLabel = "Notes:"
	checkLabel = "check:"
)

// Plan is what the plan file's Scratchpad section holds.
type Plan struct {
	File  string `json:"file"`
	Goal  string `json:"goal"` // from a line that starts with "Goal:", if there is one
	Steps []Step `json:"steps"`
	Text  string `json:"text"` // all of it, with the steps numbered; empty if there is no plan

	Warnings []string `json:"-"`
}

// Step is a line with a checkbox.
type Step struct {
	Number int    `json:"number"` // from 1, in the order of the lines
	Text   string `json:"text"`
	Check  string `json:"check,omitempty"` // a command that must succeed before the step is done
	Done   bool   `json:"done"`

	line, end int  // its lines
	mark      Span // what stands between the brackets
}

// Open returns the steps that are not done.
func (p Plan) Open() []Step {
	return slices.DeleteFunc(slices.Clone(p.Steps), func(s Step) bool { return s.Done })
}

// String is the plan as shown: a line on its progress, then its text.
func (p Plan) String() string {
	if p.Text == "" {
		return "There is no plan. For a task of several steps, start one with `devinify plan new GOAL`."
	}
	return p.title() + "\n\n" + p.Text
}

func (p Plan) title() string {
	if len(p.Steps) == 0 {
		return fmt.Sprintf("Plan in %s, with no steps yet:", p.File)
	}
	return fmt.Sprintf("Plan in %s, %d of %s done:", p.File, len(p.Steps)-len(p.Open()), plain.Count(len(p.Steps), "step"))
}

// String is the step as it is shown in a plan.
func (s Step) String() string { return fmt.Sprintf("%d. %s", s.Number, s.boxed()) }

// boxed is what follows the bullet in the file.
func (s Step) boxed() string {
	if s.Done {
		return "[x] " + s.source()
	}
	return "[ ] " + s.source()
}

// source is what follows the checkbox in the file.
func (s Step) source() string {
	if s.Check == "" {
		return s.Text
	}
	ticks, pad := "`", ""
	for strings.Contains(s.Check, ticks) {
		ticks, pad = ticks+"`", " "
	}
	return s.Text + " (" + checkLabel + " " + ticks + pad + s.Check + pad + ticks + ")"
}

// planSections is the file's Scratchpad sections. A file that is there only for
// the plan needs no heading: its text up to any other section is the plan.
func (f *File) planSections() []Section {
	if len(f.Plan) > 0 || len(f.lines) == 0 || slices.ContainsFunc(rulesFiles, f.Is) {
		return f.Plan
	}
	whole := Section{Span: Span{f.offset(0), len(f.Text)}, Body: f.offset(0), Resumed: true}
	if len(f.Lessons) > 0 {
		whole.End = f.Lessons[0].Start
	}
	if !f.Block.Empty() {
		whole.End = min(whole.End, f.Block.Start)
	}
	if len(f.steps([]Section{whole})) == 0 {
		return nil
	}
	return []Section{whole}
}

// hasStraySteps holds for a file that is there only for the plan, with an empty section and steps elsewhere.
func (f *File) hasStraySteps() bool {
	return !f.HasPlan() && !slices.ContainsFunc(rulesFiles, f.Is) && len(f.steps([]Section{{Span: Span{0, len(f.Text)}}})) > 0
}

// content returns a section's lines without the blank ones around them, and without the hint in a comment at its top.
func (d *Document) content(section Section) (first, end int) {
	first, end = d.lineAt(section.Body), d.lineAt(section.End)
	for first < end && (d.lines[first].kind == blankLine || d.lines[first].kind == asideLine) {
		first++
	}
	for end > first && (d.blank(end-1) || d.lines[end-1].kind == asideLine) {
		end--
	}
	return first, end
}

func (f *File) readPlan() Plan {
	sections := f.planSections()
	plan := Plan{File: f.Name, Steps: f.steps(sections)}
	var parts []string
	coming := plan.Steps
	for _, section := range sections {
		var lines []string
		for i, end := f.content(section); i < end; i++ {
			line := f.line(i)
			if len(coming) > 0 && coming[0].line == i {
				_, content := f.splitBullet(i)
				line, coming = fmt.Sprintf("%s%d. %s", indentOf(line), coming[0].Number, content), coming[1:]
			} else if plan.Goal == "" && f.lines[i].kind != codeLine {
				plan.Goal = goalIn(line)
			}
			lines = append(lines, strings.TrimRight(line, " \t"))
		}
		if len(lines) > 0 {
			parts = append(parts, strings.Join(lines, "\n"))
		}
	}
	plan.Text = strings.Join(parts, "\n\n")
	return plan
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func goalIn(line string) string {
	label, goal, _ := strings.Cut(line, ":")
	if !strings.EqualFold(strings.Trim(label, "#*_ "), "goal") {
		return ""
	}
	return strings.TrimSpace(strings.TrimPrefix(goal, "**"))
}

func (d *Document) steps(sections []Section) []Step {
	steps := []Step{}
	for _, section := range sections {
		for i, end := d.content(section); i < end; i++ {
			step, found := d.checkbox(i)
			if !found {
				continue
			}
			text := []string{d.Text[step.mark.End+1 : d.lines[i].end]}
			for step.end = i + 1; step.end < end && d.continues(i, step.end); step.end++ {
				_, content := d.splitBullet(step.end)
				text = append(text, strings.TrimSpace(content))
			}
			step.Number = len(steps) + 1
			step.Text, step.Check = splitCheck(strings.Join(text, "\n"))
			steps = append(steps, step)
		}
	}
	return steps
}

// checkbox reads line i as a step. A mark that means "under way" leaves it open.
func (d *Document) checkbox(i int) (Step, bool) {
	_, content := d.splitBullet(i)
	if kind := d.lines[i].kind; kind != textLine && kind != itemLine || !strings.HasPrefix(content, "[") {
		return Step{}, false
	}
	inside, after, closed := strings.Cut(content[1:], "]")
	mark := strings.TrimSuffix(strings.TrimSpace(inside), "\uFE0F")
	done := strings.ContainsAny(mark, "xX✓✔✅√")
	open := mark == "" || strings.ContainsAny(mark, "-~/>")
	// A bracket or colon after it makes it a link.
	if !closed || utf8.RuneCountInString(mark) > 1 || !done && !open || strings.IndexAny(after, "([:") == 0 {
		return Step{}, false
	}
	start := d.lines[i].end - len(content) + 1
	return Step{Done: done, line: i, mark: Span{start, start + len(inside)}}, true
}

// continues reports whether line i is more of the step at line first: a wrapped line, or its check.
func (d *Document) continues(first, i int) bool {
	if _, isStep := d.checkbox(i); isStep || d.lines[i].kind != textLine && d.lines[i].kind != itemLine {
		return false
	}
	prefix, content := d.splitBullet(i)
	deeper := len(indentOf(prefix)) > len(indentOf(d.line(first)))
	if strings.TrimSpace(prefix) != "" {
		return deeper && hasCheckLabel(content)
	}
	bullet, _ := d.splitBullet(first)
	return deeper || d.lines[i].inItem && strings.TrimSpace(bullet) != ""
}

func hasCheckLabel(text string) bool {
	return len(text) >= len(checkLabel) && strings.EqualFold(text[:len(checkLabel)], checkLabel)
}

// splitCheck takes the last check out of a step's lines. A check is code after
// "check:", in round brackets or on a line of its own, so that prose is never run.
func splitCheck(lines string) (text, check string) {
	for at := len(lines); at >= 0; {
		if at = strings.LastIndexAny(lines[:at], "(\n"); at < 0 || !hasCheckLabel(lines[at+1:]) {
			continue
		}
		span := strings.TrimSpace(lines[at+1+len(checkLabel):])
		code := strings.TrimLeft(span, "`")
		if ticks := span[:len(span)-len(code)]; ticks != "" {
			if command, rest, closed := strings.Cut(code, ticks); closed {
				return plain.OneLine(lines[:at] + " " + strings.TrimPrefix(rest, ")")), strings.TrimSpace(strings.ReplaceAll(command, "\n", " "))
			}
		}
	}
	return plain.OneLine(lines), ""
}
