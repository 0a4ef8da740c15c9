package llmtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// What the providers that reason send with a tool call, and want back.
const (
	thought   = "Let me think."
	signature = "c2lnbmF0dXJl"
)

type chatBody struct {
	Model    string
	Messages []struct {
		Role      string
		Content   json.RawMessage
		CallID    string                             `json:"tool_call_id"`
		Reasoning *string                            `json:"reasoning_content"`
		Details   []struct{ Text, Signature string } `json:"reasoning_details"`
		Calls     []struct {
			ID       string
			Function struct{ Name, Arguments string }
			Extra    struct {
				Google struct {
					Signature string `json:"thought_signature"`
				}
			} `json:"extra_content"`
		} `json:"tool_calls"`
	}
	Tools       []struct{ Function struct{ Name string } }
	Temperature *float64
	Effort      string `json:"reasoning_effort"`
	Stream      bool
	Format      struct {
		Type   string
		Schema struct{ Strict bool } `json:"json_schema"`
	} `json:"response_format"`
}

func parseChat(data []byte) (Request, error) {
	var body chatBody
	err := json.Unmarshal(data, &body)
	request := Request{
		API: "chat", Body: data, Model: body.Model, Temperature: body.Temperature, Effort: body.Effort,
		Stream: body.Stream, Format: body.Format.Type, Strict: body.Format.Schema.Strict,
	}
	for _, tool := range body.Tools {
		request.Tools = append(request.Tools, tool.Function.Name)
	}
	for _, sent := range body.Messages {
		message := Message{Role: sent.Role, CallID: sent.CallID}
		message.Text, message.Images = parseContent(sent.Content)
		if sent.Content == nil && len(sent.Calls) == 0 {
			err = errors.New("a message has no content")
		}
		for _, call := range sent.Calls {
			message.Calls = append(message.Calls, ToolCall{call.ID, call.Function.Name, call.Function.Arguments})
		}
		if len(sent.Calls) > 0 {
			mayBeLeftOut := sent.Details == nil && strings.Contains(body.Model, "claude")
			message.echoed = map[string]bool{
				"deepseek":   sent.Reasoning != nil,
				"gemini":     sent.Calls[0].Extra.Google.Signature != "",
				"openrouter": mayBeLeftOut || len(sent.Details) == 1 && sent.Details[0].Text == thought && sent.Details[0].Signature == signature,
			}
		}
		request.add(message)
	}
	return request, err
}

func (r *Request) add(message Message) {
	if message.Role == "system" || message.Role == "developer" {
		r.System += message.Text
	} else {
		r.Messages = append(r.Messages, message)
	}
}

// parseContent reads a string, or a list of parts in either API's shape.
func parseContent(content json.RawMessage) (text string, images []string) {
	if json.Unmarshal(content, &text) == nil {
		return text, nil
	}
	var parts []struct {
		Text  string
		Image json.RawMessage `json:"image_url"`
	}
	_ = json.Unmarshal(content, &parts)
	for _, part := range parts {
		text += part.Text
		var image struct{ URL string }
		if json.Unmarshal(part.Image, &image) == nil || json.Unmarshal(part.Image, &image.URL) == nil {
			images = append(images, image.URL)
		}
	}
	return text, images
}

// chatAnswer is typed because benchmarks encode it a million times.
type chatAnswer struct {
	ID      string       `json:"id"`
	Object  string       `json:"object"`
	Created int          `json:"created"`
	Model   string       `json:"model"`
	Choices []chatChoice `json:"choices"`
	Usage   *chatUsage   `json:"usage,omitempty"`
}

type chatChoice struct {
	Index   int       `json:"index"`
	Message *chatTurn `json:"message,omitempty"`
	Delta   *chatTurn `json:"delta,omitempty"`
	Finish  *string   `json:"finish_reason"`
}

type chatTurn struct {
	Role      string   `json:"role,omitempty"`
	Content   string   `json:"content"`
	Refusal   string   `json:"refusal,omitempty"`
	Reasoning string   `json:"reasoning_content,omitempty"`
	Details   []object `json:"reasoning_details,omitempty"`
	Calls     []object `json:"tool_calls,omitempty"`
}

type chatUsage struct {
	Prompt     int     `json:"prompt_tokens"`
	Completion int     `json:"completion_tokens"`
	Total      int     `json:"total_tokens"`
	Cost       float64 `json:"cost,omitempty"`
}

func wholeChat(request Request, reply Reply) chatAnswer {
	turn := &chatTurn{Role: "assistant", Content: reply.Text, Refusal: reply.Refusal}
	finish := "stop"
	for i, call := range reply.Calls {
		finish = "tool_calls"
		turn.Calls = append(turn.Calls, object{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}})
	}
	if len(reply.Calls) > 0 {
		switch request.provider {
		case "deepseek":
			turn.Reasoning = thought
		case "gemini":
			turn.Calls[0]["extra_content"] = object{"google": object{"thought_signature": signature}}
		case "openrouter":
			turn.Details = []object{{"type": "reasoning.text", "index": 0, "text": thought, "signature": signature}}
		}
	}
	return chatAnswer{
		ID: "chatcmpl-1", Object: "chat.completion", Created: 1, Model: request.Model,
		Choices: []chatChoice{{Message: turn, Finish: new(cmp.Or(reply.Finish, finish))}},
		Usage:   &chatUsage{InputTokens, OutputTokens, InputTokens + OutputTokens, reply.Cost},
	}
}

func writeChat(w http.ResponseWriter, request Request, reply Reply) {
	whole := wholeChat(request, reply)
	if !request.Stream {
		sendWhole(w, reply, whole)
		return
	}
	event := events(w)
	chunk := chatAnswer{ID: whole.ID, Object: "chat.completion.chunk", Created: 1, Model: whole.Model}
	delta := func(turn chatTurn, finish *string) {
		chunk.Choices = []chatChoice{{Delta: &turn, Finish: finish}}
		event("", chunk)
	}
	turn := whole.Choices[0].Message
	delta(chatTurn{Role: turn.Role, Refusal: turn.Refusal, Reasoning: turn.Reasoning}, nil)
	if turn.Details != nil {
		for _, piece := range pieces(thought) {
			delta(chatTurn{Details: []object{{"type": "reasoning.text", "index": 0, "text": piece}}}, nil)
		}
		delta(chatTurn{Details: []object{{"type": "reasoning.text", "index": 0, "signature": signature}}}, nil)
	}
	for _, piece := range pieces(turn.Content) {
		delta(chatTurn{Content: piece}, nil)
	}
	for i, call := range turn.Calls {
		call["function"] = object{"name": reply.Calls[i].Name, "arguments": ""}
		delta(chatTurn{Calls: []object{call}}, nil)
		for _, piece := range pieces(reply.Calls[i].Arguments) {
			delta(chatTurn{Calls: []object{{"index": i, "function": object{"arguments": piece}}}}, nil)
		}
	}
	if reply.Break {
		return
	}
	delta(chatTurn{}, whole.Choices[0].Finish)
	var options struct {
		Options struct {
			Usage bool `json:"include_usage"`
		} `json:"stream_options"`
	}
	if json.Unmarshal(request.Body, &options) == nil && options.Options.Usage {
		chunk.Choices, chunk.Usage = []chatChoice{}, whole.Usage
		event("", chunk)
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}
