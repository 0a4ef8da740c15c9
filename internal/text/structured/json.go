package structured

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxDepth bounds how often a byte is scanned, which is once for each level around it.
const maxDepth = 512

func parseJSON(text string, isLines bool) (*Node, error) {
	whole := &Node{kind: array, source: text, json: []byte(text), isLines: true}
	if err := standardize(whole.json); err != nil {
		return nil, err
	}
	if !isLines {
		if err := checkJSON(whole.json, 1); err != nil {
			return nil, err
		}
		return whole.own("0"), nil
	}
	number := 0
	for line := range bytes.Lines(whole.json) {
		number++
		if err := checkJSON(line, number); err != nil && len(bytes.TrimSpace(line)) > 0 {
			return nil, err
		}
	}
	return whole, nil
}

func checkJSON(text []byte, firstLine int) error {
	if json.Valid(text) {
		return nil
	}
	err := json.Unmarshal(text, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		firstLine += bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
	}
	return fmt.Errorf("line %d: %w", firstLine, err)
}

// standardize blanks the comments and trailing commas that editors allow. All else keeps its offset.
func standardize(text []byte) error {
	depth, last := 0, 0 // last is the latest byte that is not blank
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case ' ', '\t', '\r', '\n':
			continue
		case '/':
			if blankComment(text[i:]) {
				continue
			}
		case '"':
			i = endOfString(text, i)
		case '[', '{':
			depth++
			if depth > maxDepth {
				return fmt.Errorf("it nests more than %d deep", maxDepth)
			}
		case ']', '}':
			depth--
			if text[last] == ',' {
				text[last] = ' '
			}
		}
		last = i
	}
	return nil
}

// blankComment blanks the comment that text begins with, and reports whether there was one.
func blankComment(text []byte) bool {
	var length int
	if bytes.HasPrefix(text, []byte("//")) {
		line, _, _ := bytes.Cut(text, []byte("\n"))
		length = len(line)
	} else if bytes.HasPrefix(text, []byte("/*")) {
		inside, _, _ := bytes.Cut(text[2:], []byte("*/"))
		length = min(len(inside)+len("/**/"), len(text))
	}
	for i, c := range text[:length] {
		if c != '\n' {
			text[i] = ' '
		}
	}
	return length > 0
}

// endOfString is the offset of the quote that closes the one at i, or else that of the last byte.
func endOfString(text []byte, i int) int {
	for i++; i < len(text) && text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return min(i, len(text)-1)
}

// scan yields the members of an object or an array, which is known to be valid.
func (n *Node) scan(yield func(string, *Node) bool) {
	at := 1
	if n.isLines {
		at = 0
	}
	for index := 0; ; index++ {
		var key string
		var value *Node
		value, at = n.valueAfter(at)
		if value == nil {
			return
		}
		if n.kind == object {
			key = value.value
			value, at = n.valueAfter(at)
		} else {
			key = strconv.Itoa(index)
		}
		if !yield(key, value) {
			return
		}
	}
}

// valueAfter returns the next key or value from an offset on, and where it ends. It is nil if there is no more.
func (n *Node) valueAfter(start int) (value *Node, end int) {
	text := n.json
	start = len(text) - len(bytes.TrimLeft(text[start:], " \t\r\n,:"))
	end = start
	for depth := 0; end < len(text); end++ {
		c := text[end]
		if depth == 0 && strings.IndexByte(" \t\r\n,:]}", c) >= 0 {
			break
		}
		switch c {
		case '"':
			end = endOfString(text, end)
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
	}
	if end == start {
		return nil, end
	}
	value = &Node{source: n.source[start:end], json: text[start:end], file: n.file}
	switch {
	case text[start] == '{':
		value.kind = object
	case text[start] == '[':
		value.kind = array
	case strings.Contains(value.source, `\`):
		_ = json.Unmarshal(value.json, &value.value) // it is a valid string
	default:
		value.value = strings.Trim(value.source, `"`)
	}
	return value, end
}
