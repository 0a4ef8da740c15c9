package document

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/plain"
)

const (
	checkLabel   = "check:"
	blockedLabel = "(blocked:"
)

// Step is a line with a checkbox.
type Step struct {
	Number  int    `json:"number"` // from 1, in the order of the plan's lines
	Text    string `json:"text"`
	Check   string `json:"check,omitempty"` // a command that must succeed before the step is done
	Done    bool   `json:"done"`
	Blocked string `json:"blocked,omitempty"` // why it cannot be done now

	// Unread is the number of a line that looks like a check of this step and is not read as one, or 0.
	Unread int `json:"-"`

	line, end int  // its lines
	mark      Span // what stands between the brackets
}

// ParseStep reads a step as a person gives it, perhaps with a bullet, a checkbox or a check of its own.
func ParseStep(text string) Step {
	text = plain.OneLine(text)
	if d := Rules.ParseText(text); len(d.lines) == 1 {
		if box, found := d.checkbox(0); found && box.mark.End+1 < len(text) {
			text = text[box.mark.End+1:]
		}
	}
	var step Step
	step.read(text)
	if looksLikeCheck(step.Text) {
		step.Unread = 1
	}
	return step
}

// String is the step as it is shown in a plan.
func (s Step) String() string { return fmt.Sprintf("%d. %s", s.Number, s.boxed()) }

// boxed is what follows the bullet in the file.
func (s Step) boxed() string { return "[" + s.tick() + "] " + s.source() }

func (s Step) tick() string {
	if s.Done {
		return "x"
	}
	return " "
}

// source is what follows the checkbox in the file.
func (s Step) source() string {
	text := s.Text
	if s.Blocked != "" {
		text += " " + blockedLabel + " " + s.Blocked + ")"
	}
	if s.Check != "" {
		text += " (" + checkLabel + " " + codeSpan(s.Check) + ")"
	}
	return text
}

// read is the inverse of source.
func (s *Step) read(lines string) {
	lines, s.Check = splitCheck(lines)
	s.Text = plain.OneLine(lines)
	text, reason, isBlocked := strings.Cut(s.Text, " "+blockedLabel)
	if reason, closed := strings.CutSuffix(reason, ")"); isBlocked && closed && strings.TrimSpace(reason) != "" {
		s.Text, s.Blocked = text, strings.TrimSpace(reason)
	}
}

func (d *Document) steps(ranges []lineRange) []Step {
	steps := []Step{}
	for _, r := range ranges {
		for i := r.first; i < r.end; i++ {
			step, found := d.checkbox(i)
			if !found {
				continue
			}
			text := []string{d.Text[step.mark.End+1 : d.lines[i].end]}
			for step.end = i + 1; step.end < r.end && d.continues(i, step.end); step.end++ {
				_, content := d.splitBullet(step.end)
				text = append(text, strings.TrimSpace(content))
			}
			step.Number = len(steps) + 1
			lines := strings.Join(text, "\n")
			step.read(lines)
			step.Unread = d.unreadCheck(step, lines, r.end)
			steps = append(steps, step)
		}
	}
	return steps
}

func (d *Document) isProse(i int) bool {
	return d.lines[i].kind == textLine || d.lines[i].kind == itemLine
}

// checkbox reads line i as a step. A mark that means "under way" leaves it open.
func (d *Document) checkbox(i int) (Step, bool) {
	_, content := d.splitBullet(i)
	if !d.isProse(i) || !strings.HasPrefix(content, "[") {
		return Step{}, false
	}
	inside, after, closed := strings.Cut(content[1:], "]")
	mark := strings.TrimSuffix(strings.TrimSpace(inside), "\uFE0F")
	done := strings.ContainsAny(mark, "xX✓✔✅√")
	open := mark == "" || strings.ContainsAny(mark, "-~/>")
	isMark := utf8.RuneCountInString(mark) <= 1 && (done || open)
	isLink := strings.IndexAny(after, "([:") == 0
	if !closed || !isMark || isLink {
		return Step{}, false
	}
	start := d.lines[i].end - len(content) + 1
	return Step{Done: done, line: i, mark: Span{start, start + len(inside)}}, true
}

// continues reports whether line i is more of the step at line first: a wrapped line, or its check.
func (d *Document) continues(first, i int) bool {
	if _, isStep := d.checkbox(i); isStep || !d.isProse(i) {
		return false
	}
	prefix, content := d.splitBullet(i)
	deeper := d.depth(i) > d.depth(first)
	if strings.TrimSpace(prefix) != "" {
		return deeper && hasCheckLabel(content)
	}
	bullet, _ := d.splitBullet(first)
	return deeper || d.lines[i].inItem && strings.TrimSpace(bullet) != ""
}

func (d *Document) depth(i int) int { return len(indentOf(d.line(i))) }

func hasCheckLabel(text string) bool {
	return len(text) >= len(checkLabel) && strings.EqualFold(text[:len(checkLabel)], checkLabel)
}

// splitCheck takes the last check out of a step's lines. A check is code after
// "check:", in round brackets or on a line of its own, so that prose is never run.
func splitCheck(lines string) (text, check string) {
	for at := strings.LastIndexAny(lines, "(\n"); at >= 0; at = strings.LastIndexAny(lines[:at], "(\n") {
		if !hasCheckLabel(lines[at+1:]) {
			continue
		}
		span := strings.TrimSpace(lines[at+1+len(checkLabel):])
		command, rest, found := cutCodeSpan(span)
		rest, closed := strings.CutPrefix(strings.TrimLeft(rest, " "), ")")
		// More code on the line would be a second command, which is not run.
		if found && (closed || !strings.Contains(plain.FirstLine(rest), "`")) {
			return lines[:at] + " " + rest, command
		}
	}
	return lines, ""
}
