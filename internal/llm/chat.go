package llm

import (
	"context"
	"encoding/json"

	"github.com/sashabaranov/go-openai"
)

// chatRequest is go-openai's request, with the fields that it cannot send whole.
type chatRequest struct {
	openai.ChatCompletionRequest
	Messages    []chatMessage `json:"messages"`
	Temperature *float64      `json:"temperature,omitempty"`
}

type chatMessage struct {
	Role       Role              `json:"role"`
	Content    any               `json:"content"` // a string, a list of parts, or null beside tool calls
	ToolCalls  []chatCall        `json:"tool_calls,omitempty"`
	ToolCallID string            `json:"tool_call_id,omitempty"`
	Reasoning  *string           `json:"reasoning_content,omitempty"`
	Details    []json.RawMessage `json:"reasoning_details,omitempty"`
}

type chatCall struct {
	openai.ToolCall
	Signature json.RawMessage `json:"extra_content,omitempty"`
}

// chat makes one call to the Chat Completions API.
func (c *Client) chat(ctx context.Context, x *exchange, request Request, f form) (reply Reply, err error) {
	if x.send, err = json.Marshal(c.chatRequest(request, f)); err != nil {
		return reply, failf(Rejected, "cannot encode the request: %s", err)
	}
	var stream *openai.ChatCompletionStream
	if request.OnText == nil {
		_, err = c.api.CreateChatCompletion(ctx, openai.ChatCompletionRequest{})
	} else {
		stream, err = c.api.CreateChatCompletionStream(ctx, openai.ChatCompletionRequest{})
	}
	if x.whole(err) {
		return c.chatReply(x, request)
	}
	if stream == nil {
		return reply, err
	}
	defer stream.Close()
	answer := newChatAnswer(request.OnText)
	err = readEvents(stream.RecvRaw, func(event []byte) (bool, error) {
		if !answer.add(event) {
			return true, c.refusal(x.status, x.header, event)
		}
		return false, nil
	})
	if reply = answer.reply(c.name()); err != nil {
		return reply, err
	}
	if answer.reason == "" {
		return reply, failf(Transient, "the answer from %s broke off before its end", c.Host())
	}
	return c.finish(reply, request, answer.reason, answer.refusal)
}

// chatReply reads an answer that came in one piece.
func (c *Client) chatReply(x *exchange, request Request) (Reply, error) {
	answer := newChatAnswer(request.OnText)
	if !answer.add(x.reply) || !answer.chosen {
		return Reply{Usage: answer.usage}, c.refusal(x.status, x.header, x.reply)
	}
	return c.finish(answer.reply(c.name()), request, answer.reason, answer.refusal)
}

func (c *Client) chatRequest(request Request, f form) chatRequest {
	body := chatRequest{Temperature: f.temperature}
	body.Model, body.ReasoningEffort = c.Model, f.effort
	if c.provider.openAIModels {
		body.MaxCompletionTokens = request.MaxTokens
	} else {
		body.MaxTokens = request.MaxTokens //nolint:staticcheck // deprecated by OpenAI alone
	}
	if request.OnText != nil {
		body.Stream, body.StreamOptions = true, &openai.StreamOptions{IncludeUsage: true}
	}
	for _, tool := range request.Tools {
		body.Tools = append(body.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: new(tool.definition())})
	}
	switch f.json {
	case jsonBySchema, jsonByStrictSchema:
		body.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: schemaName, Schema: request.Schema.raw, Strict: request.Schema.strict},
		}
	case jsonByObject:
		body.ResponseFormat = &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
	}
	if system := c.system(request, f); system != "" {
		body.Messages = append(body.Messages, chatMessage{Role: openai.ChatMessageRoleSystem, Content: system})
	}
	for _, message := range liftImages(request.Messages) {
		body.Messages = append(body.Messages, c.chatMessage(message))
	}
	return body
}

func (t Tool) definition() openai.FunctionDefinition {
	if t.Parameters == nil {
		t.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: t.Parameters}
}

func (c *Client) chatMessage(message Message) chatMessage {
	echo := c.echoOf(message)
	sent := chatMessage{Role: message.Role, Content: message.Text, ToolCallID: message.ToolCallID, Details: echo.Details}
	if len(message.Images) > 0 {
		var parts []openai.ChatMessagePart
		if message.Text != "" {
			parts = append(parts, openai.ChatMessagePart{Type: openai.ChatMessagePartTypeText, Text: message.Text})
		}
		for _, image := range message.Images {
			parts = append(parts, openai.ChatMessagePart{Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: image.url()}})
		}
		sent.Content = parts
	}
	for _, call := range message.ToolCalls {
		function := openai.FunctionCall{Name: call.Name, Arguments: call.wellFormed()}
		sent.ToolCalls = append(sent.ToolCalls, chatCall{openai.ToolCall{ID: call.ID, Type: openai.ToolTypeFunction, Function: function}, echo.Signatures[call.ID]})
	}
	if len(sent.ToolCalls) > 0 && message.Text == "" {
		sent.Content = nil
	}
	// DeepSeek refuses tool calls that lack the field, even where there was no reasoning.
	if echo.Reasoning != "" || c.Provider == deepSeek && len(sent.ToolCalls) > 0 {
		sent.Reasoning = &echo.Reasoning
	}
	return sent
}

// wellFormed keeps a model's broken arguments from making the provider refuse every later turn.
func (call ToolCall) wellFormed() string {
	if json.Valid([]byte(call.Arguments)) {
		return call.Arguments
	}
	return "{}"
}
