package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"math/bits"
	"strings"
	"sync"

	"github.com/sashabaranov/go-openai"
)

// Under /v1, Ollama cuts a prompt to its context and says nothing. Its own API
// can be told to refuse instead, and to use a larger context.
const (
	ollamaFingerprint     = "fp_ollama"
	ollamaDefaultContext  = 4096
	ollamaSmallestContext = 2048  // the default of older versions
	ollamaAssumedContext  = 32768 // of a model that states none
	ollamaAnswerTokens    = 2048  // kept free, unless the request sets a limit
)

type ollamaRequest struct {
	Model    string          `json:"model"`
	Messages []ollamaMessage `json:"messages"`
	Tools    []openai.Tool   `json:"tools,omitempty"`
	Format   json.RawMessage `json:"format,omitempty"`
	Stream   bool            `json:"stream"`
	Truncate bool            `json:"truncate"`
	Shift    bool            `json:"shift"`
	Options  struct {
		Temperature *float64 `json:"temperature,omitempty"`
		MaxTokens   int      `json:"num_predict,omitempty"`
		Context     int      `json:"num_ctx,omitempty"`
	} `json:"options"`
}

type ollamaMessage struct {
	Role     Role       `json:"role"`
	Content  string     `json:"content"`
	Images   [][]byte   `json:"images,omitempty"`
	Calls    []chatCall `json:"tool_calls,omitempty"`
	CallID   string     `json:"tool_call_id,omitempty"`
	ToolName string     `json:"tool_name,omitempty"`
}

func (c *Client) ollamaPath(endpoint string) string {
	return strings.TrimSuffix(c.base.Path, "/v1") + "/api/" + endpoint
}

func (c *Client) ollamaRequest(request Request, d dialect) ollamaRequest {
	body := ollamaRequest{Model: c.Model, Tools: chatTools(request.Tools), Stream: d.stream}
	body.Options.Temperature, body.Options.MaxTokens, body.Options.Context = d.temperature, request.MaxTokens, d.context
	switch d.json {
	case jsonBySchema:
		body.Format = request.Schema.enforced
	case jsonByObject:
		body.Format = json.RawMessage(`"json"`)
	}
	toolNames := map[string]string{}
	for _, message := range c.chatTurns(request, d) {
		sent := ollamaMessage{Role: message.Role, Content: message.Text, CallID: message.ToolCallID}
		sent.ToolName = toolNames[sent.CallID]
		for _, image := range message.Images {
			sent.Images = append(sent.Images, image.Data)
		}
		for _, call := range message.ToolCalls {
			function := chatFunction{call.Name, call.argumentsObject()}
			sent.Calls = append(sent.Calls, chatCall{ID: call.ID, Function: function})
			toolNames[call.ID] = call.Name
		}
		body.Messages = append(body.Messages, sent)
	}
	return body
}

// ollamaAnswer is the decoder of Ollama's API, whose messages are those of Chat Completions.
type ollamaAnswer struct{ *chatAnswer }

func (a *ollamaAnswer) add(data []byte) (bool, error) {
	var event struct {
		Message chatDelta       `json:"message"`
		Done    bool            `json:"done"`
		Reason  string          `json:"done_reason"`
		Input   int             `json:"prompt_eval_count"`
		Output  int             `json:"eval_count"`
		Error   json.RawMessage `json:"error"`
	}
	err := decodeEvent(data, &event, &event.Error)
	a.addDelta(&event.Message)
	a.ended, a.reason = event.Done, event.Reason
	a.usage = Usage{InputTokens: event.Input, OutputTokens: event.Output}
	return true, err
}

// mayOverflowOllama allows for text that takes twice as many tokens as most does.
func mayOverflowOllama(request Request) bool {
	return 2*request.EstimateTokens() > ollamaSmallestContext
}

// ollamaContext is the size of context that we ask for. It is a power of two
// and does not shrink of itself, since each change makes the server load the model again.
type ollamaContext struct {
	mu      sync.Mutex
	size    int // 0 leaves it to the server
	largest int // that the model and the machine allow; 0 until it is needed
}

func (c *Client) ollamaContextFor(ctx context.Context, request Request) int {
	o := &c.ollama
	o.mu.Lock()
	defer o.mu.Unlock()
	needed := request.EstimateTokens()*5/4 + cmp.Or(request.MaxTokens, ollamaAnswerTokens)
	if needed > max(o.size, ollamaDefaultContext) {
		o.size = min(1<<bits.Len(uint(needed-1)), c.largestOllamaContext(ctx))
	}
	return o.size
}

// resizeOllamaContext reports whether a request that failed with one size of context may succeed with the next.
func (c *Client) resizeOllamaContext(ctx context.Context, failure *Error, request Request, used int) bool {
	o := &c.ollama
	o.mu.Lock()
	defer o.mu.Unlock()
	if failure.says("memory") && used > ollamaDefaultContext {
		o.largest = min(o.largest, max(used/2, ollamaDefaultContext))
		o.size = min(o.size, o.largest)
		return true
	}
	// A model that never stops fills any context, so an answer gets more room only while it has had little.
	answerLacksRoom := failure.Kind == Cut && request.MaxTokens == 0 && used < request.EstimateTokens()+4*ollamaAnswerTokens
	if failure.Kind != TooLong && !answerLacksRoom {
		return false
	}
	larger := min(2*max(used, ollamaDefaultContext), c.largestOllamaContext(ctx))
	if larger <= used {
		failure.contextTokens = used
		return false
	}
	o.size = max(o.size, larger)
	return true
}

// largestOllamaContext asks once how much the model can read. The caller holds the lock.
func (c *Client) largestOllamaContext(ctx context.Context) int {
	if c.ollama.largest == 0 {
		c.ollama.largest = cmp.Or(c.ollamaModelContext(ctx), ollamaAssumedContext)
	}
	return c.ollama.largest
}

// ollamaModelContext is 0 if the server does not say.
func (c *Client) ollamaModelContext(ctx context.Context) (tokens int) {
	question := struct {
		Model string `json:"model"`
	}{c.Model}
	response, err := c.post(ctx, c.ollamaPath("show"), question, ollamaAPI)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	var shown struct {
		Info map[string]json.RawMessage `json:"model_info"`
	}
	var architecture string
	_ = json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(&shown)
	_ = json.Unmarshal(shown.Info["general.architecture"], &architecture)
	_ = json.Unmarshal(shown.Info[architecture+".context_length"], &tokens)
	return tokens
}
