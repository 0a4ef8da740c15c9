package tool

import (
	"cmp"
	"context"
	"slices"

	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/memory/gate"
	"github.com/devinify/devinify/internal/memory/planner"
)

type lessonsInput struct {
	Action     string       `json:"action" enum:"add edit list search match remove archive restore"`
	Text       string       `json:"text,omitempty" jsonschema:"the lesson, or words to search for"`
	ID         string       `json:"id,omitempty"`
	User       bool         `json:"user,omitempty" jsonschema:"the user stated this rule, or asked to change it"`
	Path       stringOrList `json:"path,omitempty"`
	Command    stringOrList `json:"command,omitempty"`
	Error      stringOrList `json:"error,omitempty"`
	Never      stringOrList `json:"never,omitempty"`
	NeverEdit  stringOrList `json:"never_edit,omitempty"`
	NeverWrite stringOrList `json:"never_write,omitempty"`
	Check      string       `json:"check,omitempty"`
}

func (b *Box) lessonsTool() Tool {
	return Define(Tool{Name: "lessons", Destructive: true,
		Description: "Keep lessons that outlast this conversation. One with a path glob, command or error text arrives only then. " +
			"never denies a command, never_edit a glob, never_write code."}, b.lessons)
}

func (b *Box) lessons(ctx context.Context, in lessonsInput) (Result, error) {
	p, err := b.planner("")
	if err != nil {
		return Result{}, err
	}
	return b.report(in.run(ctx, p))
}

func (in lessonsInput) lesson() memory.NewLesson {
	clauses := document.Clauses{
		Paths: in.Path, Commands: in.Command, Errors: in.Error,
		Never: in.Never, NeverEdit: in.NeverEdit, NeverWrite: in.NeverWrite,
	}
	if in.Check != "" {
		clauses.Checks = []string{in.Check}
	}
	// Models fill the arguments that they do not use with "".
	for _, list := range clauses.Lists() {
		*list = slices.DeleteFunc(*list, func(value string) bool { return value == "" })
	}
	return memory.NewLesson{Text: in.Text, Clauses: clauses, User: in.User}
}

func (in lessonsInput) run(ctx context.Context, p *planner.Planner) (string, error) {
	switch in.Action {
	case "add":
		return p.AddLesson(ctx, in.lesson())
	case "edit":
		return p.EditLesson(ctx, in.ID, in.lesson())
	case "match":
		match, err := gate.Preview(ctx, p.Store.Project(), "", in.lesson().Clauses)
		return cmp.Or(match.String(), "No lesson would fire."), err
	case "search":
		return listed(p.Store.SearchLessons(ctx, in.Text))
	case "remove":
		return p.Store.RemoveLesson(ctx, in.ID, in.User)
	case "archive":
		return p.Store.ArchiveLesson(ctx, in.ID, in.User)
	case "restore":
		if in.ID != "" {
			return p.Store.RestoreLesson(ctx, in.ID)
		}
		return p.Store.RestoreLessons(ctx)
	}
	return listed(p.Store.Lessons(ctx, false))
}

func listed(listing memory.Listing, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return joinParagraphs(append(listing.Warnings, cmp.Or(listing.String(), "No lessons were found."))), nil
}
