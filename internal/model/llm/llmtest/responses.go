package llmtest

import (
	"encoding/json"
	"net/http"
)

type responsesBody struct {
	Model, Instructions string
	Input               json.RawMessage
	Tools               []struct{ Name string }
	Temperature         *float64
	Reasoning           struct{ Effort string }
	Stream              bool
	Text                struct {
		Format struct {
			Type   string
			Strict bool
		}
	}
}

type responsesItem struct {
	Type, Role, Name, Arguments string
	Content, Output             json.RawMessage
	CallID                      string `json:"call_id"`
}

func parseResponses(data []byte) (Request, error) {
	var body responsesBody
	err := json.Unmarshal(data, &body)
	request := Request{
		API: "responses", Body: data, Model: body.Model, System: body.Instructions, Temperature: body.Temperature,
		Effort: body.Reasoning.Effort, Stream: body.Stream, Format: body.Text.Format.Type, Strict: body.Text.Format.Strict,
	}
	for _, tool := range body.Tools {
		request.Tools = append(request.Tools, tool.Name)
	}
	var items []responsesItem
	if json.Unmarshal(body.Input, &items) != nil {
		items = []responsesItem{{Role: "user", Content: body.Input}}
	}
	for _, item := range items {
		message := Message{Role: item.Role}
		switch item.Type {
		case "function_call":
			if n := len(request.Messages); n == 0 || request.Messages[n-1].Role != "assistant" {
				request.add(Message{Role: "assistant"})
			}
			last := &request.Messages[len(request.Messages)-1]
			last.Calls = append(last.Calls, ToolCall{item.CallID, item.Name, item.Arguments})
		case "function_call_output":
			message = Message{Role: "tool", CallID: item.CallID}
			item.Content = item.Output
			fallthrough
		case "", "message":
			message.Text, message.Images = parseContent(item.Content)
			request.add(message)
		}
	}
	return request, err
}

func writeResponses(w http.ResponseWriter, request Request, reply Reply) {
	output := []object{{"type": "reasoning", "id": "rs_1", "summary": []object{}, "encrypted_content": signature}}
	if reply.Text != "" || reply.Refusal != "" {
		part := object{"type": "output_text", "text": reply.Text, "annotations": []object{}}
		if reply.Refusal != "" {
			part = object{"type": "refusal", "refusal": reply.Refusal}
		}
		output = append(output, object{"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": []object{part}})
	}
	for _, call := range reply.Calls {
		output = append(output, object{
			"type": "function_call", "id": "fc_" + call.ID, "call_id": call.ID, "name": call.Name, "arguments": call.Arguments, "status": "completed",
		})
	}
	status := "completed"
	answer := object{
		"id": "resp_1", "object": "response", "created_at": 1, "model": request.Model, "output": output, "error": nil,
		"usage": object{"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens},
	}
	if reason := reply.Finish; reason != "" {
		if reason == "length" {
			reason = "max_output_tokens"
		}
		status, answer["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	answer["status"] = status
	if !request.Stream {
		sendWhole(w, reply, answer)
		return
	}

	event := typedEvents(w)
	event("response.created", object{"response": object{"id": answer["id"], "created_at": 1, "model": request.Model, "status": "in_progress"}})
	for i, item := range output {
		event("response.output_item.added", object{"output_index": i, "item": item})
		if item["type"] == "message" {
			for _, piece := range pieces(reply.Text) {
				event("response.output_text.delta", object{"output_index": i, "content_index": 0, "item_id": item["id"], "delta": piece})
			}
		}
		event("response.output_item.done", object{"output_index": i, "item": item})
	}
	if !reply.Break {
		event("response."+status, object{"response": answer})
	}
}
