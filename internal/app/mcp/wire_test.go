package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/devinify/devinify/internal/base/testkit"
)

const handshake = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`

func TestPipedRequestsAreAnsweredPastBadLines(t *testing.T) {
	t.Parallel()
	input := "\uFEFF" + handshake + "garbage\n\n" + `{"id":7}` + "\n[]\n" +
		`{"jsonrpc":"2.0","id":"list","method":"tools/list"} ` + "\r\n" +
		`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"brief"}}`
	result := testkit.NewUser(t, nil).Pipe(input, "devinify", "mcp")
	for line := range strings.Lines(result.Stdout) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
	for part, want := range map[string]int{`"serverInfo"`: 1, "-32700": 1, "-32600": 2, `"id":"list","result"`: 1, `"id":3,"result"`: 1} {
		if got := strings.Count(result.Stdout, part); got != want || result.Code != 0 {
			t.Errorf("%s stands %d times, want %d: %+v", part, got, want, result)
		}
	}
}

func TestAMessagePastTheLimitIsAnError(t *testing.T) {
	t.Parallel()
	result := testkit.NewUser(t, nil).Pipe(handshake+strings.Repeat("x", sdk.DefaultMaxLineLength+1), "devinify", "mcp")
	if result.Code != 1 || !strings.Contains(result.Stderr, "past the limit") {
		t.Errorf("%+v", result)
	}
}
