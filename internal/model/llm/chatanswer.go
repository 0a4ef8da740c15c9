package llm

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
)

// chatChunk is a whole answer of the Chat Completions API, or one event of a streamed one.
type chatChunk struct {
	Choices []struct {
		Message      *chatDelta      `json:"message"`
		Delta        chatDelta       `json:"delta"`
		FinishReason string          `json:"finish_reason"`
		Error        json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage *struct {
		PromptTokens     int     `json:"prompt_tokens"`
		CompletionTokens int     `json:"completion_tokens"`
		TotalTokens      int     `json:"total_tokens"`
		Cost             float64 `json:"cost"`
		Details          struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
	Fingerprint string          `json:"system_fingerprint"`
	Error       json.RawMessage `json:"error"`

	Message, Detail, Msg *json.RawMessage
}

type chatDelta struct {
	Content   json.RawMessage   `json:"content"`
	Refusal   string            `json:"refusal"`
	Reasoning string            `json:"reasoning_content"`
	Thoughts  string            `json:"reasoning"` // never sent back
	Details   []reasoningDetail `json:"reasoning_details"`
	ToolCalls []chatCall        `json:"tool_calls"`
}

func (d *chatDelta) isEmpty() bool {
	hasText := present(d.Content) && string(d.Content) != `""`
	return !hasText && d.Refusal+d.Reasoning+d.Thoughts == "" && len(d.Details)+len(d.ToolCalls) == 0
}

// chatAnswer is the decoder of the Chat Completions API.
type chatAnswer struct {
	stopAtOllama bool

	text            visibleText
	reasoning       strings.Builder
	details         []reasoningDetail
	calls           []*partialCall
	usage           Usage
	reason, refusal string
	ended           bool
}

type partialCall struct {
	index     int
	id, name  string
	arguments strings.Builder
	signature json.RawMessage
}

func (a *chatAnswer) add(data []byte) (bool, error) {
	var chunk chatChunk
	if err := decodeEvent(data, &chunk, &chunk.Error); err != nil {
		return false, err
	}
	if a.stopAtOllama && chunk.Fingerprint == ollamaFingerprint {
		return false, errOllama
	}
	if u := chunk.Usage; u != nil {
		// Gemini counts reasoning in the total alone.
		output := max(u.CompletionTokens, u.TotalTokens-u.PromptTokens)
		a.usage = Usage{InputTokens: u.PromptTokens, CachedTokens: u.Details.Cached, OutputTokens: output, Cost: u.Cost}
	}
	if len(chunk.Choices) == 0 {
		// SiliconFlow and FastAPI do not wrap an error in a field of that name.
		if chunk.Message != nil || chunk.Detail != nil || chunk.Msg != nil {
			return false, sentError(data)
		}
		return false, nil
	}
	choice := &chunk.Choices[0]
	if present(choice.Error) {
		return false, sentError(choice.Error)
	}
	a.reason = cmp.Or(choice.FinishReason, a.reason)
	a.ended = a.reason != "" || choice.Message != nil
	delta := &choice.Delta
	if delta.isEmpty() && choice.Message != nil {
		delta = choice.Message
	}
	a.addDelta(delta)
	return !delta.isEmpty(), nil
}

func (a *chatAnswer) addDelta(delta *chatDelta) {
	a.text.add(contentText(delta.Content))
	a.refusal += delta.Refusal
	a.reasoning.WriteString(delta.Reasoning)
	for _, piece := range delta.Details {
		a.addDetail(piece)
	}
	for _, piece := range delta.ToolCalls {
		call := a.callFor(piece.Index, piece.ID, piece.Function.Name)
		// Some servers send the arguments as an object, not as a string that holds one.
		var arguments string
		if json.Unmarshal(piece.Function.Arguments, &arguments) != nil {
			arguments = string(piece.Function.Arguments)
		}
		call.arguments.WriteString(arguments)
		if present(piece.Signature) {
			call.signature = piece.Signature
		}
	}
}

// callFor finds the call that a piece continues, or starts one. Some servers
// send no index, or the same for every call, so a new id also starts a call.
func (a *chatAnswer) callFor(index *int, id, name string) *partialCall {
	for _, call := range slices.Backward(a.calls) {
		if index != nil && *index != call.index {
			continue
		}
		hasNewID := id != "" && id != call.id
		if hasNewID || index == nil && name != "" {
			break
		}
		call.name = cmp.Or(call.name, name)
		return call
	}
	call := &partialCall{id: id, name: name}
	if index != nil {
		call.index = *index
	}
	a.calls = append(a.calls, call)
	return call
}

// contentText reads content that is a string or a list of parts.
func contentText(content json.RawMessage) (text string) {
	if json.Unmarshal(content, &text) == nil {
		return text
	}
	var parts []struct{ Type, Text string }
	_ = json.Unmarshal(content, &parts)
	for _, part := range parts {
		if part.Type == "text" {
			text += part.Text
		}
	}
	return text
}

func (a *chatAnswer) result() completion {
	reply := Reply{Message: Message{Text: a.text.end()}, Usage: a.usage}
	echo := Echo{Reasoning: a.reasoning.String(), Details: a.details, Signatures: map[string]json.RawMessage{}}
	for _, call := range a.calls {
		if call.id == "" || slices.ContainsFunc(reply.ToolCalls, func(other ToolCall) bool { return other.ID == call.id }) {
			call.id = "call_" + rand.Text()
		}
		reply.ToolCalls = append(reply.ToolCalls, ToolCall{call.id, call.name, cmp.Or(call.arguments.String(), "{}")})
		if call.signature != nil {
			echo.Signatures[call.id] = call.signature
		}
	}
	if echo.Reasoning != "" || len(echo.Details) > 0 || len(echo.Signatures) > 0 {
		reply.Echo = &echo
	}
	return completion{reply, a.ended, a.reason, a.refusal}
}

// reasoningDetail is a block of OpenRouter's reasoning_details, or a piece of one.
type reasoningDetail struct {
	Type      string  `json:"type"`
	Index     int     `json:"index"`
	ID        string  `json:"id,omitempty"`
	Format    string  `json:"format,omitempty"`
	Text      *string `json:"text,omitempty"`
	Summary   string  `json:"summary,omitempty"`
	Data      string  `json:"data,omitempty"`
	Signature string  `json:"signature,omitempty"`
}

// addDetail joins the pieces of a block, since its signature holds only for the whole text.
func (a *chatAnswer) addDetail(piece reasoningDetail) {
	last := len(a.details) - 1
	if last < 0 || piece.Data != "" || piece.Type != a.details[last].Type || piece.Index != a.details[last].Index {
		a.details = append(a.details, piece)
		return
	}
	whole := &a.details[last]
	if piece.Text != nil {
		whole.Text = new(*cmp.Or(whole.Text, new("")) + *piece.Text)
	}
	whole.Summary += piece.Summary
	whole.Signature = cmp.Or(piece.Signature, whole.Signature)
}
