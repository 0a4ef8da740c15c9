// Package jsonedit adds values to a JSON or JSONC text and takes them out
// again, in the text's own style. Every other byte stays: order, comments,
// trailing commas, line ends and a byte order mark.
//
// A path names object members by key and array elements by index.
package jsonedit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/devinify/devinify/internal/base/plain"
)

const (
	byteOrderMark = "\ufeff"
	// The parser recurses, and no settings file comes near this many brackets.
	maxBrackets = 50_000
)

// Document is a text whose top value is an object.
type Document struct {
	root            hujson.Value
	prefix, suffix  string // what the parser would not take: a byte order mark before, a newline we added after
	newline, indent string
}

// Parse reads text. A blank text is an empty object.
func Parse(text string) (*Document, error) {
	d := &Document{newline: "\n", indent: "  "}
	if rest, found := strings.CutPrefix(text, byteOrderMark); found {
		d.prefix, text = byteOrderMark, rest
	}
	if strings.Contains(text, "\r\n") {
		d.newline = "\r\n"
	}
	if strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return nil, fmt.Errorf("it holds more than %d objects and lists", maxBrackets)
	}
	if strings.TrimSpace(text) == "" {
		text = "{}" + d.newline
	} else if !strings.HasSuffix(text, "\n") {
		// A line comment must end in one.
		d.suffix = "\n"
	}
	var err error
	if d.root, err = hujson.Parse([]byte(text + d.suffix)); err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	top, ok := d.root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	if len(top.Members) > 0 {
		if indent, ok := indentOf(top.Members[0].Name.BeforeExtra); ok && indent != "" {
			d.indent = indent
		}
	}
	return d, nil
}

func (d *Document) String() string { return d.prefix + strings.TrimSuffix(d.root.String(), d.suffix) }

// Has reports whether there is a value at path.
func (d *Document) Has(path ...string) bool { return d.find(path) != nil }

// Len counts the members or elements at path.
func (d *Document) Len(path ...string) int {
	if list, ok := open(d.find(path)); ok {
		return list.len()
	}
	return 0
}

// Decode stores the value at path in target, and reports whether there is one that fits.
func (d *Document) Decode(target any, path ...string) bool {
	value := d.find(path)
	if value == nil {
		return false
	}
	plain := value.Clone()
	plain.Standardize()
	return json.Unmarshal(plain.Pack(), target) == nil
}

// HasComments reports whether the text holds any comment.
func (d *Document) HasComments() bool { return len(comments(&d.root)) > 0 }

// Add puts value at path, making the objects on the way, unless something is there already.
func (d *Document) Add(value any, path ...string) error {
	if d.Has(path...) {
		return nil
	}
	parent, key := path[:len(path)-1], path[len(path)-1]
	if !d.Has(parent...) {
		return d.Add(map[string]any{key: value}, parent...)
	}
	if d.find(parent).Value.Kind() != '{' {
		return fmt.Errorf("%q is not an object", strings.Join(parent, "."))
	}
	return d.insert(parent, key, value)
}

// Append puts value at the end of the array at path, making it if need be.
func (d *Document) Append(value any, path ...string) error {
	if !d.Has(path...) {
		return d.Add([]any{value}, path...)
	}
	if d.find(path).Value.Kind() != '[' {
		return fmt.Errorf("%q is not a list", strings.Join(path, "."))
	}
	return d.insert(path, "", value)
}

// Remove takes out the value at path, and then each container that this leaves empty. Comments stay.
func (d *Document) Remove(path ...string) {
	if len(path) == 0 || !d.Has(path...) {
		return
	}
	parent := path[:len(path)-1]
	list, _ := open(d.find(parent))
	list.remove(list.index(path[len(path)-1]), d.newline)
	if list.len() == 0 {
		d.Remove(parent...)
	}
}

func (d *Document) find(path []string) *hujson.Value {
	value := &d.root
	for _, step := range path {
		list, ok := open(value)
		if !ok {
			return nil
		}
		i := list.index(step)
		if i < 0 {
			return nil
		}
		value = list.value(i)
	}
	return value
}

func (d *Document) insert(path []string, key string, value any) error {
	list, _ := open(d.find(path))
	outer, spread := d.layout(path)
	indent := outer + d.indent
	if list.len() > 0 {
		indent, spread = list.indent()
	}
	var text bytes.Buffer
	encoder := plain.JSONEncoder(&text)
	lead, closing := "", ""
	if spread {
		encoder.SetIndent(indent, d.indent)
		lead, closing = d.newline+indent, d.newline+outer
	}
	if err := encoder.Encode(value); err != nil {
		return err
	}
	parsed, err := hujson.Parse(bytes.ReplaceAll(bytes.TrimSpace(text.Bytes()), []byte("\n"), []byte(d.newline)))
	if err != nil {
		return err
	}
	list.add(key, parsed, lead, closing, d.newline)
	return nil
}

// layout gives the indentation of the line on which the value at path starts,
// and whether its neighbours have a line each.
func (d *Document) layout(path []string) (indent string, spread bool) {
	if len(path) == 0 {
		return "", true
	}
	list, _ := open(d.find(path[:len(path)-1]))
	return list.indent()
}
