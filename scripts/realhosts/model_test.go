//go:build realhosts

package realhosts

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// args are the arguments of one of a host's tools.
type args map[string]any

// A turn is what the model does next: call a tool, or with no tool, end its answer.
type turn struct {
	tool, namespace string
	arguments       args
	tokens          int // how long the conversation is said to be
}

// model plays a script in the four wire formats, and keeps what the host sent before each turn.
type model struct {
	url    string
	script []turn
	ended  func() // called at each request past the script

	mu       sync.Mutex
	requests []string
}

func startModel(t *testing.T, h realHost, script []turn, ended func()) *model {
	m := &model{script: script, ended: ended}
	var handler http.Handler = m
	if h.backend != nil {
		handler = h.backend(m)
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// next answers side requests, such as for a title, with plain text. They offer no tools.
func (m *model) next(body []byte) (step turn, number int) {
	var request struct{ Tools []json.RawMessage }
	if json.Unmarshal(body, &request) != nil || len(request.Tools) == 0 {
		return turn{}, -1
	}
	return m.answer(string(body))
}

// answer keeps a request, and returns the script's next turn.
func (m *model) answer(request string) (step turn, number int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	number = len(m.requests)
	m.requests = append(m.requests, request)
	if number < len(m.script) {
		return m.script[number], number
	}
	m.ended()
	return turn{}, number
}

func (m *model) received() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests
}

// wires give the server-sent events of a turn, by the end of the request's path.
var wires = map[string]func(step turn, id string, arguments []byte) []string{
	"/responses": responsesEvents, "/chat/completions": chatEvents, ":streamGenerateContent": geminiEvents, "/messages": messagesEvents,
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	for suffix, events := range wires {
		if !strings.HasSuffix(r.URL.Path, suffix) {
			continue
		}
		step, number := m.next(body)
		arguments, _ := json.Marshal(step.arguments)
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events(step, fmt.Sprint("call", number), arguments) {
			var typed struct{ Type string }
			if json.Unmarshal([]byte(event), &typed) == nil && typed.Type != "" {
				fmt.Fprintf(w, "event: %s\n", typed.Type)
			}
			fmt.Fprintf(w, "data: %s\n\n", event)
		}
		return
	}
	http.NotFound(w, r)
}

func responsesEvents(step turn, id string, arguments []byte) []string {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}`
	if step.tool != "" {
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%q`, id, step.tool, arguments)
		if step.namespace != "" {
			item += fmt.Sprintf(`,"namespace":%q`, step.namespace)
		}
		item += "}"
	}
	return []string{
		`{"type":"response.created","response":{"id":"r"}}`,
		`{"type":"response.output_item.done","item":` + item + `}`,
		fmt.Sprintf(`{"type":"response.completed","response":{"id":"r","usage":{"input_tokens":%d,"output_tokens":0,"total_tokens":%[1]d}}}`, step.tokens),
	}
}

func chatEvents(step turn, id string, arguments []byte) []string {
	delta, finish := `{"role":"assistant","content":"Done."}`, "stop"
	if step.tool != "" {
		finish = "tool_calls"
		delta = fmt.Sprintf(`{"role":"assistant","tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}]}`, id, step.tool, arguments)
	}
	return []string{
		`{"choices":[{"index":0,"delta":` + delta + `}]}`,
		fmt.Sprintf(`{"choices":[{"index":0,"delta":{},"finish_reason":%q}],"usage":{"prompt_tokens":%d,"completion_tokens":1,"total_tokens":%d}}`, finish, step.tokens, step.tokens+1),
		"[DONE]",
	}
}

func geminiEvents(step turn, _ string, arguments []byte) []string {
	part := `{"text":"Done."}`
	if step.tool != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, step.tool, arguments)
	}
	return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`}
}

func messagesEvents(step turn, id string, arguments []byte) []string {
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`, "end_turn"
	if step.tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, id, step.tool)
		delta, stop = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, arguments), "tool_use"
	}
	return []string{
		fmt.Sprintf(`{"type":"message_start","message":{"id":"m%s","type":"message","role":"assistant","model":"mock","content":[],"usage":{"input_tokens":%d,"output_tokens":0}}}`, id, step.tokens),
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`,
	}
}
