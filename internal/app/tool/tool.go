// Package tool defines each capability once, as a name, a description, a typed
// input and a function. The MCP server and the agent both serve these.
//
// The caller is a model and the process is outside any sandbox, so the tools
// touch no file outside the project, return no secret, and keep to a budget.
package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/devinify/devinify/internal/base/option"
)

// Tool is one capability.
type Tool struct {
	Name        string
	Description string
	Schema      *jsonschema.Schema // of the input; Define fills it in

	ReadOnly    bool // changes nothing and spends nothing
	Destructive bool // can overwrite or remove something
	OpenWorld   bool // reaches beyond the project

	run func(context.Context, json.RawMessage) (Result, error)
}

// Result is what the model gets back.
type Result struct {
	Text   string
	PNG    []byte
	Failed bool
}

// Text is the result of a tool that answers in words.
func Text(text string, err error) (Result, error) { return Result{Text: text}, err }

// Define completes a tool with its function. The input's schema comes from In:
// a field is optional if it is omitempty, a jsonschema tag describes it, and an
// enum tag lists its values. A flag tag names the option that it stands for, where the names differ.
func Define[In any](t Tool, run func(context.Context, In) (Result, error)) Tool {
	schema := schemaFor[In]()
	validator := sync.OnceValues(func() (*jsonschema.Resolved, error) { return schema.Resolve(nil) })
	t.Schema = schema
	t.run = func(ctx context.Context, arguments json.RawMessage) (Result, error) {
		resolved, err := validator()
		if err != nil {
			return Result{}, err
		}
		var in In
		if err := decode(arguments, resolved, &in); err != nil {
			return Result{}, fmt.Errorf("bad arguments for %s(%s): %w", t.Name, strings.Join(schema.PropertyOrder, ", "), err)
		}
		return run(option.WithArguments(ctx, argumentsOf[In]()), in)
	}
	return t
}

func decode(arguments json.RawMessage, schema *jsonschema.Resolved, into any) error {
	if len(bytes.TrimSpace(arguments)) == 0 {
		arguments = json.RawMessage("{}")
	}
	var fields map[string]any
	if err := json.Unmarshal(arguments, &fields); err != nil {
		return fmt.Errorf("they are not a JSON object: %w", err)
	}
	// Models often write null, or an empty choice, for an option that they do not use.
	given := make(map[string]any, len(fields))
	for name, value := range fields {
		if property := schema.Schema().Properties[name]; value != nil && (value != "" || property == nil || property.Enum == nil) {
			given[name] = value
		}
	}
	if err := schema.Validate(given); err != nil {
		return errors.New(strings.NewReplacer("validating root: ", "", "validating /properties/", "").Replace(err.Error()))
	}
	// Written out again, 3.0 is the integer that the schema took it for.
	arguments, err := json.Marshal(given)
	if err != nil {
		return err
	}
	return json.Unmarshal(arguments, into)
}

// Call runs the tool. A failure is a result too, after any text that the tool
// had produced, so that the model can read it and try something else.
func (t Tool) Call(ctx context.Context, arguments json.RawMessage) (result Result) {
	// Other calls are under way, and a host does not start a dead server again.
	defer func() {
		if bug := recover(); bug != nil {
			result = Result{Failed: true, Text: fmt.Sprintf("Error: %s met a bug in devinify: %v", t.Name, bug)}
		}
	}()
	result, err := t.run(ctx, arguments)
	if err != nil {
		result.Text = strings.TrimLeft(result.Text+"\n\nError: "+err.Error(), "\n")
		result.Failed = true
	}
	return result
}

type progressKey struct{}

// WithProgress returns a context in which a long call reports how far it has come. A total of 0 is unknown.
func WithProgress(ctx context.Context, report func(done, total int)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

func progress(ctx context.Context) func(done, total int) {
	if report, ok := ctx.Value(progressKey{}).(func(done, total int)); ok {
		return report
	}
	return func(int, int) {}
}
