package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/devinify/devinify/internal/app/tool"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/model/llm"
)

const (
	readsAtOnce  = 8
	mostFailures = 4 // of one call, with nothing changed in between
)

// failures counts how often each call has failed since the model last changed anything.
type failures map[string]int

// runCalls runs one turn's calls and saves their results in order. Neighbouring
// reads run side by side; anything else runs alone, so a read sees the write before it.
func (a *Agent) runCalls(ctx context.Context, calls []llm.ToolCall) error {
	var stuck error
	for len(calls) > 0 {
		a.shell.show()
		together := 1
		for together < len(calls) && a.isRead(calls[0]) && a.isRead(calls[together]) {
			together++
		}
		results := a.runSideBySide(ctx, calls[:together])
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for i, result := range results {
			call := calls[i]
			switch a.countFailure(call, result) {
			case mostFailures - 1:
				result.Text += "\n\nThis call has failed three times with nothing changed. Once more ends the task."
			case mostFailures:
				stuck = fmt.Errorf("stopped, because the same call failed %d times: %s\n"+
					"Say how to go on with `devinify agent --resume TASK`", mostFailures, a.describe(call))
			}
			if err := a.transcript.add(a.answer(ctx, call, result)); err != nil {
				return err
			}
		}
		calls = calls[together:]
	}
	return stuck
}

func (a *Agent) runSideBySide(ctx context.Context, calls []llm.ToolCall) []tool.Result {
	results := make([]tool.Result, len(calls))
	var group errgroup.Group
	group.SetLimit(readsAtOnce)
	for i, call := range calls {
		a.ui.Note("> " + a.describe(call))
		group.Go(func() error {
			results[i] = a.runCall(ctx, call)
			return nil
		})
	}
	_ = group.Wait()
	return results
}

func (a *Agent) runCall(ctx context.Context, call llm.ToolCall) tool.Result {
	if denial := a.denial(ctx, call); denial != "" {
		return tool.Result{Failed: true, Text: "Error: " + denial}
	}
	if t, ok := a.find(call.Name); ok {
		return t.Call(ctx, json.RawMessage(call.Arguments))
	}
	return tool.Result{Failed: true, Text: fmt.Sprintf("Error: there is no tool named %q.", call.Name)}
}

// countFailure returns how often the call has now failed. A test that still fails after an edit starts anew.
func (a *Agent) countFailure(call llm.ToolCall, result tool.Result) int {
	key := call.Name + plain.OneLine(call.Arguments)
	if result.Failed {
		a.failures[key]++
		return a.failures[key]
	}
	if !a.isRead(call) {
		clear(a.failures)
	}
	return 0
}

// answer turns a result into the message for the model, and shows the person a failure.
func (a *Agent) answer(ctx context.Context, call llm.ToolCall, result tool.Result) llm.Message {
	text := a.project.Redact(result.Text)
	if result.Failed {
		a.ui.Note("  " + headAndTail(text[max(0, strings.LastIndex(text, "Error: ")):], 400))
	}
	text += a.advice(ctx, call, text)
	switch {
	case result.PNG == nil:
		return llm.ToolResult(call.ID, text)
	case a.model.TakesImages():
		return llm.ToolResult(call.ID, text, llm.Image{MIME: "image/png", Data: result.PNG})
	}
	return llm.ToolResult(call.ID, text+"\n[You cannot view images. Use browse with snapshot or read.]")
}

func (a *Agent) find(name string) (tool.Tool, bool) {
	for _, t := range a.tools {
		if t.Name == name {
			return t, true
		}
	}
	return tool.Tool{}, false
}

func (a *Agent) isRead(call llm.ToolCall) bool {
	t, _ := a.find(call.Name)
	return t.ReadOnly
}

func (a *Agent) describe(call llm.ToolCall) string {
	return call.Name + " " + headAndTail(plain.OneLine(a.project.Redact(call.Arguments)), 160)
}

func declare(tools []tool.Tool) (declared []llm.Tool) {
	for _, t := range tools {
		schema, _ := json.Marshal(t.Schema) // it is made from one of our own types
		declared = append(declared, llm.Tool{Name: t.Name, Description: t.Description, Parameters: schema})
	}
	return declared
}
