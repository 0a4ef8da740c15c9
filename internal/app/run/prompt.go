package run

import (
	"cmp"
	"context"
	"strings"
	"text/template"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/templates"
)

// briefing is what a prompt can say.
type briefing struct {
	Goal     string
	Plan     string
	Step     document.Step
	Title    string   // the step's
	Failure  string   // of the last try at the step
	Setbacks []string // of the whole run
	Base     string
	Checks   []memory.Check // the project's
	Failing  []memory.Check
	Lessons  string
	Rules    string // for a host that does not load them
	Confined bool
}

// prompt words a task, which is the name of a template.
func (r *runner) prompt(ctx context.Context, task string, plan document.Plan, step document.Step) (string, error) {
	b := briefing{
		Checks: r.Checks, Failing: r.oldFailures(),
		Goal: r.goal(plan), Plan: plan.Body, Step: step, Title: title(step.Text), Base: r.Base[:12], Confined: r.isConfined(),
	}
	if first, rest, _ := strings.Cut(b.Plan, "\n"); strings.HasPrefix(first, document.GoalLabel) {
		b.Plan = strings.TrimSpace(rest)
	}
	for _, s := range r.Setbacks[max(0, len(r.Setbacks)-10):] {
		if s.Step == step.Text {
			b.Failure = s.Output
		}
		b.Setbacks = append(b.Setbacks, s.Step+": "+plain.Shorten(s.Output, 1500))
	}
	lessons, err := r.lessons(ctx)
	if err != nil {
		return "", err
	}
	b.Lessons = listLessons(lessons)
	// It is told not to trust the worktree, and so leaves out this file too.
	if r.Host == "codex" {
		for _, name := range r.atTopAndInProject("AGENTS.md") {
			rules, _ := r.files.ReadFile(name)
			b.Rules += string(rules)
		}
	}

	prompts := template.Must(template.New("").Parse(templates.File("run.md")))
	var text strings.Builder
	err = prompts.ExecuteTemplate(&text, task, b)
	return r.user.Redact(strings.TrimSpace(text.String())) + "\n", err
}

// goal has its line breaks, which the plan's lacks, unless the user has edited that.
func (r *runner) goal(plan document.Plan) string {
	if plan.Goal == plain.OneLine(r.Goal) {
		return r.Goal
	}
	return cmp.Or(plan.Goal, r.Goal)
}

// listLessons leaves out those that only advise about some file or command, since a hook brings them when they apply.
func listLessons(lessons []memory.Lesson) string {
	const budget = 6000
	var list strings.Builder
	for _, lesson := range lessons {
		if clauses := lesson.Clauses(); clauses.Scoped() && !clauses.Acts() {
			continue
		}
		if list.Len() > budget {
			list.WriteString("`devinify lesson list` shows the rest.\n")
			break
		}
		list.WriteString(document.Bulleted("- ", lesson.String()) + "\n")
	}
	return list.String()
}
