package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/model/llm"
)

const readsAtOnce = 8

// runCalls runs one turn's calls and saves their results in order. Neighbouring
// reads run side by side; anything else runs alone, so a read sees the write before it.
func (a *Agent) runCalls(ctx context.Context, calls []llm.ToolCall) error {
	for len(calls) > 0 {
		a.shell.show()
		together := 1
		for together < len(calls) && a.isRead(calls[0]) && a.isRead(calls[together]) {
			together++
		}
		results := make([]llm.Message, together)
		var group errgroup.Group
		group.SetLimit(readsAtOnce)
		for i, call := range calls[:together] {
			a.ui.Note("> " + call.Name + " " + headAndTail(strings.Join(strings.Fields(call.Arguments), " "), 160))
			group.Go(func() error {
				results[i] = a.runCall(ctx, call)
				return nil
			})
		}
		_ = group.Wait()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for i, result := range results {
			result.Text += a.advice(ctx, calls[i], result.Text)
			if err := a.transcript.add(result); err != nil {
				return err
			}
		}
		calls = calls[together:]
	}
	return nil
}

func (a *Agent) find(name string) (tool.Tool, bool) {
	if i := slices.IndexFunc(a.tools, func(t tool.Tool) bool { return t.Name == name }); i >= 0 {
		return a.tools[i], true
	}
	return tool.Tool{}, false
}

func (a *Agent) isRead(call llm.ToolCall) bool {
	t, _ := a.find(call.Name)
	return t.ReadOnly
}

func (a *Agent) runCall(ctx context.Context, call llm.ToolCall) llm.Message {
	result := tool.Result{Failed: true, Text: fmt.Sprintf("Error: there is no tool named %q. Use one of those offered.", call.Name)}
	if denial := a.denial(ctx, call); denial != "" {
		result.Text = "Error: " + denial
	} else if t, ok := a.find(call.Name); ok {
		result = t.Call(ctx, json.RawMessage(call.Arguments))
	}
	text := a.project.Redact(result.Text)
	if result.Failed && ctx.Err() == nil {
		a.ui.Note("  " + headAndTail(text[max(0, strings.LastIndex(text, "Error: ")):], 400))
	}
	switch {
	case result.PNG == nil:
		return llm.ToolResult(call.ID, text)
	case a.model.TakesImages():
		return llm.ToolResult(call.ID, text, llm.Image{MIME: "image/png", Data: result.PNG})
	}
	return llm.ToolResult(call.ID, text+"\n[You cannot view images. Use browse with snapshot or read.]")
}

// closeInterrupted answers the calls that a killed or interrupted run left open. They are not
// run again: only the model can judge whether one that was half done should be.
func (a *Agent) closeInterrupted() error {
	for _, call := range a.transcript.unanswered() {
		result := llm.ToolResult(call.ID, "Error: the run was interrupted before this call's result was saved. "+
			"It may have done all, part or none of its work: check before you repeat it.")
		if err := a.transcript.add(result); err != nil {
			return err
		}
	}
	return nil
}

func declare(tools []tool.Tool) ([]llm.Tool, error) {
	declared := make([]llm.Tool, len(tools))
	for i, t := range tools {
		schema, err := json.Marshal(t.Schema)
		if err != nil {
			return nil, err
		}
		declared[i] = llm.Tool{Name: t.Name, Description: t.Description, Parameters: schema}
	}
	return declared, nil
}
