package llm

import (
	"encoding/json"
	"slices"
	"strings"
)

const thinkOpen, thinkClose, space = "<think>", "</think>", " \r\n"

// visibleText collects an answer's text, less the <think> block with which some local models begin.
type visibleText struct {
	request Request
	all     strings.Builder
	shown   int // bytes
}

func (v *visibleText) add(piece string) {
	v.all.WriteString(piece)
	mayOpenBlock := strings.HasPrefix(thinkOpen, strings.TrimLeft(v.all.String(), space))
	if v.request.OnText != nil && !mayOpenBlock {
		v.show()
	}
}

// show hands on what is new of the answer, and returns all of it.
func (v *visibleText) show() string {
	text := v.all.String()
	if rest, thinks := strings.CutPrefix(strings.TrimLeft(text, space), thinkOpen); thinks {
		_, text, _ = strings.Cut(rest, thinkClose)
		text = strings.TrimLeft(text, space)
	}
	v.request.show(text[v.shown:])
	v.shown = len(text)
	return text
}

// end returns the answer. Where the opening tag was part of the server's prompt,
// reasoning can be told only by its end, so a stream may have shown it.
func (v *visibleText) end() string {
	text := v.show()
	thought, answer, closed := strings.Cut(text, thinkClose)
	if !closed || strings.HasSuffix(thought, "`") || strings.Contains(v.all.String(), thinkOpen) || json.Valid([]byte(text)) {
		return text
	}
	mentions := func(m Message) bool { return strings.Contains(m.Text, thinkClose) }
	if mentions(User(v.request.System)) || slices.ContainsFunc(v.request.Messages, mentions) {
		return text
	}
	return strings.TrimLeft(answer, space)
}
