package structured_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/devinify/devinify/internal/base/testkit"
	"github.com/devinify/devinify/internal/text/structured"
)

func values(depth int) *rapid.Generator[any] {
	text := rapid.StringMatching(`[a-c/~01"\\é]{1,3}`)
	if depth == 0 {
		return text.AsAny()
	}
	inner := values(depth - 1)
	return rapid.OneOf(text.AsAny(), rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(text, inner, 0, 3).AsAny())
}

// Every pointer in an outline leads to a part that is valid on its own, and JSON and YAML agree on the outline.
func TestOutlinePointersLeadToTheirParts(t *testing.T) {
	pointer := regexp.MustCompile(`\(#(/[^,]*),`)
	rapid.Check(t, func(t *rapid.T) {
		source, _ := json.MarshalIndent(map[string]any{"top": values(3).Draw(t, "value")}, "", "  ")
		var found [2][]string
		for i, syntax := range []structured.Syntax{structured.JSON, structured.YAML} {
			root, err := structured.Parse(string(source), syntax)
			if err != nil {
				t.Fatal(err)
			}
			for _, entry := range root.Outline("") {
				at := pointer.FindStringSubmatch(entry.Text)[1]
				found[i] = append(found[i], at)
				part, err := root.At(at)
				if err != nil || syntax == structured.JSON && !json.Valid([]byte(part.String())) {
					t.Fatalf("%s: %v", at, err)
				}
			}
		}
		if !reflect.DeepEqual(found[0], found[1]) {
			t.Fatalf("JSON has %q, and YAML %q", found[0], found[1])
		}
	})
}

func TestReferencesAndAliasesCannotBlowUp(t *testing.T) {
	var source strings.Builder
	source.WriteString("openapi: 3.0.0\ninfo: {title: t}\ncomponents:\n  schemas:\n    s0: &s0 {$ref: '#/components/schemas/s0'}\n")
	for i := 1; i < 40; i++ {
		fmt.Fprintf(&source, "    s%d: &s%[1]d {allOf: [*s%d, *s%[2]d], properties: {a: *s%[2]d, b: *s%[2]d, c: {$ref: '#/components/schemas/s%[1]d'}}}\n", i, i-1)
	}
	root, err := structured.Parse(source.String(), structured.YAML)
	testkit.Must(t, err)
	markdown, sections := root.API().Markdown()
	if len(sections) != 41 || len(markdown) > 2<<20 || len(root.Outline("")) > 1000 {
		t.Errorf("%d sections in %d bytes", len(sections), len(markdown))
	}
	if _, err := structured.Parse(strings.Repeat("[", 1e6), structured.JSON); err == nil || !strings.Contains(err.Error(), "512 deep") {
		t.Errorf("deep JSON: %v", err)
	}
}
