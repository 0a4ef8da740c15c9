// Package structured reads parts of JSON and YAML: by JSON pointer, as an
// outline of keys, or as the members that answer a query. An OpenAPI
// description is read by operation. A part of JSON is cut from the source, so
// its numbers, order and spelling stay as they were.
package structured

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"

	"github.com/devinify/devinify/internal/base/plain"
)

// Syntax is a notation, named as a code block names it.
type Syntax string

// The notations. JSON may have comments and trailing commas.
const (
	JSON      Syntax = "json"
	JSONLines Syntax = "jsonl"
	YAML      Syntax = "yaml"
)

const maxDepth = 512

type kind uint8

const (
	scalar kind = iota
	object
	array
)

// Node is a value. Its methods accept nil, as a value with nothing in it.
type Node struct {
	kind    kind
	value   string // of a scalar
	members []member
	source  string     // its text; in YAML, the lines from its key to the next
	yaml    *yaml.Node // nil in JSON
	isAlias bool       // its members belong to another node
}

type member struct {
	key string // an index, in an array
	*Node
}

// Parse reads a file. Several lines of JSON, or several documents of YAML, are an array.
func Parse(text string, syntax Syntax) (*Node, error) {
	switch syntax {
	case YAML:
		return parseYAML(text)
	case JSON:
		return parseJSON(text)
	}
	root := &Node{kind: array, source: text}
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		record, err := parseJSON(line)
		if err != nil {
			return nil, fmt.Errorf("record %d: %w", len(root.members)+1, err)
		}
		root.add(record)
	}
	return root, nil
}

func (n *Node) add(item *Node) {
	n.members = append(n.members, member{strconv.Itoa(len(n.members)), item})
}

func parseJSON(text string) (*Node, error) {
	if isTooDeep(text) {
		return nil, fmt.Errorf("it nests more than %d deep", maxDepth)
	}
	value, err := hujson.Parse([]byte(text))
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return fromJSON(&value, text), nil
}

// isTooDeep guards the parser's stack.
func isTooDeep(text string) bool {
	depth, inString := 0, false
	for i := 0; i < len(text) && depth <= maxDepth; i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case c == '\n':
			inString = false // the quote was in a comment
		case inString && c == '\\':
			i++
		case inString:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth = max(depth-1, 0)
		}
	}
	return depth > maxDepth
}

func fromJSON(value *hujson.Value, text string) *Node {
	n := &Node{source: text[value.StartOffset:value.EndOffset]}
	switch parsed := value.Value.(type) {
	case *hujson.Object:
		n.kind, n.members = object, make([]member, len(parsed.Members))
		for i := range parsed.Members {
			m := &parsed.Members[i]
			n.members[i] = member{literalOf(&m.Name, text), fromJSON(&m.Value, text)}
		}
	case *hujson.Array:
		n.kind = array
		for i := range parsed.Elements {
			n.add(fromJSON(&parsed.Elements[i], text))
		}
	default:
		n.value = literalOf(value, text)
	}
	return n
}

func literalOf(value *hujson.Value, text string) string {
	source := text[value.StartOffset:value.EndOffset]
	if !strings.Contains(source, `\`) {
		return strings.Trim(source, `"`)
	}
	return value.Value.(hujson.Literal).String()
}

func parseYAML(text string) (*Node, error) {
	r := yamlReader{text: text, anchored: map[*yaml.Node]*Node{}}
	offset := 0
	for line := range strings.Lines(text) {
		r.lineStarts = append(r.lineStarts, offset)
		offset += len(line)
	}
	documents := &yaml.Node{Kind: yaml.SequenceNode, Line: 1}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
		}
		if content := document.Content[0]; content.Tag != "!!null" {
			documents.Content = append(documents.Content, content)
		}
	}
	if len(documents.Content) == 1 {
		documents = documents.Content[0]
	}
	return r.node(documents, 0, len(text)), nil
}

type yamlReader struct {
	text       string
	lineStarts []int
	anchored   map[*yaml.Node]*Node
}

func (r *yamlReader) node(y *yaml.Node, start, end int) *Node {
	n := &Node{value: y.Value, source: r.text[start:end], yaml: y}
	if target := r.anchored[y.Alias]; target != nil {
		n.kind, n.value, n.members, n.yaml, n.isAlias = target.kind, target.value, target.members, target.yaml, true
		return n
	}
	// A member's lines are only a measure of its size and words, so a flow style need not be exact.
	startOf := func(i int) int {
		if i >= len(y.Content) || y.Content[i].Line > len(r.lineStarts) {
			return end
		}
		return min(max(r.lineStarts[y.Content[i].Line-1]+y.Content[i].Column-1, start), end)
	}
	switch y.Kind {
	case yaml.MappingNode:
		n.kind = object
		for i := 0; i+1 < len(y.Content); i += 2 {
			n.members = append(n.members, member{y.Content[i].Value, r.node(y.Content[i+1], startOf(i), max(startOf(i), startOf(i+2)))})
		}
	case yaml.SequenceNode:
		n.kind = array
		for i, item := range y.Content {
			n.add(r.node(item, startOf(i), max(startOf(i), startOf(i+1))))
		}
	}
	if y.Anchor != "" {
		r.anchored[y] = n
	}
	return n
}

func (n *Node) list() []member {
	if n == nil {
		return nil
	}
	return n.members
}

// get follows keys, also into a mapping that YAML's << merges in.
func (n *Node) get(keys ...string) *Node {
	for _, key := range keys {
		found := n.own(key)
		if merged := n.own("<<"); found == nil && merged != nil {
			found = merged.own(key)
			for _, m := range merged.members {
				if found == nil && merged.kind == array {
					found = m.own(key)
				}
			}
		}
		n = found
	}
	return n
}

func (n *Node) own(key string) *Node {
	for _, m := range n.list() {
		if m.key == key {
			return m.Node
		}
	}
	return nil
}

// text is the scalar at a path of keys, or "".
func (n *Node) text(keys ...string) string {
	if found := n.get(keys...); found != nil {
		return found.value
	}
	return ""
}

// At returns the value that a JSON pointer names. If there is none, the error lists the keys where the pointer went astray.
func (n *Node) At(pointer string) (*Node, error) {
	reached := "#"
	for _, escaped := range strings.Split(pointer, "/")[1:] {
		next := n.get(strings.ReplaceAll(strings.ReplaceAll(escaped, "~1", "/"), "~0", "~"))
		if next == nil && pointer == "/" {
			break
		}
		if next == nil {
			return nil, fmt.Errorf("there is no %s/%s: %s", reached, escaped, n.choices())
		}
		n, reached = next, reached+"/"+escaped
	}
	return n, nil
}

func (n *Node) choices() string {
	const mostKeys = 20
	if n.kind != object {
		return "that is " + n.summary()
	}
	var keys []string
	for _, m := range n.members[:min(len(n.members), mostKeys)] {
		keys = append(keys, escapeKey(m.key))
	}
	if len(n.members) > mostKeys {
		keys = append(keys, "…")
	}
	return "the keys there are " + plain.OneLine(strings.Join(keys, ", "))
}

// escapeKey writes a key as one step of a JSON pointer.
func escapeKey(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}

func (n *Node) summary() string {
	switch n.kind {
	case object:
		return plain.Count(len(n.members), "key")
	case array:
		return plain.Count(len(n.members), "item")
	}
	return strconv.Quote(plain.Shorten(n.value, 40))
}

// String is the value as a file of its own.
func (n *Node) String() string {
	if n.yaml != nil {
		var text bytes.Buffer
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		if errors.Join(encoder.Encode(n.yaml), encoder.Close()) != nil {
			return n.source
		}
		return strings.TrimSuffix(text.String(), "\n")
	}
	last := n.source[strings.LastIndexByte(n.source, '\n')+1:]
	indent := last[:len(last)-len(strings.TrimLeft(last, " \t"))]
	return strings.ReplaceAll(n.source, "\n"+indent, "\n")
}

func (n *Node) syntax() Syntax {
	if n.yaml != nil {
		return YAML
	}
	return JSON
}
