package structured

import (
	"cmp"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/extract"
	"github.com/devinify/devinify/internal/text/passage"
)

// API is an OpenAPI 3 or Swagger 2 description, or the part of one that a fragment chose.
type API struct {
	root     *Node
	entries  []entry
	isPart   bool
	resolved map[string]*Node // by $ref
}

// entry is an operation or a named schema.
type entry struct {
	title, anchor string
	group         string // its first tag
	method, path  string // empty for a schema
	node, item    *Node  // item is the operation's path item
}

const schemasGroup = "Schemas"

var methods = []string{"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}

// API returns the value as a description, or nil if it is none.
func (n *Node) API() *API {
	if n.text("openapi")+n.text("swagger") == "" || n.get("info") == nil {
		return nil
	}
	api := &API{root: n, resolved: map[string]*Node{}}
	for _, section := range []string{"paths", "webhooks", "x-webhooks"} {
		for _, item := range n.get(section).list() {
			api.addOperations(item.key, api.resolve(item.Node), section != "paths")
		}
	}
	// Groups stand in the order of their first operation.
	order := map[string]int{}
	for _, e := range api.entries {
		order[e.group] = cmp.Or(order[e.group], len(order)+1)
	}
	slices.SortStableFunc(api.entries, func(a, b entry) int { return order[a.group] - order[b.group] })
	for _, schema := range cmp.Or(n.get("components", "schemas"), n.get("definitions")).list() {
		name := plain.OneLine(schema.key)
		api.entries = append(api.entries, entry{title: name, anchor: "schema/" + name, group: schemasGroup, node: schema.Node})
	}
	return api
}

func (a *API) addOperations(path string, item *Node, isWebhook bool) {
	for _, operation := range item.list() {
		if !slices.Contains(methods, operation.key) {
			continue
		}
		e := entry{method: strings.ToUpper(operation.key), path: path, node: operation.Node, item: item}
		e.title = plain.OneLine(e.method + " " + path)
		e.anchor = cmp.Or(plain.OneLine(operation.text("operationId")), operation.key+strings.NewReplacer("{", "", "}", "", "/", "-").Replace(path))
		e.group = cmp.Or(plain.OneLine(operation.text("tags", "0")), "Operations")
		if isWebhook {
			e.group = "Webhooks"
		}
		if summary := plain.OneLine(operation.text("summary")); summary != "" {
			e.title += ": " + summary
		}
		a.entries = append(a.entries, e)
	}
}

// Title is the API's name and version.
func (a *API) Title() string {
	return plain.OneLine(a.root.text("info", "title") + " " + a.root.text("info", "version"))
}

// Part returns the operation, schema or tag that a fragment names, or nil.
// It knows our own anchors, and those of Swagger UI and Redoc.
func (a *API) Part(fragment string) *API {
	fragment = strings.TrimPrefix(fragment, "!")
	endsWith := func(anchor string) bool {
		anchor = strings.ReplaceAll(anchor, " ", "-")
		return strings.HasSuffix("/"+strings.ReplaceAll(fragment, " ", "-"), "/"+anchor)
	}
	for _, matches := range []func(entry) bool{
		func(e entry) bool { return e.anchor == fragment },
		func(e entry) bool {
			method := strings.ToLower(e.method)
			generatedID := method + strings.NewReplacer("/", "_", "{", "_", "}", "_", "-", "_").Replace(e.path)
			return endsWith(e.anchor) || method != "" && (endsWith("paths/"+escapeKey(e.path)+"/"+method) || endsWith(generatedID))
		},
		func(e entry) bool { return endsWith(e.group) },
	} {
		chosen := slices.DeleteFunc(slices.Clone(a.entries), func(e entry) bool { return !matches(e) })
		if len(chosen) > 0 {
			return &API{root: a.root, entries: chosen, isPart: true, resolved: a.resolved}
		}
	}
	return nil
}

// Markdown writes the API, with a section for each tag and, below that, for each operation.
func (a *API) Markdown() (string, []extract.Section) {
	var text strings.Builder
	var sections []extract.Section
	if !a.isPart {
		text.WriteString(a.introduction())
	}
	group := -1
	for i, e := range a.entries {
		if len(a.entries) > 1 && (i == 0 || a.entries[i-1].group != e.group) {
			group = len(sections)
			sections = append(sections, extract.Section{Title: e.group, Anchor: "tag/" + strings.ReplaceAll(e.group, " ", "-"), Level: 1, Start: text.Len()})
			text.WriteString("# " + e.group + "\n\n" + paragraph(a.tagDescription(e.group)))
		}
		section := extract.Section{Title: e.title, Anchor: e.anchor, Level: 2, Start: text.Len()}
		text.WriteString(a.describe(e))
		section.End = text.Len()
		sections = append(sections, section)
		if group >= 0 {
			sections[group].End = section.End
		}
		if i+1 < len(a.entries) {
			text.WriteString("\n\n")
		}
	}
	return text.String(), sections
}

func (a *API) tagDescription(name string) string {
	for _, tag := range a.root.get("tags").list() {
		if tag.text("name") == name {
			return tag.text("description")
		}
	}
	return ""
}

// Query gives the operations or schemas that best answer the words.
func (a *API) Query(words string, budget int) Answer {
	names, details := make([]string, len(a.entries)), make([]string, len(a.entries))
	for i, e := range a.entries {
		names[i] = e.title + "\n" + e.anchor + "\n" + e.node.text("summary")
		details[i] = e.node.text("description") + "\n" + a.fieldNames(e)
	}
	// What an entry is called counts for more than what it mentions, and most if the query says just that.
	matches := make([]passage.Match, len(a.entries))
	for weight, texts := range map[float64][]string{1: names, 0.3: details} {
		for _, match := range passage.Rank(words, texts) {
			matches[match.Index].Score += weight * match.Score
		}
	}
	for i, e := range a.entries {
		matches[i].Index = i
		if matches[i].Score == 0 {
			continue
		}
		likeness := passage.Similarity(words, cmp.Or(e.node.text("summary"), e.anchor))
		matches[i].Score *= 1 + likeness*likeness
		if strings.Contains(strings.ToLower(words)+" ", strings.ToLower(e.method+" "+e.path+" ")) && e.method != "" {
			matches[i].Score *= 3
		}
		if e.method == "" || e.group == "Webhooks" {
			matches[i].Score *= 0.7
		}
	}
	matches = slices.DeleteFunc(matches, func(m passage.Match) bool { return m.Score == 0 })
	slices.SortStableFunc(matches, func(x, y passage.Match) int { return cmp.Compare(y.Score, x.Score) })
	return fill(matches, 0.8, budget, func(i int) (string, string) { return a.entries[i].anchor, a.describe(a.entries[i]) })
}

// fieldNames are the names of an operation's parameters and of its body's fields, or of a schema's fields.
func (a *API) fieldNames(e entry) string {
	var names []string
	schemas := []*Node{e.node}
	for _, parameter := range a.parameters(e) {
		names = append(names, parameter.text("name"))
		schemas = append(schemas, parameter.get("schema"))
	}
	for _, content := range a.resolve(e.node.get("requestBody")).get("content").list() {
		schemas = append(schemas, content.get("schema"))
	}
	for _, schema := range schemas {
		for _, property := range a.resolve(schema).get("properties").list() {
			names = append(names, property.key)
		}
	}
	return strings.Join(names, " ")
}

// resolve follows $ref within the file. A reference that leads elsewhere, or nowhere, is returned as it is.
func (a *API) resolve(n *Node) *Node {
	const maxHops = 10
	for range maxHops {
		reference := n.text("$ref")
		if !strings.HasPrefix(reference, "#/") {
			break
		}
		target, known := a.resolved[reference]
		if !known {
			target, _ = a.root.At(plain.Unescaped(reference[1:]))
			a.resolved[reference] = target
		}
		if target == nil {
			break
		}
		n = target
	}
	return n
}
