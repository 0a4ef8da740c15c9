package structured_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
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
				at := pointer.FindStringSubmatch(entry)[1]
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
	api := root.API(structured.Source{URL: &url.URL{}})
	sections, markdown := api.Outline(), api.Markdown()+api.Part("schema/s39").Markdown()
	if len(sections) != 41 || len(markdown) > 2<<20 || len(root.Outline("")) > 1000 {
		t.Errorf("%d sections in %d bytes", len(sections), len(markdown))
	}
	if _, err := structured.Parse(strings.Repeat("[", 1e6), structured.JSON); err == nil || !strings.Contains(err.Error(), "max depth") {
		t.Errorf("deep JSON: %v", err)
	}
}

// An operation of a JSON description is printed as YAML that means the same.
func TestAnOperationIsItsSource(t *testing.T) {
	tricky := rapid.SampledFrom([]any{"", "1", "true", "null", "a: b", " x", "#", "two\nlines\n", "*a", 1.5, true, nil, []any{}, map[string]any{}})
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.SampledFrom([]string{"200", "null", "", "a b", "- x"}).Draw(t, "key")
		schema := map[string]any{"enum": rapid.SliceOf(tricky).Draw(t, "enum"), key: tricky.Draw(t, "value"), "x": values(2).Draw(t, "x")}
		source, _ := json.Marshal(map[string]any{
			"openapi": "3.1.0", "info": map[string]any{}, "s": schema,
			"paths": map[string]any{"/": map[string]any{"get": map[string]any{"schema": map[string]any{"$ref": "#/s"}}}},
		})
		root, err := structured.Parse(string(source), structured.JSON)
		if err != nil {
			t.Fatal(err)
		}
		printed := root.API(structured.Source{URL: &url.URL{}}).Part("get-").Markdown()
		var got struct{ Schema map[string]any }
		err = yaml.Unmarshal([]byte(strings.Split(printed, "```")[1][len("yaml"):]), &got)
		gotJSON, _ := json.Marshal(got.Schema)
		if want, _ := json.Marshal(schema); err != nil || string(gotJSON) != string(want) {
			t.Fatalf("%s became %s, %v:\n%s", want, gotJSON, err, printed)
		}
	})
}

// Whatever is taken for JSON can be walked, and standard JSON is always taken.
func TestAnyTextIsReadOrRefused(t *testing.T) {
	piece := rapid.SampledFrom([]string{"[", "]", "{", "}", ",", ":", `"a"`, `"\"]"`, `"`, "1", " ", "\n", "/*", "*/", "//", `\`, `{"k":[1,{}]}`})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 0, 7).Draw(t, "pieces"), "")
		for _, syntax := range []structured.Syntax{structured.JSON, structured.JSONLines} {
			root, err := structured.Parse(text, syntax)
			if err == nil {
				root.Outline("")
				root.Query("", "k", 0)
			} else if syntax == structured.JSON && json.Valid([]byte(text)) {
				t.Fatalf("%q: %v", text, err)
			}
		}
	})
}

func TestParsedJSONHoldsNoTree(t *testing.T) {
	text := "[" + strings.Repeat(`{"id":1,"tags":["a"]},`, 100_000) + `{"id":2,"tags":["needle"]}]`
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	root, err := structured.Parse(text, structured.JSON)
	testkit.Must(t, err)
	answer := root.Query("", "needle id", 0)
	runtime.GC()
	runtime.ReadMemStats(&after)
	if held := int(after.HeapAlloc) - int(before.HeapAlloc); held > 2*len(text) || !strings.HasPrefix(answer.Markdown, "## #/100000\n") {
		t.Errorf("%d bytes held for %d of JSON, and the answer is %.100s", held, len(text), answer.Markdown)
	}
	runtime.KeepAlive(root)
}
