package structured

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/jsonc"
)

func parseJSON(text string, isLines bool) (*Node, error) {
	// Comments and trailing commas become blanks, so all else keeps its offset.
	standard := jsonc.ToJSONInPlace([]byte(text))
	records := slices.Values([][]byte{standard})
	if isLines {
		records = bytes.Lines(standard)
	}
	line := 0
	for record := range records {
		line++
		if json.Valid(record) || isLines && len(bytes.TrimSpace(record)) == 0 {
			continue
		}
		err := json.Unmarshal(record, new(json.RawMessage))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += bytes.Count(record[:max(syntax.Offset-1, 0)], []byte("\n"))
		}
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	whole := &Node{source: text, json: text, file: &file{}}
	if string(standard) != text {
		whole.json = string(standard)
	}
	if isLines { // gjson asks for no commas between the items
		whole.json = "[" + whole.json + "]"
		whole.source = whole.json
	}
	return whole.part(gjson.Parse(whole.json)), nil
}

// part is the node of a value that was found in n's JSON.
func (n *Node) part(value gjson.Result) *Node {
	m := &Node{json: value.Raw, value: value.Raw, source: n.source[value.Index:][:len(value.Raw)], file: n.file}
	switch {
	case value.IsObject():
		m.kind, m.value = object, ""
	case value.IsArray():
		m.kind, m.value = array, ""
	case value.Type == gjson.String:
		m.value = value.Str
	}
	return m
}
