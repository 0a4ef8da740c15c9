// Package jsonedit adds values to a JSON or JSONC text and takes them out
// again, in the text's own style. Every other byte stays: order, comments,
// trailing commas, line ends and a byte order mark.
//
// An edit changes the text at the offsets that the parser gives, and the result is parsed
// anew. A path names object members by key and array elements by index.
package jsonedit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/devinify/devinify/internal/base/plain"
)

const (
	byteOrderMark = "\ufeff"
	space         = " \t\r\n"
	// The parser recurses, and no settings file comes near this many brackets.
	maxBrackets = 50_000
)

// Document is a text whose top value is an object.
type Document struct {
	text    string
	root    hujson.Value
	newline string
}

// item is a member of an object or an element of an array.
type item struct {
	key   string
	first *hujson.Value // the member's name, or else the value
	value *hujson.Value
}

// Parse reads text. A blank text is an empty object.
func Parse(text string) (*Document, error) {
	if strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return nil, fmt.Errorf("it holds more than %d objects and lists", maxBrackets)
	}
	d := &Document{newline: "\n"}
	if strings.Contains(text, "\r\n") {
		d.newline = "\r\n"
	}
	if strings.Trim(text, space+byteOrderMark) == "" {
		text = strings.Trim(text, space) + "{}" + d.newline
	}
	if err := d.set(text); err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if d.root.Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	return d, nil
}

func (d *Document) set(text string) (err error) {
	// The parser takes no byte order mark, and wants a line end after a last comment.
	padded := fmt.Sprintf("%*s", len(text)-len(strings.TrimPrefix(text, byteOrderMark)), "")
	d.text = text
	d.root, err = hujson.Parse([]byte(padded + text[len(padded):] + "\n"))
	return err
}

func (d *Document) String() string { return d.text }

// Has reports whether there is a value at path.
func (d *Document) Has(path ...string) bool { return d.find(path) != nil }

// Len counts the members or elements at path.
func (d *Document) Len(path ...string) int { return len(items(d.find(path))) }

// Decode stores the value at path in target, and reports whether there is one that fits.
func (d *Document) Decode(target any, path ...string) bool {
	value := d.find(path)
	if value == nil {
		return false
	}
	standard := value.Clone()
	standard.Standardize()
	return json.Unmarshal(standard.Pack(), target) == nil
}

// Blank reports whether the text holds no member and no comment.
func (d *Document) Blank() bool { return strings.Trim(d.text, "{}"+space+byteOrderMark) == "" }

// Add puts value at path, making the objects on the way, unless something is there already.
func (d *Document) Add(value any, path ...string) error {
	parent, key := path[:len(path)-1], path[len(path)-1]
	switch {
	case d.Has(path...):
		return nil
	case !d.Has(parent...):
		return d.Add(map[string]any{key: value}, parent...)
	case d.find(parent).Value.Kind() != '{':
		return fmt.Errorf("%q is not an object", strings.Join(parent, "."))
	}
	return d.insert(d.find(parent), key, value)
}

// Append puts value at the end of the array at path, making it if need be.
func (d *Document) Append(value any, path ...string) error {
	switch {
	case !d.Has(path...):
		return d.Add([]any{value}, path...)
	case d.find(path).Value.Kind() != '[':
		return fmt.Errorf("%q is not a list", strings.Join(path, "."))
	}
	return d.insert(d.find(path), "", value)
}

// insert puts a last item in the container, after any comments on those that were there. An element has no key.
func (d *Document) insert(container *hujson.Value, key string, value any) error {
	others, closing := items(container), container.EndOffset-1
	head := strings.TrimRight(d.text[:closing], space)
	gap := d.text[len(head):closing]
	indent := d.indentAt(container.StartOffset) + d.indentStep()
	comma := ""
	if len(others) > 0 {
		last := others[len(others)-1]
		indent = d.indentAt(last.first.StartOffset)
		if last.value.AfterExtra != nil { // which is how the parser tells of a trailing comma
			comma = ","
		} else {
			head = head[:last.value.EndOffset] + "," + head[last.value.EndOffset:]
		}
	} else if !strings.Contains(gap, "\n") {
		gap = d.newline + d.indentAt(container.StartOffset)
	}

	var added strings.Builder
	encoder, colon := plain.JSONEncoder(&added), ":"
	if len(others) == 0 || strings.Contains(d.text[container.StartOffset:closing], "\n") {
		encoder.SetIndent(indent, d.indentStep())
		added.WriteString("\n" + indent)
		colon = ": "
	}
	if key != "" {
		added.WriteString(strconv.Quote(key) + colon)
	}
	if err := encoder.Encode(value); err != nil {
		return err
	}
	text := strings.ReplaceAll(strings.TrimRight(added.String(), space), "\n", d.newline)
	return d.set(head + text + comma + gap + d.text[closing:])
}

// indentAt is the indentation of the line that holds an offset.
func (d *Document) indentAt(offset int) string {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d *Document) indentStep() string {
	if members := items(&d.root); len(members) > 0 {
		return cmp.Or(d.indentAt(members[0].first.StartOffset), "  ")
	}
	return "  "
}

// Remove takes out the value at path, and then each container that this leaves empty. Comments stay.
func (d *Document) Remove(path ...string) {
	if len(path) == 0 || !d.Has(path...) {
		return
	}
	parent := path[:len(path)-1]
	all := items(d.find(parent))
	i := index(all, path[len(path)-1])
	start, end := all[i].first.StartOffset, all[i].value.EndOffset
	head, tail := strings.TrimRight(d.text[:start], space), d.text[end:]
	commaAfter := func(i int) int { return all[i].value.EndOffset + len(all[i].value.AfterExtra) }
	switch {
	case i < len(all)-1 || all[i].value.AfterExtra != nil:
		tail = d.text[end:commaAfter(i)] + d.text[commaAfter(i)+1:]
	case i > 0:
		head = head[:commaAfter(i-1)] + head[commaAfter(i-1)+1:]
	}
	endsInLineComment := strings.Contains(string(all[i].first.BeforeExtra), "//")
	for _, token := range stringOrComment().FindAllString(d.text[start:end], -1) {
		if token[0] != '"' {
			head += d.newline + token
			endsInLineComment = true
		}
	}
	switch {
	case endsInLineComment && !strings.HasPrefix(strings.TrimLeft(tail, " \t\r"), "\n"):
		head += d.newline
	case len(all) == 1 && len(head) == d.find(parent).StartOffset+1:
		tail = strings.TrimLeft(tail, space)
	}
	_ = d.set(head + tail) // taking an item out of valid JSON leaves valid JSON
	if len(all) == 1 {
		d.Remove(parent...)
	}
}

var stringOrComment = plain.Pattern(`"(?:\\.|[^"\\])*"|//[^\r\n]*|/\*(?s:.*?)\*/`)

func (d *Document) find(path []string) *hujson.Value {
	value := &d.root
	for _, step := range path {
		all := items(value)
		i := index(all, step)
		if i < 0 {
			return nil
		}
		value = all[i].value
	}
	return value
}

// index finds a step of a path. Of two equal keys the last counts, as it does for the hosts.
func index(all []item, step string) int {
	for i, item := range slices.Backward(all) {
		if item.key == step {
			return i
		}
	}
	return -1
}

func items(container *hujson.Value) (all []item) {
	if container == nil {
		return nil
	}
	switch v := container.Value.(type) {
	case *hujson.Object:
		for _, member := range v.Members {
			all = append(all, item{member.Name.Value.(hujson.Literal).String(), &member.Name, &member.Value})
		}
	case *hujson.Array:
		for i, element := range v.Elements {
			all = append(all, item{strconv.Itoa(i), &element, &element})
		}
	}
	return all
}
