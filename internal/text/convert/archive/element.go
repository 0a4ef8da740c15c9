package archive

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"

	"github.com/devinify/devinify/internal/base/plain"
	"golang.org/x/net/html/charset"
)

const maxDepth = 512

// Element is an XML element, named without its prefix. Its methods accept nil, as an element with nothing in it.
type Element struct {
	Name     string
	Children []*Element
	text     string
	attrs    []xml.Attr
}

func newDecoder(part io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(part)
	decoder.Strict, decoder.CharsetReader = false, charset.NewReaderLabel
	return decoder
}

// nextElement reads the next element of a name, or of any name if that is empty. It is nil at the end of the part.
func nextElement(decoder *xml.Decoder, name string) (*Element, error) {
	open := []*Element{{}} // the first stands for all that is passed over
	for len(open) <= maxDepth {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) && len(open) == 1 {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		parent, isInside := open[len(open)-1], len(open) > 1
		switch token := token.(type) {
		case xml.StartElement:
			if isInside || name == "" || token.Name.Local == name {
				child := &Element{Name: token.Name.Local, attrs: token.Attr}
				parent.Children = append(parent.Children, child)
				open = append(open, child)
			}
		case xml.EndElement:
			if len(open) == 2 {
				return parent, nil
			}
			open = open[:max(len(open)-1, 1)]
		case xml.CharData:
			if isInside && parent.Children == nil {
				parent.text += string(token)
			}
		}
	}
	return nil, fmt.Errorf("its elements nest more than %d deep", maxDepth)
}

// Text is the text of an element that has no children.
func (e *Element) Text() string {
	if e == nil {
		return ""
	}
	return e.text
}

// Attr is an attribute's value, whatever its prefix. Of id and r:id it prefers the second, which names a relation.
func (e *Element) Attr(name string) (value string) {
	if e == nil {
		return ""
	}
	for _, attr := range e.attrs {
		if attr.Name.Local == name && (value == "" || attr.Name.Space != "") {
			value = attr.Value
		}
	}
	return value
}

// Int is an attribute's value as a number, or 0.
func (e *Element) Int(name string) int {
	number, _ := strconv.Atoi(e.Attr(name))
	return number
}

// Bool reads an attribute that is a switch.
func (e *Element) Bool(name string) bool { return e.Attr(name) == "1" || e.Attr(name) == "true" }

// IsOn reads an element that is a switch, such as <b/> or <b val="0"/>.
func (e *Element) IsOn() bool { return e != nil && !plain.IsOneOf(e.Val(), "0 false off") }

// Val is the val attribute of the child at a path of names, which is how Office stores most properties.
func (e *Element) Val(names ...string) string { return e.Child(names...).Attr("val") }

// Child follows a path of names, taking the first child of each name.
func (e *Element) Child(names ...string) *Element {
	if e == nil || len(names) == 0 {
		return e
	}
	for _, child := range e.Children {
		if child.Name == names[0] {
			return child.Child(names[1:]...)
		}
	}
	return nil
}

// All yields the outermost elements of a name below e.
func (e *Element) All(name string) iter.Seq[*Element] {
	return func(yield func(*Element) bool) { e.search(name, yield) }
}

func (e *Element) search(name string, yield func(*Element) bool) bool {
	if e == nil {
		return true
	}
	for _, child := range e.Children {
		if child.Name == name && !yield(child) || child.Name != name && !child.search(name, yield) {
			return false
		}
	}
	return true
}

// First is the first element of a name below e, or nil.
func (e *Element) First(name string) *Element {
	for found := range e.All(name) {
		return found
	}
	return nil
}
