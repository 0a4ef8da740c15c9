// Package structured reads parts of JSON and YAML: by JSON pointer, as an
// outline of keys, or as the members that answer a query. An OpenAPI
// description is read by operation.
//
// JSON is never made into a tree. A value is a stretch of the source, which is
// scanned for its members when they are wanted. So a part keeps its numbers,
// order and spelling, and memory does not grow with the number of values.
package structured

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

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
	file   *file  // in an API, where its references start

	json    []byte // the source with any comments blanked; nil unless it is JSON
	isLines bool   // it is an array without brackets

	yaml  *yaml.Node
	alias *Node    // the node that it repeats
	list  []member // unless it is JSON

	index map[string]*Node // its members, once a reference has led through it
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
		switch {
		case n == nil || n.kind == scalar:
		case n.json != nil:
			n.scan(yield)
		default:
			for _, m := range n.list {
				if m.file == nil {
					m.file = n.file
				}
				if !yield(m.key, m.Node) {
					return
				}
			}
		}
	}
}

func (n *Node) count() (count int) {
	for range n.members() {
		count++
	}
	return count
}

// get follows keys, also into a mapping that YAML's << merges in.
func (n *Node) get(keys ...string) *Node {
	for _, key := range keys {
		found := n.own(key)
		if found == nil && n != nil && n.json == nil {
			merged := n.own("<<")
			found = merged.own(key)
			for _, m := range merged.members() {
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

// text is the scalar at a path of keys, or "".
func (n *Node) text(keys ...string) string {
	if found := n.get(keys...); found != nil {
		return found.value
	}
	return ""
}

// At returns the value that a JSON pointer names. If there is none, the error lists the keys where it went astray.
func (n *Node) At(pointer string) (*Node, error) { return n.walk(pointer, (*Node).get) }

func (n *Node) walk(pointer string, step func(*Node, ...string) *Node) (*Node, error) {
	reached := "#"
	for _, escaped := range strings.Split(pointer, "/")[1:] {
		next := step(n, strings.ReplaceAll(strings.ReplaceAll(escaped, "~1", "/"), "~0", "~"))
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
	for key := range n.members() {
		if len(keys) == mostKeys {
			keys = append(keys, "…")
			break
		}
		keys = append(keys, escapeKey(key))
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
		return plain.Count(n.count(), "key")
	case array:
		return plain.Count(n.count(), "item")
	}
	return strconv.Quote(plain.Shorten(n.value, 40))
}

// String is the value as a file of its own.
func (n *Node) String() string {
	if n.json == nil {
		return encodeYAML(n.yaml)
	}
	last := n.source[strings.LastIndexByte(n.source, '\n')+1:]
	indent := last[:len(last)-len(strings.TrimLeft(last, " \t"))]
	return strings.ReplaceAll(n.source, "\n"+indent, "\n")
}
