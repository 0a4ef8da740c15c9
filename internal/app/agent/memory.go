package agent

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/gate"
	"github.com/devinify/devinify/internal/memory/planner"
	"github.com/devinify/devinify/internal/model/llm"
	"github.com/devinify/devinify/internal/safety/guard"
)

// store is the lessons and plans as this conversation sees them.
func (a *Agent) store() *memory.Store {
	store := memory.Open(a.project)
	store.Conversation = a.box.Conversation
	return store
}

func (a *Agent) planner() *planner.Planner { return &planner.Planner{Store: a.store()} }

// requestOf is a tool call as the gate takes it.
func requestOf(call llm.ToolCall) (guard.Request, []gate.Edit) {
	var args struct {
		executeInput
		Path    string `json:"path"`
		Content string `json:"content"`
		Old     string `json:"old_string"`
		New     string `json:"new_string"`
	}
	// The tool itself reports arguments that cannot be read.
	_ = json.Unmarshal([]byte(call.Arguments), &args)
	paths := []string{filepath.FromSlash(args.Path)}
	switch call.Name {
	case "execute_command":
		return planner.Request(args.Command, args.Dir), nil
	case "read_file":
		return guard.Request{Reads: paths}, nil
	case "write_file":
		return guard.Request{Writes: paths}, []gate.Edit{{Path: paths[0], New: args.Content, Whole: true}}
	case "edit_file":
		return guard.Request{Writes: paths}, []gate.Edit{{Path: paths[0], Old: args.Old, New: args.New}}
	}
	return guard.Request{}, nil
}

// denial is why the lessons forbid a call, or empty. The brief reports lessons that cannot be read.
func (a *Agent) denial(ctx context.Context, call llm.ToolCall) string {
	request, edits := requestOf(call)
	if request.Line != "" {
		return "" // the shell takes a command through the gate
	}
	result, _ := gate.Check(ctx, a.project, request, gate.Options{Lessons: true, Edits: edits})
	a.store().NoteFired(ctx, result.Match.Forbidding)
	return result.Match.Denial()
}

// advice is the lessons that a call has brought up and the model has not had, to follow its result.
func (a *Agent) advice(ctx context.Context, call llm.ToolCall, output string) string {
	request, _ := requestOf(call)
	result, _ := gate.Check(ctx, a.project, request, gate.Options{Lessons: true, Output: output})
	advice, fresh := result.Match.Advice(a.given, tool.Budget)
	if advice == "" {
		return ""
	}
	for _, lesson := range fresh {
		a.given = append(a.given, lesson.ID())
	}
	a.store().NoteFired(ctx, fresh)
	return "\n\n" + a.project.Redact(advice)
}

// reminder is why the model should not stop yet, or empty.
func (a *Agent) reminder(ctx context.Context, continued bool) string {
	view, err := a.store().Read(ctx)
	if err != nil {
		return ""
	}
	stop := planner.Stop{View: view, Continued: continued, MaxTurns: a.maxIterations}
	return a.project.Redact(a.planner().AtStop(ctx, stop, &a.told))
}
