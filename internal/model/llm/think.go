package llm

import (
	"encoding/json"
	"slices"
	"strings"
)

const thinkOpen, thinkClose = "<think>", "</think>"

// visibleText collects an answer's text, less the <think> block with which some local models begin.
type visibleText struct {
	show     func(string)
	mentions bool // the request speaks of the closing tag, so the answer may too

	held    string // a possible start of the block, or the last few bytes inside it
	inside  bool
	thought bool // the block has ended
	text    strings.Builder
}

func newVisibleText(request Request) visibleText {
	mentions := slices.ContainsFunc(request.Messages, func(m Message) bool { return strings.Contains(m.Text, thinkClose) })
	return visibleText{show: request.OnText, mentions: mentions || strings.Contains(request.System, thinkClose)}
}

func (v *visibleText) add(piece string) {
	if v.text.Len() > 0 {
		v.emit(piece)
		return
	}
	v.held += piece
	if !v.inside && !v.thought {
		start := strings.TrimLeft(v.held, " \r\n")
		v.inside = strings.HasPrefix(start, thinkOpen) || v.hasUnopenedThought(start)
		if !v.inside && strings.HasPrefix(thinkOpen, start) {
			return
		}
	}
	if v.inside {
		_, after, ended := strings.Cut(v.held, thinkClose)
		if !ended {
			v.held = v.held[max(0, len(v.held)-len(thinkClose)):]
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

// hasUnopenedThought reports whether text begins with reasoning whose opening tag was part of the server's prompt.
func (v *visibleText) hasUnopenedThought(text string) bool {
	before, _, closed := strings.Cut(text, thinkClose)
	if !closed || v.mentions {
		return false
	}
	quoted := strings.HasSuffix(before, "`") || strings.Contains(before, thinkOpen) || json.Valid([]byte(text))
	return !quoted
}

func (v *visibleText) emit(text string) {
	v.text.WriteString(text)
	if text != "" && v.show != nil {
		v.show(text)
	}
}

// end returns the answer. Reasoning with no opening tag can be told only by its end, so a stream may have shown it.
func (v *visibleText) end() string {
	if !v.inside {
		v.emit(v.held)
	}
	v.held = ""
	text := v.text.String()
	if !v.thought && v.hasUnopenedThought(text) {
		_, answer, _ := strings.Cut(text, thinkClose)
		return strings.TrimLeft(answer, " \r\n")
	}
	return text
}
