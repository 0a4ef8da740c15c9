// Package llm is the one client for every model provider.
//
// Open picks a provider, a host, a key and a model from the project's settings,
// and Client.Ask returns a whole answer or an error. Its promises:
//
//   - A key goes only to its provider's own host, to the URL that is set beside
//     it, or to one that the user gave or trusts. It never appears in an error or a prompt.
//   - A reply that was cut, refused or off its schema is an error, and so is one
//     to a prompt that the server cut.
//   - Transient failures are retried; waiting for a rate limit is not a failure.
//   - When a server refuses a choice of ours, such as an API, a parameter or a
//     form of schema, the request goes again in another dialect.
//   - Whatever a provider needs sent back travels inside Message.
//   - Every token that is paid for is recorded for `llm_api usage`.
//
// A request without a Gate meets failures like this:
//
//	rate limit                        waits, for MaxLimitWait at most
//	model still loading               waits, for the timeout at most
//	server error, broken connection   3 retries
//	silence past the timeout          1 retry; keep-alive bytes are silence
//	error inside a 200                as that error
//	anything else                     no retry
package llm

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// Role says who wrote a message.
type Role string

// The roles of a conversation. The system prompt is Request.System.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one turn. It survives a round trip through JSON, so a
// conversation can be saved and resumed, also with another model.
type Message struct {
	Role       Role       `json:"role"`
	Text       string     `json:"text,omitempty"`
	Images     []Image    `json:"images,omitempty"` // for a user's turn or a tool's result
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	Echo       *Echo      `json:"echo,omitempty"`
}

// User is a turn of the user's.
func User(text string, images ...Image) Message {
	return Message{Role: RoleUser, Text: text, Images: images}
}

// ToolResult answers the tool call with this id.
func ToolResult(callID, text string, images ...Image) Message {
	result := Message{Role: RoleTool, ToolCallID: callID, Text: text}
	for _, image := range images {
		result.Images = append(result.Images, image.Tiles()...)
	}
	return result
}

// Echo is what a model wants to see again in later turns. Callers only keep it.
type Echo struct {
	From       string                     `json:"from"` // provider and model; no other is sent it
	Reasoning  string                     `json:"reasoning_content,omitempty"`
	Details    []reasoningDetail          `json:"reasoning_details,omitempty"`
	Signatures map[string]json.RawMessage `json:"signatures,omitempty"` // by tool call id
	Items      []json.RawMessage          `json:"items,omitempty"`      // the Responses API's output
	Blocks     []block                    `json:"blocks,omitempty"`     // the Messages API's content
}

// WithoutThinking returns the messages less Claude's thinking, which is valid only while all before it is unchanged.
func WithoutThinking(messages []Message) []Message {
	messages = slices.Clone(messages)
	for i, message := range messages {
		if message.holdsThinking() {
			messages[i].Echo = nil
		}
	}
	return messages
}

func (m Message) holdsThinking() bool {
	return m.Echo != nil && (m.Echo.Blocks != nil || strings.Contains(m.Echo.From, "claude"))
}

// Tool is a function that the model may call.
type Tool struct {
	Name, Description string
	Parameters        json.RawMessage // a JSON Schema
}

func (t Tool) parameters() json.RawMessage {
	if t.Parameters == nil {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return t.Parameters
}

// ToolCall is the model's wish to run a tool.
type ToolCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"` // as the model wrote them, so perhaps not valid JSON
}

// argumentsObject keeps a model's broken arguments from making the provider refuse every later turn.
func (call ToolCall) argumentsObject() json.RawMessage {
	arguments := bytes.TrimSpace([]byte(call.Arguments))
	if json.Valid(arguments) && arguments[0] == '{' {
		return arguments
	}
	return json.RawMessage("{}")
}

// Request is one question. Only Messages is required.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	Schema   *Schema // the answer must be JSON that fits it

	Temperature *float64 // sent whenever it is set
	Steady      bool     // temperature 0 where the model accepts it
	MaxTokens   int      // reasoning counts towards it; 0 leaves it to the provider

	// What later requests will begin with, for a provider that must be told what to cache.
	Conversation bool    // all of this one
	Shared       Message // the system prompt, and this much of the first message's text and images

	OnText func(string) // gets the text as it arrives; unused with a Schema
	Gate   Gate         // paces each attempt, in place of this request's own waiting
}

func (r Request) show(text string) {
	if text != "" && r.OnText != nil {
		r.OnText(text)
	}
}

// Reply is an answer. Append its Message to the conversation to go on.
type Reply struct {
	Message
	JSON  json.RawMessage // the validated value, if the request had a Schema
	Usage Usage           // of all attempts; also set beside an error
}

// Usage counts tokens. Cost is in dollars, where the provider reports it.
type Usage struct {
	InputTokens  int     `json:"input_tokens"`
	OutputTokens int     `json:"output_tokens"`
	CachedTokens int     `json:"cached_tokens,omitempty"` // the part of the input that came from the provider's cache
	Cost         float64 `json:"cost,omitempty"`
}

// Add adds other to u.
func (u *Usage) Add(other Usage) {
	u.InputTokens += other.InputTokens
	u.OutputTokens += other.OutputTokens
	u.CachedTokens += other.CachedTokens
	u.Cost += other.Cost
}
