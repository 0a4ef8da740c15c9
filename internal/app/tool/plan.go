package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/memory/planner"
	"github.com/devinify/devinify/internal/model/llm"
)

type planInput struct {
	Action    string   `json:"action" enum:"show new add edit remove done undo block note verify close list resume restore draft review"`
	Text      string   `json:"text,omitempty" jsonschema:"goal, step, note or reason"`
	Steps     []string `json:"steps,omitempty"`
	Check     string   `json:"check,omitempty" jsonschema:"a command that must pass"`
	Step      int      `json:"step,omitempty" jsonschema:"its number"`
	After     *int     `json:"after,omitempty"`
	Plan      string   `json:"plan,omitempty" jsonschema:"its name, if not yours"`
	UntilDone bool     `json:"until_done,omitempty"`
	Abandon   bool     `json:"abandon,omitempty"`
	Since     string   `json:"since,omitempty"`
	Reason    string   `json:"reason,omitempty" jsonschema:"why tests changed"`
	Files     []string `json:"files,omitempty" jsonschema:"for draft and review"`
}

func (b *Box) planTool() Tool {
	return Define(Tool{Name: "plan", Destructive: true, OpenWorld: true,
		Description: "Keep plans. Each of steps may end in (check: `CMD`). done runs a step's check, verify and close run all. " +
			"draft and review ask a strong model."}, b.plan)
}

func (b *Box) plan(ctx context.Context, in planInput) (Result, error) {
	p, err := b.planner(in.Plan)
	if err != nil {
		return Result{}, err
	}
	switch in.Action {
	case "draft", "review":
		return b.report(b.askPlanner(ctx, p, in))
	case "edit", "remove", "done", "undo", "block":
		return b.report(in.changeStep(ctx, p))
	}
	return b.report(in.run(ctx, p))
}

func (b *Box) askPlanner(ctx context.Context, p *planner.Planner, in planInput) (string, error) {
	files, err := b.attachments(ctx, in.Files)
	if err != nil {
		return "", err
	}
	client, err := llm.OpenStrong(ctx, b.project, b.Model)
	if err != nil {
		return "", err
	}
	if in.Action == "draft" {
		return p.Draft(ctx, client, in.Text, files...)
	}
	return p.Review(ctx, client, files...)
}

func (in planInput) changeStep(ctx context.Context, p *planner.Planner) (string, error) {
	if in.Step == 0 {
		return "", fmt.Errorf("%s needs step, the number that show gives", in.Action)
	}
	switch in.Action {
	case "edit":
		if in.Check == "" {
			return p.Edit(ctx, in.Step, in.Text, nil)
		}
		return p.Edit(ctx, in.Step, in.Text, &in.Check)
	case "remove":
		return p.Store.RemoveStep(ctx, in.Step)
	case "undo":
		return p.Store.ReopenSteps(ctx, []int{in.Step})
	case "block":
		return p.Store.BlockStep(ctx, in.Step, cmp.Or(in.Text, in.Reason))
	}
	return p.Done(ctx, []int{in.Step})
}

// newSteps gives the check to the last of texts.
func (in planInput) newSteps(texts []string) []document.Step {
	steps := make([]document.Step, len(texts))
	for i, text := range texts {
		steps[i].Text = text
	}
	if len(steps) > 0 {
		steps[len(steps)-1].Check = in.Check
	}
	return steps
}

func (in planInput) run(ctx context.Context, p *planner.Planner) (string, error) {
	switch in.Action {
	case "new":
		if in.Check != "" && len(in.Steps) == 0 {
			return "", errors.New("check needs a step to belong to: give steps")
		}
		return p.Start(ctx, memory.NewPlan{Goal: in.Text, Steps: in.newSteps(in.Steps), UntilDone: in.UntilDone})
	case "add":
		texts, after := in.Steps, memory.AtEnd
		if in.Text != "" || len(texts) == 0 {
			texts = append([]string{in.Text}, texts...)
		}
		if in.After != nil {
			after = *in.After
		}
		return p.Add(ctx, after, in.newSteps(texts))
	case "note":
		return p.Store.AddNote(ctx, in.Text)
	case "verify":
		proof, err := p.Verify(ctx, planner.Scope{Since: in.Since, Reason: in.Reason})
		if err != nil {
			return "", err
		}
		return proof.String(), proof.Err(ctx)
	case "close":
		closing, err := p.Close(ctx, in.Abandon, in.Reason)
		return joinParagraphs([]string{closing.Report, closing.Note}), err
	case "list":
		plans, err := p.Store.ListPlans(ctx, false)
		return plans.String(), err
	case "resume":
		return p.Store.ResumePlan(ctx, cmp.Or(in.Plan, in.Text))
	case "restore":
		return p.Store.RestorePlan(ctx)
	}
	plan, err := p.Store.Plan(ctx)
	if err != nil {
		return "", err
	}
	return joinParagraphs(append(plan.Warnings, plan.String()+plan.Footer(ctx))), nil
}
