package llm

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/sashabaranov/go-openai"
)

// responsesAnswer keeps the output items as they came, since they must be sent back unchanged.
type responsesAnswer struct {
	Status     openai.ResponseStatus            `json:"status"`
	Incomplete openai.ResponseIncompleteDetails `json:"incomplete_details"`
	Output     []json.RawMessage                `json:"output"`
	Usage      Usage                            `json:"usage"`
}

// respond makes one call to the Responses API, where some models alone take tools.
func (c *Client) respond(ctx context.Context, x *exchange, request Request, f form) (reply Reply, err error) {
	if x.send, err = json.Marshal(c.responsesRequest(request, f)); err != nil {
		return reply, failf(Rejected, "cannot encode the request: %s", err)
	}
	var stream *openai.ResponseStream
	if request.OnText == nil {
		_, err = c.api.CreateResponse(ctx, openai.CreateResponseRequest{})
	} else {
		stream, err = c.api.CreateResponseStream(ctx, openai.CreateResponseRequest{})
	}
	if x.whole(err) {
		if reply, err = c.responsesReply(x, request); request.OnText != nil && reply.Text != "" {
			request.OnText(reply.Text)
		}
		return reply, err
	}
	if stream == nil {
		return reply, err
	}
	defer stream.Close()
	err = readEvents(stream.RecvRaw, func(data []byte) (bool, error) {
		var event struct {
			Type     openai.ResponseStreamEventType `json:"type"`
			Delta    string                         `json:"delta"`
			Response json.RawMessage                `json:"response"`
		}
		if json.Unmarshal(data, &event) != nil || event.Type == openai.ResponseStreamEventError {
			return true, c.refusal(x.status, x.header, data)
		}
		switch event.Type {
		case openai.ResponseStreamEventOutputTextDelta:
			request.OnText(event.Delta)
		case openai.ResponseStreamEventCompleted, openai.ResponseStreamEventIncomplete, openai.ResponseStreamEventFailed:
			x.reply = event.Response
		}
		return x.reply != nil, nil
	})
	if err != nil {
		return reply, err
	}
	if x.reply == nil {
		return reply, failf(Transient, "the answer from %s broke off before its end", c.Host())
	}
	return c.responsesReply(x, request)
}

func (c *Client) responsesReply(x *exchange, request Request) (Reply, error) {
	var answer responsesAnswer
	err := json.Unmarshal(x.reply, &answer)
	if err != nil || answer.Status != openai.ResponseStatusCompleted && answer.Status != openai.ResponseStatusIncomplete {
		var failed struct{ Error json.RawMessage }
		if json.Unmarshal(x.reply, &failed) == nil && present(failed.Error) {
			x.reply = failed.Error // the rest repeats our own prompt
		}
		return Reply{Usage: answer.Usage}, c.refusal(x.status, x.header, x.reply)
	}
	reply := Reply{Message: Message{Role: RoleAssistant, Echo: &Echo{From: c.name(), Items: answer.Output}}, Usage: answer.Usage}
	var refusal, reason string
	for _, raw := range answer.Output {
		var item openai.ResponseOutputItem
		_ = json.Unmarshal(raw, &item) // an item of a kind unknown to us is only sent back
		switch item.Type {
		case "function_call":
			reply.ToolCalls = append(reply.ToolCalls, ToolCall{item.CallID, item.Name, cmp.Or(item.Arguments, "{}")})
		case "message":
			for _, part := range item.Content {
				reply.Text += part.Text
				refusal += part.Refusal
			}
		}
	}
	if answer.Status == openai.ResponseStatusIncomplete {
		if reason = answer.Incomplete.Reason; reason != "content_filter" {
			reason = "length"
		}
	}
	return c.finish(reply, request, reason, refusal)
}

func (c *Client) responsesRequest(request Request, f form) openai.CreateResponseRequest {
	// The conversation stays with us, so the reasoning must come along, encrypted.
	body := openai.CreateResponseRequest{
		Model: c.Model, Instructions: c.system(request, f), MaxOutputTokens: request.MaxTokens, Stream: request.OnText != nil,
		Store: new(false), Include: []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent},
	}
	if f.temperature != nil {
		body.Temperature = new(float32(*f.temperature))
	}
	if f.effort != "" {
		body.Reasoning = &openai.ResponseReasoning{Effort: f.effort}
	}
	for _, tool := range request.Tools {
		function := openai.NewResponseFunctionTool(tool.definition())
		function.Parameters["strict"] = false // the default here would make every argument required
		body.Tools = append(body.Tools, function)
	}
	if f.json == jsonBySchema {
		body.Text = &openai.ResponseTextConfig{Format: &openai.ResponseTextFormat{
			Type: "json_schema", Name: schemaName, Schema: request.Schema.raw, Strict: request.Schema.strict,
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
		items = append(items, openai.ResponseOutputItem{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: call.wellFormed()})
	}
	return items
}
