package tool

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/devinify/devinify/internal/base/option"
)

// stringOrList is a list that may also be written as its only item.
type stringOrList []string

func (s *stringOrList) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]string)(s))
	}
	*s = stringOrList{""}
	return json.Unmarshal(data, &(*s)[0])
}

func schemaFor[In any]() *jsonschema.Schema {
	text := &jsonschema.Schema{Type: "string"}
	// Some providers refuse a list of types, which is how a slice or a pointer would be written.
	list := &jsonschema.Schema{Type: "array", Items: text.CloneSchemas()}
	schema, err := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[stringOrList](): {AnyOf: []*jsonschema.Schema{text, list}},
	}})
	if err != nil {
		panic(err) // In is one of our own types
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[In]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schema.Properties[name]
		if property == nil {
			continue
		}
		if len(property.Types) > 0 {
			property.Type, property.Types = property.Types[len(property.Types)-1], nil
		}
		for value := range strings.FieldsSeq(field.Tag.Get("enum")) {
			property.Enum = append(property.Enum, value)
		}
	}
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	return schema
}

// argumentsOf gives the argument of In that stands for each option.
func argumentsOf[In any]() map[option.Name]string {
	arguments := map[option.Name]string{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[In]()) {
		argument, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if argument == "" {
			continue
		}
		flag := cmp.Or(field.Tag.Get("flag"), strings.ReplaceAll(argument, "_", "-"))
		arguments[option.Name(flag)] = argument
	}
	return arguments
}
