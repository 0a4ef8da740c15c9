// Package rows reads a batch job's input, in any of its forms, as one stream of rows.
//
// A file as people save it gives the same rows as a clean one, or an error that
// names the line. Memory holds one row at a time, and a Source can be read
// again and again, also when it is standard input.
//
// In a table, the delimiter may be a comma, a semicolon, a tab or a bar. Titles
// above the header, blank rows and repeats of the header are left out; a row of
// totals is a row like any other. A column's field takes the prompt's spelling, or
// else lower case, and Source.Heading gives the header's own.
package rows

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/model/llm"
	"github.com/devinify/devinify/internal/text/convert/xlsx"
)

// The fields of plain lines and of whole files.
const (
	TextField = "text"
	PathField = "path"
)

// Row is one unit of work.
type Row struct {
	Fields []Field
	Image  *llm.Image
	Err    error // why this row cannot be sent; the others can
}

// Field is a named JSON value.
type Field struct {
	Name  string
	Value json.RawMessage
	Cell  *xlsx.Cell // if it is from a workbook
}

func textField(name, text string) Field { return Field{Name: name, Value: Quote(text)} }

// Quote is text as a JSON string, with no more escapes than JSON needs.
func Quote(text string) json.RawMessage {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r > '~' }) {
		return append(append(append(make([]byte, 0, len(text)+2), '"'), text...), '"')
	}
	var quoted bytes.Buffer
	encoder := plain.JSONEncoder(&quoted)
	_ = encoder.Encode(text) // a string always encodes
	return bytes.TrimSpace(quoted.Bytes())
}

// Text is a value as a person would write it: a string without its quotes, and null as nothing.
func Text(value json.RawMessage) (text string) {
	if len(value) > 1 && value[0] == '"' && bytes.IndexByte(value, '\\') < 0 {
		return string(value[1 : len(value)-1])
	}
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// JSON is the row as an object, with its fields in order.
func (r Row) JSON() json.RawMessage {
	object := []byte{'{'}
	for i, field := range r.Fields {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(append(append(object, Quote(field.Name)...), ':'), field.Value...)
	}
	return append(object, '}')
}

// Field finds a field by its exact name, else loosely, else along a path such as user.name.
func (r Row) Field(name string) (Field, bool) {
	for _, field := range r.Fields {
		if field.Name == name {
			return field, true
		}
	}
	wanted := loose(name)
	for _, field := range r.Fields {
		if loose(field.Name) == wanted {
			return field, true
		}
	}
	outer, inner, nested := strings.Cut(name, ".")
	if !nested {
		return Field{}, false
	}
	object, _ := r.Field(outer)
	field, found := Row{Fields: Fields(object.Value)}.Field(inner)
	field.Name = name
	return field, found
}

// Has reports whether Field finds one.
func (r Row) Has(name string) bool {
	_, found := r.Field(name)
	return found
}

// loose drops what people vary in a header: case, spaces, underscores and hyphens.
func loose(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Fields returns the members of a valid JSON object in order, and nil for any other value.
func Fields(object json.RawMessage) []Field {
	if !bytes.HasPrefix(object, []byte("{")) {
		return nil
	}
	fields := []Field{}
	decoder := json.NewDecoder(bytes.NewReader(object))
	_, _ = decoder.Token()
	for decoder.More() {
		token, _ := decoder.Token()
		name, _ := token.(string)
		field := Field{Name: name}
		if decoder.Decode(&field.Value) != nil {
			break
		}
		fields = append(fields, field)
	}
	return fields
}
