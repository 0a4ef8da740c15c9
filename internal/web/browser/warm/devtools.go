package warm

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/devinify/devinify/internal/base/plain"
)

// devtools is a connection in Chromium's own protocol, for what Playwright cannot do, or does slowly.
type devtools struct{ conn playwright.CDPSession }

// object is the parameters of a DevTools command.
type object = map[string]any

// send runs a command, and decodes its result unless into is nil.
func (d devtools) send(ctx context.Context, method string, params object, into any) error {
	if params == nil {
		params = object{}
	}
	result, err := await(ctx, func() (any, error) { return d.conn.Send(method, params) })
	if err != nil || into == nil {
		return err
	}
	return convert(result, into)
}

// post sends a command whose outcome is of no interest.
func (d devtools) post(method string, params object) {
	go func() { _, _ = d.conn.Send(method, params) }()
}

// onEvent handles an event. The handler holds up all of Playwright's messages, so it must not block.
func onEvent[T any](d devtools, name string, handle func(T)) {
	d.conn.On(name, func(params object) {
		var event T
		if convert(params, &event) == nil {
			handle(event)
		}
	})
}

func convert(from, into any) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

// identity is what DevTools knows a tab by. Its top frame has the same id.
type identity struct{ TargetID, BrowserContextID, Type string }

// identify describes the target that params name, or else the connection's own.
func (d devtools) identify(params object) (identity, error) {
	var result struct{ TargetInfo identity }
	err := d.send(context.Background(), "Target.getTargetInfo", params, &result)
	return result.TargetInfo, err
}

// evaluation is a JavaScript value as DevTools describes it.
type evaluation struct {
	Type, Description string
	ObjectID          string
	Value             json.RawMessage
}

// thrown is an exception from a page's JavaScript.
type thrown string

func (t thrown) Error() string { return "the script threw " + string(t) }

// runtime sends a DevTools command that runs JavaScript.
func (d devtools) runtime(ctx context.Context, method string, params object) (evaluation, error) {
	params["awaitPromise"] = true
	var outcome struct {
		Result           evaluation
		ExceptionDetails *struct{ Exception evaluation }
	}
	if err := d.send(ctx, "Runtime."+method, params, &outcome); err != nil || outcome.ExceptionDetails == nil {
		return outcome.Result, err
	}
	exception := outcome.ExceptionDetails.Exception
	return evaluation{}, thrown(plain.FirstLine(exception.Description + string(exception.Value)))
}

// evaluate runs an expression in the page, and decodes its value, if it has one and into is not nil.
func (d devtools) evaluate(ctx context.Context, expression string, into any) error {
	result, err := d.runtime(ctx, "evaluate", object{"expression": expression, "returnByValue": true})
	if into == nil || result.Value == nil {
		return err
	}
	return json.Unmarshal(result.Value, into)
}

// isNavigation recognises the ways in which a script fails because its document went away.
func isNavigation(err error) bool {
	message := err.Error()
	return strings.Contains(message, "context") && !timedOut(err) && !strings.Contains(message, "has been closed") ||
		plain.ContainsAny(message, "navigated", "Promise was collected", "Not attached")
}
