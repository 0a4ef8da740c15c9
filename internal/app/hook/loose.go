package hook

import (
	"encoding/json"
	"strings"
)

// loose is JSON whose names and shape differ between hosts and their tools. Reading it
// never fails, so that one odd field hides no other.
type loose struct{ value any }

// unpacked gives an object or a list that was sent inside a string, as several hosts do.
func (l loose) unpacked() any {
	text := l.text()
	var inner any
	if (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && json.Unmarshal([]byte(text), &inner) == nil {
		return inner
	}
	return l.value
}

// get returns the first of an object's fields that is there and not empty.
func (l loose) get(names ...string) loose {
	object, _ := l.value.(map[string]any)
	for _, name := range names {
		if value := object[name]; value != nil && value != "" {
			return loose{value}
		}
	}
	return loose{}
}

// text is empty for anything but a string.
func (l loose) text() string {
	text, _ := l.value.(string)
	return text
}

// items returns the elements of the named fields. A value that is no list counts as one element.
func (l loose) items(names ...string) (items []loose) {
	for _, name := range names {
		switch value := l.get(name).unpacked().(type) {
		case nil:
		case []any:
			for _, element := range value {
				items = append(items, loose{element})
			}
		default:
			items = append(items, loose{value})
		}
	}
	return items
}

// The fields that hold a result's text. Others hold such things as the file that was edited.
var resultFields = []string{
	"tool_response", "tool_result", "toolResult", "stdout", "stderr", "output", "result", "content", "text",
	"llmContent", "textResultForLlm", "text_result_for_llm", "error", "error_message", "message",
}

// texts returns a string, the strings of a list, or those of the objects in which hosts wrap a tool's result.
func (l loose) texts() (texts []string) {
	switch value := l.value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, element := range value {
			texts = append(texts, loose{element}.texts()...)
		}
	case map[string]any:
		for _, name := range resultFields {
			texts = append(texts, l.get(name).texts()...)
		}
	}
	return texts
}

func (l loose) lines() string { return strings.Join(l.texts(), "\n") }
