package llmtest

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

type messagesBlock struct {
	Type, Text, ID, Name, Thinking, Signature string
	Input                                     json.RawMessage
	CallID                                    string `json:"tool_use_id"`
	Content                                   []messagesBlock
	Source                                    struct {
		MIME string `json:"media_type"`
		Data string
	}
	Cache json.RawMessage `json:"cache_control"`
}

type messagesBody struct {
	Model     string
	MaxTokens int `json:"max_tokens"`
	System    []messagesBlock
	Messages  []struct {
		Role    string
		Content []messagesBlock
	}
	Tools       []struct{ Name string }
	Temperature *float64
	Stream      bool
	Output      struct{ Format struct{ Type string } } `json:"output_config"`
}

func parseMessages(data []byte) (Request, error) {
	var body messagesBody
	err := json.Unmarshal(data, &body)
	request := Request{
		API: "messages", Body: data, Model: body.Model, Temperature: body.Temperature, Stream: body.Stream,
		Format: body.Output.Format.Type, Strict: body.Output.Format.Type != "" && strings.Contains(string(data), `"additionalProperties":false`),
	}
	for _, tool := range body.Tools {
		request.Tools = append(request.Tools, tool.Name)
	}
	problems := []error{err, request.addBlocks("system", body.System)}
	for _, turn := range body.Messages {
		problems = append(problems, request.addBlocks(turn.Role, turn.Content))
	}
	const mostCacheMarks = 4
	if body.MaxTokens == 0 || len(request.Cached) > mostCacheMarks {
		problems = append(problems, errors.New("a limit on the answer is required, and at most 4 blocks may be marked for the cache"))
	}
	return request, errors.Join(problems...)
}

func (r *Request) addBlocks(role string, blocks []messagesBlock) (problem error) {
	message := Message{Role: role}
	signed := r.signature()
	for _, block := range blocks {
		switch block.Type {
		case "tool_result":
			result := Message{Role: "tool", CallID: block.CallID}
			for _, part := range block.Content {
				result.addBlock(part)
			}
			r.add(result)
		case "thinking":
			message.Thinks = true
			if block.Thinking != thought || block.Signature != signed {
				problem = errors.New("invalid `signature` in `thinking` block: it is bound to a different conversation")
			}
		case "text":
			if strings.TrimSpace(block.Text) == "" {
				return errors.New("text content blocks must contain non-whitespace text")
			}
		}
		message.addBlock(block)
		if block.Cache != nil {
			r.Cached = append(r.Cached, cmp.Or(block.Text, block.Type))
		}
	}
	if message.Text != "" || len(message.Images)+len(message.Calls) > 0 {
		r.add(message)
	}
	return problem
}

// signature binds a thinking block to all that stands before it, other than thinking.
func (r Request) signature() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q", r.System, r.Tools)
	for _, message := range r.Messages {
		fmt.Fprintf(hash, "%q %q %q %q", message.Role, message.Text, message.Images, message.Calls)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (m *Message) addBlock(block messagesBlock) {
	m.Text += block.Text
	switch block.Type {
	case "image":
		m.Images = append(m.Images, "data:"+block.Source.MIME+";base64,"+block.Source.Data)
	case "tool_use":
		m.Calls = append(m.Calls, ToolCall{block.ID, block.Name, string(block.Input)})
	}
}

func writeMessages(w http.ResponseWriter, request Request, reply Reply) {
	content, reason := []object{}, "end_turn"
	if len(reply.Calls) > 0 {
		content, reason = append(content, object{"type": "thinking", "thinking": thought, "signature": request.signature()}), "tool_use"
	}
	if reply.Text != "" {
		content = append(content, object{"type": "text", "text": reply.Text})
	}
	for _, call := range reply.Calls {
		input := json.RawMessage(call.Arguments)
		if !json.Valid(input) {
			input = json.RawMessage("{}")
		}
		content = append(content, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": input})
	}
	if reply.Refusal != "" {
		reason = "refusal"
	}
	reason = cmp.Or(strings.Replace(reply.Finish, "length", "max_tokens", 1), reason)
	usage := object{"input_tokens": InputTokens, "output_tokens": OutputTokens}
	if len(request.Cached) > 0 {
		usage["input_tokens"], usage["cache_read_input_tokens"] = InputTokens-CachedTokens, CachedTokens
	}
	answer := object{"id": "msg_1", "type": "message", "role": "assistant", "content": content, "stop_reason": reason, "usage": usage}
	if !request.Stream {
		sendWhole(w, reply, answer)
		return
	}

	event := typedEvents(w)
	usage["output_tokens"] = 1
	event("message_start", object{"message": object{"id": "msg_1", "content": []object{}, "usage": usage}})
	event("ping", object{})
	for i, block := range content {
		streamBlock(event, i, block)
	}
	if !reply.Break {
		event("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": OutputTokens}})
		event("message_stop", object{})
	}
}

func streamBlock(event func(string, object), index int, block object) {
	field, streamed, kind := "text", "text", "text_delta"
	text, _ := block[field].(string)
	signed := block["signature"]
	var empty any = ""
	switch block["type"] {
	case "thinking":
		field, streamed, kind, text = "thinking", "thinking", "thinking_delta", thought
		block["signature"] = ""
	case "tool_use":
		field, streamed, kind, text, empty = "input", "partial_json", "input_json_delta", string(marshal(block["input"])), object{}
	}
	block[field] = empty
	event("content_block_start", object{"index": index, "content_block": block})
	for _, piece := range pieces(text) {
		event("content_block_delta", object{"index": index, "delta": object{"type": kind, streamed: piece}})
	}
	if field == "thinking" {
		event("content_block_delta", object{"index": index, "delta": object{"type": "signature_delta", "signature": signed}})
	}
	event("content_block_stop", object{"index": index})
}
