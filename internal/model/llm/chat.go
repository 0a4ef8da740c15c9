package llm

import (
	"encoding/json"

	"github.com/sashabaranov/go-openai"
)

const chatPath = "/chat/completions"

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
	Details    []reasoningDetail `json:"reasoning_details,omitempty"`
}

// chatCall is a tool call or, in a stream, a piece of one.
type chatCall struct {
	Index     *int            `json:"index,omitempty"`
	ID        string          `json:"id"`
	Type      openai.ToolType `json:"type,omitempty"`
	Function  chatFunction    `json:"function"`
	Signature json.RawMessage `json:"extra_content,omitempty"`
}

type chatFunction struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

func (c *Client) chatRequest(request Request, d dialect) chatRequest {
	body := chatRequest{Temperature: d.temperature}
	body.Model, body.ReasoningEffort, body.Stream, body.Tools = c.Model, d.effort, d.stream, chatTools(request.Tools)
	if c.provider.openAIModels != d.quirks.has(otherTokenLimit) {
		body.MaxCompletionTokens = request.MaxTokens
	} else {
		body.MaxTokens = request.MaxTokens //nolint:staticcheck // deprecated by OpenAI alone
	}
	if d.stream && !d.quirks.has(noStreamOptions) {
		body.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	}
	switch d.json {
	case jsonBySchema:
		body.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type: openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{
				Name: schemaName, Schema: request.Schema.enforced, Strict: request.Schema.strict,
			},
		}
	case jsonByObject:
		body.ResponseFormat = &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
	}
	for _, message := range c.chatTurns(request, d) {
		body.Messages = append(body.Messages, c.chatMessage(message, d))
	}
	return body
}

// chatTurns is the conversation for an API that takes the system prompt as its first message.
func (c *Client) chatTurns(request Request, d dialect) (turns []Message) {
	if system := c.system(request, d); system != "" {
		turns = []Message{{Role: openai.ChatMessageRoleSystem, Text: system}}
	}
	return append(turns, liftImages(request.Messages)...)
}

func chatTools(tools []Tool) (declared []openai.Tool) {
	for _, tool := range tools {
		declared = append(declared, openai.Tool{Type: openai.ToolTypeFunction, Function: new(tool.definition())})
	}
	return declared
}

func (t Tool) definition() openai.FunctionDefinition {
	return openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: t.parameters()}
}

func (c *Client) chatMessage(message Message, d dialect) chatMessage {
	echo := c.echoOf(message)
	sent := chatMessage{Role: message.Role, Content: message.Text, ToolCallID: message.ToolCallID, Details: echo.Details}
	if len(message.Images) > 0 {
		var parts []openai.ChatMessagePart
		if message.Text != "" {
			parts = append(parts, openai.ChatMessagePart{Type: openai.ChatMessagePartTypeText, Text: message.Text})
		}
		for _, image := range message.Images {
			parts = append(parts, openai.ChatMessagePart{
				Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: image.url()},
			})
		}
		sent.Content = parts
	}
	for _, call := range message.ToolCalls {
		arguments, _ := json.Marshal(string(call.argumentsObject())) // a string always encodes
		sent.ToolCalls = append(sent.ToolCalls, chatCall{
			ID: call.ID, Type: openai.ToolTypeFunction, Function: chatFunction{call.Name, arguments},
			Signature: echo.Signatures[call.ID],
		})
	}
	if len(sent.ToolCalls) > 0 && message.Text == "" {
		sent.Content = nil
	}
	// DeepSeek refuses tool calls that lack the field, even where there was no reasoning.
	wanted := echo.Reasoning != "" || c.Provider == deepSeek && len(sent.ToolCalls) > 0
	if wanted && !d.quirks.has(noReasoningEcho) {
		sent.Reasoning = &echo.Reasoning
	}
	return sent
}

// liftImages moves the images of tool results, where no provider is sure to
// take them, into a user's turn after the last result of that round.
func liftImages(messages []Message) []Message {
	lifted := make([]Message, 0, len(messages))
	var images []Image
	for i, message := range messages {
		if message.Role == RoleTool {
			images = append(images, message.Images...)
			message.Images = nil
		}
		lifted = append(lifted, message)
		endsRound := i+1 == len(messages) || messages[i+1].Role != RoleTool
		if len(images) > 0 && endsRound {
			lifted = append(lifted, User("The images from the tool results above:", images...))
			images = nil
		}
	}
	return lifted
}
