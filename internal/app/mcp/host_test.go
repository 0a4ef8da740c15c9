package mcp_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/devinify/devinify/internal/base/testkit"
)

// A host talks to the real `devinify mcp` as an IDE would.
type host struct {
	*sdk.ClientSession
	t        *testing.T
	progress chan *sdk.ProgressNotificationParams
	stderr   *strings.Builder // read it only after Close
}

func connect(t *testing.T, user *testkit.User, flags ...string) *host {
	t.Helper()
	h := &host{t: t, progress: make(chan *sdk.ProgressNotificationParams, 1000), stderr: new(strings.Builder)}
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, request *sdk.ProgressNotificationClientRequest) { h.progress <- request.Params },
	})
	cmd := user.Command("devinify", append([]string{"mcp"}, flags...)...)
	cmd.Stderr = h.stderr
	var err error
	h.ClientSession, err = client.Connect(t.Context(), &sdk.CommandTransport{Command: cmd}, nil)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = h.Close() })
	return h
}

func (h *host) call(name, arguments string) *sdk.CallToolResult {
	h.t.Helper()
	result, err := h.CallTool(h.t.Context(), &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	testkit.Must(h.t, err)
	return result
}

// start makes a call that reports progress and can be cancelled, and does not wait for it.
func (h *host) start(name, arguments string) (cancel func()) {
	ctx, cancel := context.WithCancel(h.t.Context())
	params := &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(arguments), Meta: sdk.Meta{"progressToken": "call"}}
	go func() { _, _ = h.CallTool(ctx, params) }()
	return cancel
}

// ok requires a call to succeed with all of parts in its text, and returns that text.
func (h *host) ok(name, arguments string, parts ...string) string {
	h.t.Helper()
	return h.expect(false, name, arguments, parts)
}

// fails is ok for a call that must fail.
func (h *host) fails(name, arguments string, parts ...string) string {
	h.t.Helper()
	return h.expect(true, name, arguments, parts)
}

func (h *host) expect(failure bool, name, arguments string, parts []string) string {
	h.t.Helper()
	result := h.call(name, arguments)
	text := result.Content[0].(*sdk.TextContent).Text
	if result.IsError != failure {
		h.t.Errorf("%s %.200s: isError = %v\n%s", name, arguments, result.IsError, text)
	}
	for _, part := range parts {
		if !strings.Contains(text, part) {
			h.t.Errorf("%s %.200s: no %q in\n%s", name, arguments, part, text)
		}
	}
	return text
}
