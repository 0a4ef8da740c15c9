package jsonedit

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// container is an object or an array, seen alike. An array's items have no name.
type container struct {
	object *hujson.Object
	array  *hujson.Array
	items  []hujson.ObjectMember
	tail   *hujson.Extra // between the last item and the closing bracket
}

func open(value *hujson.Value) (*container, bool) {
	if value == nil {
		return nil, false
	}
	switch v := value.Value.(type) {
	case *hujson.Object:
		return &container{object: v, items: v.Members, tail: &v.AfterExtra}, true
	case *hujson.Array:
		c := &container{array: v, tail: &v.AfterExtra}
		for _, element := range v.Elements {
			c.items = append(c.items, hujson.ObjectMember{Value: element})
		}
		return c, true
	}
	return nil, false
}

func (c *container) store() {
	if c.object != nil {
		c.object.Members = c.items
		return
	}
	c.array.Elements = nil
	for _, item := range c.items {
		c.array.Elements = append(c.array.Elements, item.Value)
	}
}

func (c *container) value(i int) *hujson.Value {
	if c.object != nil {
		return &c.object.Members[i].Value
	}
	return &c.array.Elements[i]
}

// index finds a step of a path. Of two equal keys the last counts, as it does for the hosts.
func (c *container) index(step string) int {
	if c.object == nil {
		if i, err := strconv.Atoi(step); err == nil && i < len(c.items) {
			return i
		}
		return -1
	}
	for i, item := range slices.Backward(c.items) {
		if name, ok := item.Name.Value.(hujson.Literal); ok && name.String() == step {
			return i
		}
	}
	return -1
}

// before is the space and comments ahead of item i, or ahead of the closing bracket.
func (c *container) before(i int) *hujson.Extra {
	switch {
	case i == len(c.items):
		return c.tail
	case c.object != nil:
		return &c.items[i].Name.BeforeExtra
	}
	return &c.items[i].Value.BeforeExtra
}

func (c *container) indent() (string, bool) { return indentOf(*c.before(len(c.items) - 1)) }

func (c *container) add(key string, value hujson.Value, lead, closing, newline string) {
	last := len(c.items) - 1
	// The library writes a trailing comma if this is not nil.
	if last >= 0 && c.items[last].Value.AfterExtra != nil {
		value.AfterExtra = hujson.Extra{}
	}
	if c.object != nil && lead != "" {
		value.BeforeExtra = hujson.Extra(" ")
	}
	// Comments ahead of the closing bracket are about the items that were there.
	remarks := trimEnd(*c.tail)
	tail := string(*c.tail)[len(remarks):]
	if last < 0 && !strings.Contains(tail, "\n") {
		tail = closing
	}
	c.items = append(c.items, hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(key)}, Value: value})
	*c.before(last + 1), *c.tail = join(remarks, lead, newline), hujson.Extra(tail)
	c.store()
}

func (c *container) remove(i int, newline string) {
	remarks := trimEnd(*c.before(i))
	*c.before(i) = nil
	gone := c.items[i]
	for _, comment := range append(comments(&gone.Name), comments(&gone.Value)...) {
		remarks = string(join(remarks, comment, newline))
	}
	c.items = slices.Delete(c.items, i, i+1)
	if i > 0 && i == len(c.items) {
		previous := &c.items[i-1].Value
		if gone.Value.AfterExtra == nil {
			*c.tail = join(remarks, string(*c.tail), newline)
			remarks, *c.tail = "", slices.Concat(previous.AfterExtra, *c.tail)
			previous.AfterExtra = nil
		} else if previous.AfterExtra == nil {
			previous.AfterExtra = hujson.Extra{}
		}
	}
	*c.before(i) = join(remarks, string(*c.before(i)), newline)
	if len(c.items) == 0 && trimEnd(*c.tail) == "" {
		*c.tail = nil
	}
	c.store()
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
	line := string(extra[i+1:])
	if i < 0 {
		return "", false
	}
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))], true
}
