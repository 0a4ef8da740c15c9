package jsonedit

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// container is an object or an array, seen alike.
type container struct {
	object *hujson.Object
	array  *hujson.Array
	tail   *hujson.Extra // between the last item and the closing bracket
}

func open(value *hujson.Value) (container, bool) {
	if value == nil {
		return container{}, false
	}
	switch v := value.Value.(type) {
	case *hujson.Object:
		return container{object: v, tail: &v.AfterExtra}, true
	case *hujson.Array:
		return container{array: v, tail: &v.AfterExtra}, true
	}
	return container{}, false
}

func (c container) len() int {
	if c.object != nil {
		return len(c.object.Members)
	}
	return len(c.array.Elements)
}

func (c container) value(i int) *hujson.Value {
	if c.object != nil {
		return &c.object.Members[i].Value
	}
	return &c.array.Elements[i]
}

// index finds a step of a path. Of two equal keys the last counts, as it does for the hosts.
func (c container) index(step string) int {
	if c.object == nil {
		if i, err := strconv.Atoi(step); err == nil && i < c.len() {
			return i
		}
		return -1
	}
	for i, member := range slices.Backward(c.object.Members) {
		if name, ok := member.Name.Value.(hujson.Literal); ok && name.String() == step {
			return i
		}
	}
	return -1
}

// before is the space and comments ahead of item i, or ahead of the closing bracket.
func (c container) before(i int) *hujson.Extra {
	switch {
	case i == c.len():
		return c.tail
	case c.object != nil:
		return &c.object.Members[i].Name.BeforeExtra
	}
	return &c.array.Elements[i].BeforeExtra
}

func (c container) indent() (string, bool) { return indentOf(*c.before(c.len() - 1)) }

// trailingComma follows the library, which writes one if the last value's AfterExtra is not nil.
func (c container) trailingComma() bool { return c.len() > 0 && c.value(c.len()-1).AfterExtra != nil }

// add puts value last, after lead. closing goes ahead of the bracket of a container that was empty.
func (c container) add(key string, value hujson.Value, lead, closing, newline string) {
	if c.trailingComma() {
		value.AfterExtra = hujson.Extra{}
	}
	// Comments ahead of the closing bracket are about the items that were there.
	remarks := trimEnd(*c.tail)
	tail := string(*c.tail)[len(remarks):]
	if c.len() == 0 && !strings.Contains(tail, "\n") {
		tail = closing
	}
	if c.object == nil {
		c.array.Elements = append(c.array.Elements, value)
	} else {
		if lead != "" {
			value.BeforeExtra = hujson.Extra(" ")
		}
		c.object.Members = append(c.object.Members, hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(key)}, Value: value})
	}
	*c.before(c.len() - 1), *c.tail = join(remarks, lead, newline), hujson.Extra(tail)
}

// remove takes item i out, and hands its comments to what follows.
func (c container) remove(i int, newline string) {
	remarks, trailingComma := trimEnd(*c.before(i)), c.trailingComma()
	*c.before(i) = nil
	inner := comments(c.value(i))
	if c.object == nil {
		c.array.Elements = slices.Delete(c.array.Elements, i, i+1)
	} else {
		inner = append(comments(&c.object.Members[i].Name), inner...)
		c.object.Members = slices.Delete(c.object.Members, i, i+1)
	}
	for _, comment := range inner {
		remarks = string(join(remarks, comment, newline))
	}
	*c.before(i) = join(remarks, string(*c.before(i)), newline)
	switch {
	case c.len() == 0 && trimEnd(*c.tail) == "":
		*c.tail = nil
	case c.len() == 0 || i < c.len():
	case trailingComma:
		c.value(i - 1).AfterExtra = append(hujson.Extra{}, c.value(i-1).AfterExtra...)
	default:
		*c.tail, c.value(i-1).AfterExtra = slices.Concat(c.value(i-1).AfterExtra, *c.tail), nil
	}
}

// comments lists the comments in and around a value, each with the space ahead of it.
func comments(value *hujson.Value) []string {
	var found []string
	for v := range value.All() {
		extras := []hujson.Extra{v.BeforeExtra, v.AfterExtra}
		if list, ok := open(v); ok {
			extras = append(extras, *list.tail)
		}
		for _, extra := range extras {
			if text := trimEnd(extra); text != "" {
				found = append(found, text)
			}
		}
	}
	return found
}

// join puts next after remarks, on a new line if a line comment would swallow it.
func join(remarks, next, newline string) hujson.Extra {
	lastLine := remarks[strings.LastIndexByte(remarks, '\n')+1:]
	if strings.Contains(lastLine, "//") && !strings.HasPrefix(strings.TrimLeft(next, " \t\r"), "\n") {
		remarks += newline
	}
	return hujson.Extra(remarks + next)
}

func trimEnd(extra hujson.Extra) string { return strings.TrimRight(string(extra), " \t\r\n") }

// indentOf gives the indentation that extra ends in, and whether it starts a new line at all.
func indentOf(extra hujson.Extra) (string, bool) {
	i := bytes.LastIndexByte(extra, '\n')
	if i < 0 {
		return "", false
	}
	line := string(extra[i+1:])
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))], true
}
