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

// A turn is what the model does next: call a tool, or with no tool, end its answer.
type turn struct {
	tool, namespace string
	arguments       map[string]string
	tokens          int // how long the conversation is said to be
}

// model plays a script in the three wire formats, and keeps what the host sent before each turn.
type model struct {
	url    string
	script []turn

	mu       sync.Mutex
	requests []string
}

func startModel(t *testing.T, script []turn) *model {
	m := &model{script: script}
	server := httptest.NewServer(m)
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
	m.mu.Lock()
	defer m.mu.Unlock()
	number, m.requests = len(m.requests), append(m.requests, string(body))
	if number < len(m.script) {
		step = m.script[number]
	}
	return step, number
}

func (m *model) received() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	step, number := m.next(body)
	arguments, _ := json.Marshal(step.arguments)
	var events []string
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/responses"):
		item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}`
		if step.tool != "" {
			item = fmt.Sprintf(`{"type":"function_call","call_id":"call%d","name":%q,"arguments":%q`, number, step.tool, arguments)
			if step.namespace != "" {
				item += fmt.Sprintf(`,"namespace":%q`, step.namespace)
			}
			item += "}"
		}
		events = []string{
			`{"type":"response.created","response":{"id":"r"}}`,
			`{"type":"response.output_item.done","item":` + item + `}`,
			fmt.Sprintf(`{"type":"response.completed","response":{"id":"r","usage":{"input_tokens":%d,"output_tokens":0,"total_tokens":%[1]d}}}`, step.tokens),
		}
	case strings.HasSuffix(path, "/chat/completions"):
		delta, finish := `{"content":"Done."}`, "stop"
		if step.tool != "" {
			finish = "tool_calls"
			delta = fmt.Sprintf(`{"tool_calls":[{"index":0,"id":"call%d","type":"function","function":{"name":%q,"arguments":%q}}]}`, number, step.tool, arguments)
		}
		events = []string{`{"choices":[{"index":0,"delta":` + delta + `}]}`, `{"choices":[{"index":0,"delta":{},"finish_reason":"` + finish + `"}]}`, "[DONE]"}
	case strings.HasSuffix(path, ":streamGenerateContent"):
		part := `{"text":"Done."}`
		if step.tool != "" {
			part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, step.tool, arguments)
		}
		events = []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`}
	default:
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
}
