package structured

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

const (
	maxSchemaDepth = 8
	maxSchemaBytes = 1 << 20 // for one level, which is otherwise written however long
)

// fields writes a schema as a nested list, as deep as fits in room.
func (a *API) fields(name string, schema *Node, room int) string {
	best := ""
	for depth := 1; depth <= maxSchemaDepth; depth++ {
		w := a.newSchemaWriter(depth, room)
		if depth == 1 {
			w.room = maxSchemaBytes
		}
		w.line(name, schema, 0, "")
		if depth > 1 && w.Len() > room {
			break
		}
		best = w.String()
		if !w.wasCut {
			break
		}
	}
	return best + "\n"
}

type schemaWriter struct {
	strings.Builder
	api         *API
	depth, room int
	written     map[*Node]bool // each schema's fields are listed once, which also ends cycles
	wasCut      bool
}

func (a *API) newSchemaWriter(depth, room int) *schemaWriter {
	return &schemaWriter{api: a, depth: depth, room: room, written: map[*Node]bool{}}
}

// shape is a schema with its references followed, its allOf merged, and arrays unwrapped.
type shape struct {
	kind      string // such as "array of Pet"
	reference string
	owner     *Node // the schema that the fields belong to
	parts     []*Node
}

func (a *API) shapeOf(schema *Node) shape {
	var s shape
	for range maxSchemaDepth {
		s.reference = cmp.Or(schema.text("$ref"), schema.text("allOf", "0", "$ref"))
		s.owner = a.resolve(schema)
		s.parts = a.appendParts(nil, schema)
		if s.get("items") == nil {
			break
		}
		s.kind += "array of "
		schema = s.get("items")
	}
	kind := cmp.Or(s.text("type"), strings.Join(s.get("type").values(), " or "))
	if name := path.Base(s.reference); s.reference != "" && (kind == "" || kind == "object") {
		kind = name
	}
	s.kind = strings.TrimSuffix(s.kind+kind, " of ")
	return s
}

func (a *API) appendParts(parts []*Node, schema *Node) []*Node {
	const maxParts = 100
	if schema == nil || len(parts) > maxParts || slices.Contains(parts, schema) {
		return parts
	}
	parts = a.appendParts(append(parts, schema), a.resolve(schema))
	for _, part := range schema.get("allOf").list() {
		parts = a.appendParts(parts, part.Node)
	}
	return parts
}

func (s shape) get(key string) *Node {
	for _, part := range s.parts {
		if found := part.own(key); found != nil {
			return found
		}
	}
	return nil
}

func (s shape) text(key string) string { return s.get(key).text() }

func (s shape) facts() []string {
	facts := []string{s.kind, s.text("format")}
	for _, flag := range []string{"nullable", "readOnly", "writeOnly", "deprecated"} {
		if s.text(flag) == "true" {
			facts = append(facts, flag)
		}
	}
	for _, key := range []string{"const", "default", "minimum", "maximum", "minLength", "maxLength", "pattern"} {
		if value := s.text(key); value != "" {
			facts = append(facts, key+" "+value)
		}
	}
	if values := s.get("enum").values(); len(values) > 0 {
		facts = append(facts, "one of "+strings.Join(values, " | "))
	}
	return facts
}

// child is a property, or one of several alternatives.
type child struct {
	name     string
	schema   *Node
	required bool
}

func (s shape) children() (children []child) {
	needed := map[string]bool{}
	for _, part := range s.parts {
		for _, name := range part.own("required").values() {
			needed[name] = true
		}
	}
	for _, part := range s.parts {
		for _, property := range part.own("properties").list() {
			children = append(children, child{"`" + property.key + "`", property.Node, needed[property.key]})
		}
		if extra := part.own("additionalProperties"); len(extra.list()) > 0 {
			children = append(children, child{name: "any key", schema: extra})
		}
		for _, choice := range slices.Concat(part.own("oneOf").list(), part.own("anyOf").list()) {
			children = append(children, child{name: "either", schema: choice.Node})
		}
	}
	return children
}

func (w *schemaWriter) line(name string, schema *Node, level int, description string, facts ...string) {
	if w.Len() > w.room {
		return
	}
	s := w.api.shapeOf(schema)
	children := s.children()
	facts = append(s.facts(), facts...)
	switch {
	case len(children) == 0:
		if s.owner.text("$ref") != "" { // in another file
			facts = append(facts, "see "+s.reference)
		}
	case w.written[s.owner]:
		facts, children = append(facts, "as above"), nil
	case level >= w.depth:
		facts, children, w.wasCut = append(facts, "fields: "+w.whereIs(s, children)), nil, true
	default:
		w.written[s.owner] = true
	}
	description = cmp.Or(description, schema.text("description"), s.text("description"))
	w.WriteString(strings.Repeat("  ", level) + "- " + field(name, facts, description) + "\n")
	for _, c := range children {
		w.line(c.name, c.schema, level+1, "", required(c.required))
	}
}

// whereIs names the section that has the fields which are left out, or else lists their names.
func (w *schemaWriter) whereIs(s shape, children []child) string {
	if strings.HasPrefix(s.reference, "#/components/schemas/") || strings.HasPrefix(s.reference, "#/definitions/") {
		return "see #schema/" + path.Base(s.reference)
	}
	names := make([]string, len(children))
	for i, c := range children {
		names[i] = strings.Trim(c.name, "`")
	}
	return plain.Shorten(strings.Join(names, " "), 300)
}
