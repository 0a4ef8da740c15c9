package llm

import (
	"cmp"
	"encoding/json"

	"github.com/sashabaranov/go-openai"
)

const responsesPath = "/responses"

// responsesBody keeps the output items as they came, since they must be sent back unchanged.
type responsesBody struct {
	Status     openai.ResponseStatus            `json:"status"`
	Incomplete openai.ResponseIncompleteDetails `json:"incomplete_details"`
	Error      json.RawMessage                  `json:"error"`
	Output     []json.RawMessage                `json:"output"`
	Usage      struct {
		Usage
		Details struct {
			Cached int `json:"cached_tokens"`
		} `json:"input_tokens_details"`
	} `json:"usage"`
}

// responsesAnswer is the decoder of the Responses API, whose last event holds the whole answer.
type responsesAnswer struct {
	show func(string)

	body     responsesBody
	streamed bool
}

func (a *responsesAnswer) add(data []byte) (bool, error) {
	var event struct {
		responsesBody
		Type     openai.ResponseStreamEventType `json:"type"`
		Delta    string                         `json:"delta"`
		Response responsesBody                  `json:"response"`
	}
	if err := decodeEvent(data, &event, &event.Error); err != nil {
		return false, err
	}
	switch event.Type {
	case "":
		return true, a.end(event.responsesBody)
	case openai.ResponseStreamEventCompleted, openai.ResponseStreamEventIncomplete, openai.ResponseStreamEventFailed:
		return true, a.end(event.Response)
	case openai.ResponseStreamEventError:
		return false, sentError(data)
	case openai.ResponseStreamEventOutputTextDelta:
		a.streamed = true
		a.show(event.Delta)
	}
	return event.Type != "keepalive" && event.Type != "ping", nil
}

func (a *responsesAnswer) end(body responsesBody) error {
	a.body = body
	if present(body.Error) {
		return sentError(body.Error)
	}
	if !a.streamed {
		a.show(a.result().Text)
	}
	return nil
}

func (a *responsesAnswer) result() completion {
	incomplete := a.body.Status == openai.ResponseStatusIncomplete
	answer := completion{ended: incomplete || a.body.Status == openai.ResponseStatusCompleted}
	answer.Echo = &Echo{Items: a.body.Output}
	answer.Usage = a.body.Usage.Usage
	answer.Usage.CachedTokens = a.body.Usage.Details.Cached
	for _, raw := range a.body.Output {
		var item openai.ResponseOutputItem
		_ = json.Unmarshal(raw, &item) // an item of a kind unknown to us is only sent back
		switch item.Type {
		case "function_call":
			answer.ToolCalls = append(answer.ToolCalls, ToolCall{item.CallID, item.Name, cmp.Or(item.Arguments, "{}")})
		case "message":
			for _, part := range item.Content {
				answer.Text += part.Text
				answer.refusal += part.Refusal
			}
		}
	}
	answer.reason = a.body.Incomplete.Reason
	if incomplete && answer.reason != "content_filter" {
		answer.reason = "length"
	}
	return answer
}

func (c *Client) responsesRequest(request Request, d dialect) openai.CreateResponseRequest {
	// The conversation stays with us, so the reasoning must come along, encrypted.
	body := openai.CreateResponseRequest{
		Model: c.Model, Instructions: c.system(request, d), MaxOutputTokens: request.MaxTokens, Stream: d.stream,
		Store: new(false), Include: []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent},
	}
	if d.temperature != nil {
		body.Temperature = new(float32(*d.temperature))
	}
	if d.effort != "" {
		body.Reasoning = &openai.ResponseReasoning{Effort: d.effort}
	}
	for _, tool := range request.Tools {
		function := openai.NewResponseFunctionTool(tool.definition())
		function.Parameters["strict"] = false // the default here would make every argument required
		body.Tools = append(body.Tools, function)
	}
	if d.json == jsonBySchema {
		body.Text = &openai.ResponseTextConfig{Format: &openai.ResponseTextFormat{
			Type: "json_schema", Name: schemaName, Schema: request.Schema.enforced, Strict: request.Schema.strict,
		}}
	}
	var input []any
	for _, message := range liftImages(request.Messages) {
		input = append(input, c.responsesItems(message)...)
	}
	body.Input = input
	return body
}

func (c *Client) responsesItems(message Message) (items []any) {
	for _, item := range c.echoOf(message).Items {
		items = append(items, item)
	}
	switch {
	case len(items) > 0:
		return items
	case message.Role == RoleTool:
		return []any{openai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: message.ToolCallID, Output: message.Text}}
	case len(message.Images) > 0:
		parts := []any{openai.ResponseInputText{Type: "input_text", Text: message.Text}}
		for _, image := range message.Images {
			parts = append(parts, openai.ResponseInputImage{Type: "input_image", Detail: "auto", ImageURL: image.url()})
		}
		return []any{openai.ResponseInputMessage{Role: string(message.Role), Content: parts}}
	case message.Text != "":
		items = append(items, openai.ResponseInputMessage{Role: string(message.Role), Content: message.Text})
	}
	for _, call := range message.ToolCalls {
		items = append(items, openai.ResponseOutputItem{
			Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: string(call.argumentsObject()),
		})
	}
	return items
}
