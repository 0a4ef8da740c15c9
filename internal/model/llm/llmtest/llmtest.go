// Package llmtest is a scripted model provider on loopback, for tests and benchmarks.
//
// It speaks Chat Completions, Responses, Messages and Batch, streamed or not, and the
// same script serves them all. Under each provider's own URL (URLFor) it
// also refuses what that provider is documented to refuse. It shares no code
// with the client, so that the two cannot agree on a mistake.
//
//	provider := llmtest.Start(t, llmtest.Call("read_file", `{"path":"a"}`), llmtest.Text("Done."))
//	user.Env = append(user.Env, provider.Env()...) // or provider.Setenv(t), in this process
package llmtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/devinify/devinify/internal/base/testkit"
)

// Key is the API key that Env sets. Any other key is refused; a missing one, only by URLFor's URLs.
const Key = "sk-llmtest-0123456789"

// Model is the one model that the provider lists. It answers to any name.
const Model = "scripted-model"

// Request is what the provider was asked, in one shape for every API.
type Request struct {
	API    string // "chat", "responses", "messages" or "batch"
	Header http.Header
	Body   []byte

	Model       string
	System      string
	Messages    []Message // less the system prompt
	Tools       []string  // their names
	Temperature *float64
	Effort      string
	Format      string // "json_schema", "json_object" or empty
	Strict      bool
	Stream      bool
	Cached      []string // the text, or else the type, of each block that is marked for the cache

	provider string
}

// Message is one turn of a Request.
type Message struct {
	Role, Text string
	Images     []string // data URLs
	Calls      []ToolCall
	CallID     string // of a tool's result
	Thinks     bool   // it came with one of Anthropic's thinking blocks

	echoed map[string]bool // which of a provider's own fields came back
}

// Last is the text of the last message: the prompt, or a tool's result.
func (r Request) Last() string {
	if len(r.Messages) == 0 {
		return ""
	}
	return r.Messages[len(r.Messages)-1].Text
}

// ToolCall is a call that the model makes. An empty ID is filled in.
type ToolCall struct{ ID, Name, Arguments string }

// Reply is one step of a script.
type Reply struct {
	Text    string
	Calls   []ToolCall
	Refusal string
	Finish  string // such as "length"; empty is the natural end
	Cost    float64

	// With a Status, Body is sent in place of an answer.
	Status int
	Body   string
	Header map[string]string

	Delay time.Duration
	Stall bool // send nothing until the client gives up
	Break bool // end the answer half way
}

// Text is a plain answer.
func Text(text string) Reply { return Reply{Text: text} }

// JSON is an answer that holds value as JSON.
func JSON(value any) Reply { return Reply{Text: string(marshal(value))} }

// Call is an answer that calls one tool. A string is taken as the arguments' JSON text.
func Call(name string, arguments any) Reply {
	text, ok := arguments.(string)
	if !ok {
		text = string(marshal(arguments))
	}
	return Reply{Calls: []ToolCall{{Name: name, Arguments: text}}}
}

// And makes one answer of the tool calls of two.
func (r Reply) And(other Reply) Reply {
	r.Calls = slices.Concat(r.Calls, other.Calls)
	return r
}

// Echo answers "echo: " and the last message. It is what a provider with no script does.
func Echo(request Request) Reply { return Text("echo: " + request.Last()) }

// Provider is the running server. Its methods are safe for concurrent use.
type Provider struct {
	URL string // the base URL, ending in /v1

	server  *httptest.Server
	closing chan struct{}

	mu       sync.Mutex
	script   []Reply
	respond  func(Request) Reply
	requests []Request
	forget   bool
	ids      int
	meter    meter
	store    store
}

// New starts a provider that gives these replies in turn, and then echoes. The caller must Close it.
func New(script ...Reply) *Provider {
	p := &Provider{script: script, respond: Echo, closing: make(chan struct{})}
	p.server = httptest.NewServer(http.HandlerFunc(p.serve))
	p.URL = p.server.URL + "/v1"
	return p
}

// Start is New for a test, which closes the provider at its end.
func Start(t testing.TB, script ...Reply) *Provider {
	p := New(script...)
	t.Cleanup(p.Close)
	return p
}

// Close stops the server.
func (p *Provider) Close() {
	close(p.closing)
	p.server.CloseClientConnections()
	p.server.Close()
}

// Script queues more replies.
func (p *Provider) Script(replies ...Reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.script = append(p.script, replies...)
}

// Respond sets what answers once the script has run out. Calls to it may overlap.
func (p *Provider) Respond(respond func(Request) Reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.respond = respond
}

// Requests returns every request for an answer so far, refused ones included.
func (p *Provider) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Forget stops the recording of requests, for runs too large to keep.
func (p *Provider) Forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.forget, p.requests = true, nil
}

// URLFor is the base URL at which the server behaves like the named provider.
func (p *Provider) URLFor(provider string) string { return p.server.URL + "/" + provider + "/v1" }

// Env is the NAME=value settings that point devinify at this server.
func (p *Provider) Env() []string {
	return []string{"OPENAI_API_KEY=" + Key, "OPENAI_BASE_URL=" + p.URL}
}

// EnvFor is Env for the server as the named provider.
func (p *Provider) EnvFor(provider string) []string {
	prefix := strings.ToUpper(provider)
	switch provider {
	case "azure":
		return []string{"AZURE_OPENAI_API_KEY=" + Key, "AZURE_OPENAI_ENDPOINT=" + p.URLFor(provider), "AZURE_OPENAI_MODEL_DEPLOYMENT=deployed"}
	case "qwen":
		prefix = "DASHSCOPE"
	case "local":
		prefix = "LOCAL_LLM"
	}
	return []string{prefix + "_API_KEY=" + Key, prefix + "_BASE_URL=" + p.URLFor(provider)}
}

// Setenv points this process at the server, as the named provider if one is
// given. It hides the developer's own settings, and keeps usage out of their home.
func (p *Provider) Setenv(t testing.TB, provider ...string) {
	Isolate(t)
	env := p.Env()
	if len(provider) > 0 {
		env = p.EnvFor(provider[0])
	}
	testkit.Setenv(t, env...)
}

// next returns the reply for a request that the provider has taken on.
func (p *Provider) next(request Request) Reply {
	p.mu.Lock()
	respond := p.respond
	if len(p.script) > 0 {
		first := p.script[0]
		p.script, respond = p.script[1:], func(Request) Reply { return first }
	}
	p.mu.Unlock()

	reply := respond(request)
	reply.Calls = slices.Clone(reply.Calls)
	for i := range reply.Calls {
		if reply.Calls[i].ID == "" {
			reply.Calls[i].ID = p.newID("call")
		}
	}
	return reply
}

func (p *Provider) note(request Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.forget {
		p.requests = append(p.requests, request)
	}
}

func (p *Provider) newID(kind string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ids++
	return fmt.Sprintf("%s_%d", kind, p.ids)
}

// object is JSON in a shape that only this server writes.
type object = map[string]any

func marshal(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
