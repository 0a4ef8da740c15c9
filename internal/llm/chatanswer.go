package llm

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// chatChunk is a whole answer of the Chat Completions API, or one event of a streamed one.
type chatChunk struct {
	Choices []struct {
		Message      chatDelta       `json:"message"`
		Delta        chatDelta       `json:"delta"`
		FinishReason string          `json:"finish_reason"`
		Error        json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage *struct {
		PromptTokens     int     `json:"prompt_tokens"`
		CompletionTokens int     `json:"completion_tokens"`
		TotalTokens      int     `json:"total_tokens"`
		Cost             float64 `json:"cost"`
	} `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type chatDelta struct {
	Content   json.RawMessage   `json:"content"`
	Refusal   string            `json:"refusal"`
	Reasoning string            `json:"reasoning_content"`
	Details   []json.RawMessage `json:"reasoning_details"`
	ToolCalls []struct {
		Index    *int   `json:"index"`
		ID       string `json:"id"`
		Function struct {
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
		} `json:"function"`
		Signature json.RawMessage `json:"extra_content"`
	} `json:"tool_calls"`
}

// chatAnswer puts an answer together from its chunks.
type chatAnswer struct {
	text            visibleText
	reasoning       strings.Builder
	details         []json.RawMessage
	calls           []*partialCall
	usage           Usage
	reason, refusal string
	chosen          bool // some chunk had a choice
}

type partialCall struct {
	index     int
	id, name  string
	arguments strings.Builder
	signature json.RawMessage
}

func newChatAnswer(show func(string)) *chatAnswer { return &chatAnswer{text: visibleText{show: show}} }

// add takes in a chunk, and reports false if it holds an error or is no chunk at all.
func (a *chatAnswer) add(data []byte) bool {
	var chunk chatChunk
	// A side field of an unexpected type is no reason to pay for the answer again.
	if err := json.Unmarshal(data, &chunk); err != nil && (!errors.As(err, new(*json.UnmarshalTypeError)) || len(chunk.Choices) == 0) {
		return false
	}
	if u := chunk.Usage; u != nil {
		// Gemini counts reasoning in the total alone.
		a.usage = Usage{u.PromptTokens, max(u.CompletionTokens, u.TotalTokens-u.PromptTokens), u.Cost}
	}
	if len(chunk.Choices) == 0 || present(chunk.Error) {
		return !present(chunk.Error)
	}
	choice := &chunk.Choices[0]
	a.chosen, a.reason = true, cmp.Or(choice.FinishReason, a.reason)
	a.addDelta(&choice.Message)
	a.addDelta(&choice.Delta)
	return !present(choice.Error)
}

func present(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }

func (a *chatAnswer) addDelta(delta *chatDelta) {
	a.text.add(contentText(delta.Content))
	a.refusal += delta.Refusal
	a.reasoning.WriteString(delta.Reasoning)
	a.details = append(a.details, delta.Details...)
	for _, piece := range delta.ToolCalls {
		call := a.callFor(piece.Index, piece.ID, piece.Function.Name)
		// Some servers send the arguments as an object, not as a string that holds one.
		arguments := string(piece.Function.Arguments)
		if !present(piece.Function.Arguments) {
			arguments = ""
		}
		_ = json.Unmarshal(piece.Function.Arguments, &arguments)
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
		if id != "" && id != call.id || index == nil && name != "" {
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
	if !present(content) || json.Unmarshal(content, &text) == nil {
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

func (a *chatAnswer) reply(from string) Reply {
	reply := Reply{Message: Message{Role: RoleAssistant, Text: a.text.end()}, Usage: a.usage}
	echo := Echo{From: from, Reasoning: a.reasoning.String(), Details: joinDetails(a.details), Signatures: map[string]json.RawMessage{}}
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
	return reply
}

// joinDetails undoes the streaming of OpenRouter's reasoning_details: a
// signature holds only for the whole text of its block.
func joinDetails(pieces []json.RawMessage) []json.RawMessage {
	type block struct {
		Type, Text, Summary string
		Index               int
	}
	var joined []json.RawMessage
	for start := 0; start < len(pieces); {
		var first block
		var text strings.Builder
		fields := map[string]json.RawMessage{}
		end := start
		for ; end < len(pieces); end++ {
			var piece block
			_ = json.Unmarshal(pieces[end], &piece)
			if end == start {
				first = piece
			} else if piece.Type != first.Type || piece.Index != first.Index || piece.Type != "reasoning.text" && piece.Type != "reasoning.summary" {
				break
			}
			text.WriteString(piece.Text + piece.Summary)
			_ = json.Unmarshal(pieces[end], &fields)
		}
		whole := pieces[start]
		if end > start+1 && fields != nil {
			fields[strings.TrimPrefix(first.Type, "reasoning.")], _ = json.Marshal(text.String())
			whole, _ = json.Marshal(fields)
		}
		joined, start = append(joined, whole), end
	}
	return joined
}

// visibleText collects an answer's text, less the <think> block with which some local models begin.
type visibleText struct {
	show    func(string)
	held    string // a possible start of the block, or the last few bytes inside it
	inside  bool
	thought bool // the block has ended
	text    strings.Builder
}

func (v *visibleText) add(piece string) {
	const opening, closing = "<think>", "</think>"
	if v.text.Len() > 0 {
		v.emit(piece)
		return
	}
	v.held += piece
	if start := strings.TrimLeft(v.held, " \r\n"); !v.inside && !v.thought {
		if v.inside = strings.HasPrefix(start, opening); !v.inside && strings.HasPrefix(opening, start) {
			return
		}
	}
	if v.inside {
		_, after, ended := strings.Cut(v.held, closing)
		if !ended {
			v.held = v.held[max(0, len(v.held)-len(closing)):]
			return
		}
		v.held, v.inside, v.thought = after, false, true
	}
	if v.thought {
		v.held = strings.TrimLeft(v.held, " \r\n")
	}
	v.emit(v.held)
	v.held = ""
}

func (v *visibleText) emit(text string) {
	if v.text.WriteString(text); text != "" && v.show != nil {
		v.show(text)
	}
}

func (v *visibleText) end() string {
	if !v.inside {
		v.emit(v.held)
	}
	v.held = ""
	return v.text.String()
}
