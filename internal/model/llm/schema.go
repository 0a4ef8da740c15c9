package llm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

const schemaName = "answer"

// Schema is a JSON Schema that an answer must fit.
type Schema struct {
	raw      json.RawMessage
	resolved *jsonschema.Resolved
	object   bool
	enforced json.RawMessage // what providers are given to enforce, always an object; nil if it cannot be put in one
	strict   bool            // it keeps to the subset that providers can enforce
}

// ParseSchema reads a JSON Schema. It never fetches a $ref.
func ParseSchema(data []byte) (*Schema, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	// OpenAI's examples wrap the schema, and people copy them whole.
	var wrapper struct{ Schema json.RawMessage }
	if json.Unmarshal(data, &wrapper) == nil && bytes.HasPrefix(wrapper.Schema, []byte("{")) {
		return ParseSchema(wrapper.Schema)
	}
	var root jsonschema.Schema
	if err := json.Unmarshal(data, &root); err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	if err := checkTypes(&root); err != nil {
		return nil, err
	}
	// The validator knows two drafts by their exact URLs, and refuses every reply under any other.
	if root.Schema != "" {
		old := strings.Contains(root.Schema, "draft-0")
		root.Schema = ""
		if old {
			root.Schema = "http://json-schema.org/draft-07/schema#"
		}
	}
	resolved, err := root.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("not a usable JSON Schema: %w", err)
	}
	schema := &Schema{raw: compact.Bytes(), resolved: resolved, object: root.Type == "object", strict: enforceable(&root)}
	schema.enforced = schema.raw
	if !schema.object {
		schema.enforced = wrap(schema.raw)
	}
	return schema, nil
}

// wrap makes a schema the one property of an object. Its definitions move to the top, where references look for them.
func wrap(raw json.RawMessage) json.RawMessage {
	var inner map[string]json.RawMessage
	if json.Unmarshal(raw, &inner) != nil || bytes.Contains(raw, []byte(`"$ref":"#"`)) {
		return nil
	}
	var definitions []byte
	for _, name := range []string{"$defs", "definitions"} {
		if inner[name] != nil {
			definitions = fmt.Appendf(definitions, ",%q:%s", name, inner[name])
		}
		delete(inner, name)
	}
	delete(inner, "$schema")
	value, _ := json.Marshal(inner) // all of it was JSON before
	return fmt.Appendf(nil, `{"type":"object","properties":{%[1]q:%[2]s},"required":[%[1]q],"additionalProperties":false%[3]s}`,
		schemaName, value, definitions)
}

// SchemaFor is the schema of a Go type. A field's jsonschema tag describes it to the model.
func SchemaFor[T any]() (*Schema, error) {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	return ParseSchema(data)
}

// JSON is the schema's own text.
func (s *Schema) JSON() json.RawMessage { return s.raw }

// checkTypes finds, before any money is spent, a schema that every reply would fit, or none.
func checkTypes(root *jsonschema.Schema) error {
	hasType := root.Type != "" || root.Types != nil
	hasValues := root.Enum != nil || root.Const != nil
	hasParts := root.Ref != "" || len(children(root)) > 0
	if !hasType && !hasValues && !hasParts {
		return errors.New(`the schema names no type. It should look like {"type":"object","properties":{"label":{"type":"string"}},"required":["label"]}`)
	}
	known := []string{"object", "array", "string", "number", "integer", "boolean", "null"}
	for queue := []*jsonschema.Schema{root}; len(queue) > 0; queue = append(queue[1:], children(queue[0])...) {
		for _, name := range append([]string{queue[0].Type}, queue[0].Types...) {
			if name != "" && !slices.Contains(known, name) {
				return fmt.Errorf("the schema has the unknown type %q: use %s", name, strings.Join(known, ", "))
			}
		}
	}
	return nil
}

func children(s *jsonschema.Schema) []*jsonschema.Schema {
	all := slices.Concat(s.AnyOf, s.OneOf, s.AllOf, []*jsonschema.Schema{s.Items})
	for _, group := range []map[string]*jsonschema.Schema{s.Properties, s.Defs, s.Definitions} {
		for _, child := range group {
			all = append(all, child)
		}
	}
	return slices.DeleteFunc(all, func(child *jsonschema.Schema) bool { return child == nil })
}

// enforceable reports whether every object is closed and requires all its properties, as strict mode demands.
func enforceable(s *jsonschema.Schema) bool {
	if s.OneOf != nil || s.AllOf != nil || s.Not != nil || s.If != nil {
		return false
	}
	if s.Type == "object" || s.Properties != nil || slices.Contains(s.Types, "object") {
		closed := s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil
		if !closed || len(s.Required) != len(s.Properties) {
			return false
		}
	}
	return !slices.ContainsFunc(children(s), func(child *jsonschema.Schema) bool { return !enforceable(child) })
}

// extract returns the reply's JSON value if it fits. Models often put it in a code fence.
func (s *Schema) extract(text string) (json.RawMessage, error) {
	var value any
	err := json.Unmarshal([]byte(text), &value)
	if start, end := strings.Index(text, "```"), strings.LastIndex(text, "```"); err != nil && start < end {
		text = strings.TrimLeft(text[start:end], "`")
		text = strings.TrimPrefix(strings.TrimPrefix(text, "json"), "JSON")
		err = json.Unmarshal([]byte(text), &value)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	if err := s.resolved.Validate(value); err != nil {
		var wrapper map[string]json.RawMessage
		if !s.object && json.Unmarshal([]byte(text), &wrapper) == nil && len(wrapper) == 1 && wrapper[schemaName] != nil {
			return s.extract(string(wrapper[schemaName]))
		}
		return nil, err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, []byte(text))
	return compact.Bytes(), err
}
