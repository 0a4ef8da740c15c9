// Package structured reads parts of JSON and YAML: by JSON pointer, as an
// outline of keys, or as the members that answer a query. An OpenAPI
// description is read by operation.
//
// JSON is never made into a tree. A value is a stretch of the source, which is
// scanned for its members when they are wanted. So a part keeps its numbers,
// order and spelling, and memory does not grow with the number of values.
package structured

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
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

type kind uint8

const (
	scalar kind = iota
	object
	array
)

// Node is a value. Its methods accept nil, as a value with nothing in it.
type Node struct {
	kind   kind
	value  string // of a scalar
	source string // its text; in YAML, the lines from its key to the next
	file   *file  // where its references start

	json string // the source with any comments blanked; empty unless it is JSON

	yaml  *yaml.Node
	alias *Node    // the node that it repeats
	list  []member // unless it is JSON

	index map[string]*Node // its members, and those that YAML's << merges in; nil until it is needed
}

type member struct {
	key string // an index, in an array
	*Node
}

// Parse reads a file. Several lines of JSON, or several documents of YAML, are an array.
func Parse(text string, syntax Syntax) (*Node, error) {
	if syntax == YAML {
		return parseYAML(text)
	}
	return parseJSON(text, syntax == JSONLines)
}

// members yields each key or index with its value.
func (n *Node) members() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		if n == nil || n.kind == scalar {
			return
		}
		gjson.Parse(n.json).ForEach(func(key, value gjson.Result) bool { return yield(key.String(), n.part(value)) })
		for _, m := range n.list {
			if !yield(m.key, m.Node) {
				return
			}
		}
	}
}

func (n *Node) add(key string, m *Node) { n.list = append(n.list, member{key, m}) }

func (n *Node) count() (count int) {
	for range n.members() {
		count++
	}
	return count
}

// get returns the member of a key, or nil.
func (n *Node) get(key string) *Node {
	if n != nil && n.index != nil {
		return n.index[key]
	}
	for name, m := range n.members() {
		if name == key {
			return m
		}
	}
	return nil
}

// text is the scalar under a key, or "".
func (n *Node) text(key string) string { return cmp.Or(n.get(key), &Node{}).value }

// At returns the value that a JSON pointer names. If there is none, the error lists the keys where it went astray.
func (n *Node) At(pointer string) (*Node, error) {
	reached := "#"
	for _, escaped := range strings.Split(pointer, "/")[1:] {
		if n.file.root != nil { // in an API, many references take the same way
			n.indexed()
		}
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

// indexed prepares an object for being looked into again and again.
func (n *Node) indexed() *Node {
	if n != nil && n.kind == object && n.index == nil {
		n.index = maps.Collect(n.members())
	}
	return n
}

func (n *Node) choices() string {
	if n.kind != object {
		return "that is " + n.summary()
	}
	var keys []string
	for key := range n.members() {
		keys = append(keys, escapeKey(key))
	}
	return "the keys there are " + plain.OneLine(plain.Some(keys, 20))
}

// escapeKey writes a key as one step of a JSON pointer.
func escapeKey(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}

func (n *Node) summary() string {
	switch n.kind {
	case object:
		return plain.Count(n.count(), "key")
	case array:
		return plain.Count(n.count(), "item")
	}
	return strconv.Quote(plain.Shorten(n.value, 40))
}

// String is the value as a file of its own.
func (n *Node) String() string {
	if n.json == "" {
		return encodeYAML(n.yaml)
	}
	last := n.source[strings.LastIndexByte(n.source, '\n')+1:]
	indent := last[:len(last)-len(strings.TrimLeft(last, " \t"))]
	return strings.ReplaceAll(n.source, "\n"+indent, "\n")
}
