package llm

import (
	"cmp"
	"encoding/json"
	"strings"
)

// messagesEvent is a whole answer of the Messages API, or one event of a streamed one.
type messagesEvent struct {
	Type    string          `json:"type"`
	Error   json.RawMessage `json:"error"`
	Content []block         `json:"content"`
	Reason  string          `json:"stop_reason"`
	Usage   messagesUsage   `json:"usage"`
	Message struct {
		Usage messagesUsage `json:"usage"`
	} `json:"message"`

	Index int   `json:"index"`
	Block block `json:"content_block"`
	Delta struct {
		Text      string `json:"text"`
		Thinking  string `json:"thinking"`
		Arguments string `json:"partial_json"`
		Signature string `json:"signature"`
		Reason    string `json:"stop_reason"`
	} `json:"delta"`
}

type messagesUsage struct {
	Input        int `json:"input_tokens"`
	CacheWritten int `json:"cache_creation_input_tokens"`
	CacheRead    int `json:"cache_read_input_tokens"`
	Output       int `json:"output_tokens"`
}

// update takes in a later count. Counts are totals, and one that is left out stands.
func (u *messagesUsage) update(later messagesUsage) {
	u.Input, u.Output = max(u.Input, later.Input), max(u.Output, later.Output)
	u.CacheWritten, u.CacheRead = max(u.CacheWritten, later.CacheWritten), max(u.CacheRead, later.CacheRead)
}

// messagesAnswer is the decoder of the Messages API.
type messagesAnswer struct {
	show func(string)

	blocks []*partialBlock
	usage  messagesUsage
	reason string
	ended  bool
}

type partialBlock struct {
	block
	index    int
	streamed strings.Builder // its text, thinking or arguments
}

func (a *messagesAnswer) add(data []byte) (bool, error) {
	var event messagesEvent
	err := decodeEvent(data, &event, &event.Error)
	a.usage.update(event.Usage)
	a.usage.update(event.Message.Usage)
	a.reason = cmp.Or(event.Reason, event.Delta.Reason, a.reason)
	a.ended = a.reason != "" || event.Content != nil
	for i, whole := range event.Content {
		a.start(i, whole)
	}
	switch event.Type {
	case "content_block_start":
		a.start(event.Index, event.Block)
	case "content_block_delta":
		for _, part := range a.blocks {
			if part.index == event.Index {
				part.streamed.WriteString(event.Delta.Text + event.Delta.Thinking + event.Delta.Arguments)
				part.Signature += event.Delta.Signature
			}
		}
		a.show(event.Delta.Text)
	}
	return event.Type != "ping", err
}

func (a *messagesAnswer) start(index int, first block) {
	a.blocks = append(a.blocks, &partialBlock{block: first, index: index})
	a.show(first.Text)
}

func (a *messagesAnswer) result() completion {
	u := a.usage
	answer := completion{ended: a.ended, reason: a.reason}
	answer.Usage = Usage{InputTokens: u.Input + u.CacheWritten + u.CacheRead, CachedTokens: u.CacheRead, OutputTokens: u.Output}

	var echoed []block
	reasoned := false
	for _, part := range a.blocks {
		switch streamed := part.streamed.String(); part.Type {
		case "text":
			answer.Text += part.Text + streamed
			echoed = append(echoed, textBlocks(part.Text+streamed)...)
		case "tool_use":
			call := ToolCall{part.ID, part.Name, cmp.Or(streamed, string(part.Input), "{}")}
			answer.ToolCalls = append(answer.ToolCalls, call)
			echoed = append(echoed, block{Type: part.Type, ID: plainCallID(call.ID), Name: call.Name, Input: call.argumentsObject()})
		case "thinking":
			thinking := *cmp.Or(part.Thinking, new("")) + streamed
			echoed, reasoned = append(echoed, block{Type: part.Type, Thinking: &thinking, Signature: part.Signature}), true
		case "redacted_thinking":
			echoed, reasoned = append(echoed, part.block), true
		}
	}
	if reasoned {
		answer.Echo = &Echo{Blocks: echoed}
	}
	return answer
}
