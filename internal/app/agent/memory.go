package agent

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/memory"
	"github.com/devinify/devinify/internal/memory/planner"
	"github.com/devinify/devinify/internal/model/llm"
)

// store is the lessons and plans as this conversation sees them.
func (a *Agent) store() *memory.Store {
	store := memory.Open(a.project)
	store.Conversation = a.box.Conversation
	return store
}

// situationOf is a tool call as the lessons see it.
func situationOf(call llm.ToolCall) memory.Situation {
	var args struct {
		executeInput
		Path string `json:"path"`
	}
	// The tool itself reports arguments that cannot be read.
	_ = json.Unmarshal([]byte(call.Arguments), &args)
	paths := []string{filepath.FromSlash(args.Path)}
	switch call.Name {
	case "execute_command":
		return memory.Situation{Command: planner.Request(args.Command, args.Dir)}
	case "read_file":
		return memory.Situation{Reads: paths}
	case "write_file", "edit_file":
		return memory.Situation{Writes: paths}
	}
	return memory.Situation{}
}

// denial is why the lessons forbid a call, or empty. The brief reports lessons that cannot be read.
func (a *Agent) denial(ctx context.Context, call llm.ToolCall) string {
	match, _ := a.store().Match(situationOf(call))
	a.store().NoteFired(ctx, match.Forbidding)
	return match.Denial()
}

// advice is the lessons that a call has brought up and the model has not had, to follow its result.
func (a *Agent) advice(ctx context.Context, call llm.ToolCall, output string) string {
	situation := situationOf(call)
	situation.Output = output
	match, _ := a.store().Match(situation)
	advice, fresh := match.Advice(a.given, tool.Budget)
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
	plans := view.OwnPlans()
	if len(plans) == 0 {
		plans = view.Unclaimed(a.changes)
	}
	stop := planner.Stop{View: view, Plans: plans, Continued: continued, MaxTurns: a.maxIterations}
	return a.project.Redact((&planner.Planner{Store: a.store()}).AtStop(ctx, stop, &a.told))
}
