package structured

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/text/passage"
)

// API is an OpenAPI 3 or Swagger 2 description, or the part of one that a fragment chose.
type API struct {
	entries    []entry
	isPart     bool
	shared     *Node // all but the operations and components
	components *Node
	files      map[string]*file // by URL
	size       int              // of those that references led to
}

// entry is an operation or a named schema.
type entry struct {
	title, anchor string
	group         string // its first tag
	method, path  string // empty for a schema
	node, item    *Node  // item is the operation's path item
}

const methods = "get put post delete options head patch trace query"

// API returns the value that source holds as a description, or nil if it is none.
func (n *Node) API(source Source) *API {
	if n == nil || n.kind != object || n.get("info") == nil || n.text("openapi")+n.text("swagger") == "" {
		return nil
	}
	n.file.Source, n.file.root = source, n.indexed()
	a := &API{shared: &Node{kind: object, file: n.file}, files: map[string]*file{source.URL.String(): n.file}}
	a.shared.inherit(n, func(key string) bool {
		return !plain.IsOneOf(key, "paths webhooks x-webhooks components definitions")
	})
	a.components = a.resolve(n.get("components")).indexed()
	for _, section := range []string{"paths", "webhooks", "x-webhooks"} {
		for path, item := range a.resolve(n.get(section)).members() {
			a.addOperations(path, a.resolve(item), section != "paths")
		}
	}
	// Groups stand in the order of their first operation.
	order := map[string]int{}
	for i, e := range slices.Backward(a.entries) {
		order[e.group] = i
	}
	slices.SortStableFunc(a.entries, func(x, y entry) int { return order[x.group] - order[y.group] })
	schemas := cmp.Or(a.resolve(a.components.get("schemas")), a.resolve(n.get("definitions")))
	for name := range schemas.members() {
		title := plain.OneLine(name)
		schema := schemas.indexed().get(name) // the very node that references will lead to
		a.entries = append(a.entries, entry{title: title, anchor: "schema/" + title, group: "Schemas", node: schema})
	}
	return a
}

func (a *API) addOperations(path string, item *Node, isWebhook bool) {
	if item.text("$ref") != "" {
		path = plain.OneLine(path)
		a.entries = append(a.entries, entry{title: path + " (not read)", anchor: "path" + path, group: "Operations", node: item})
	}
	for method, operation := range item.members() {
		if !plain.IsOneOf(method, methods) {
			continue
		}
		e := entry{method: strings.ToUpper(method), path: path, node: a.resolve(operation), item: item}
		e.title = strings.TrimSuffix(plain.OneLine(e.method+" "+path+": "+e.node.text("summary")), ":")
		generated := method + strings.NewReplacer("{", "", "}", "", "/", "-").Replace(path)
		e.anchor = plain.OneLine(cmp.Or(e.node.text("operationId"), generated))
		e.group = cmp.Or(plain.OneLine(e.node.get("tags").text("0")), "Operations")
		if isWebhook {
			e.group = "Webhooks"
		}
		a.entries = append(a.entries, e)
	}
}

// Title is the API's name and version.
func (a *API) Title() string {
	info := a.resolve(a.shared.get("info"))
	return plain.OneLine(info.text("title") + " " + info.text("version"))
}

// Unread names the files that were wanted so far and could not be read, each with the reason.
func (a *API) Unread() (problems []string) {
	for _, name := range slices.Sorted(maps.Keys(a.files)) {
		if err := a.files[name].err; err != nil {
			problems = append(problems, fmt.Sprintf("%s (%v)", name, err))
		}
	}
	return problems
}

// Part returns the operation, schema or tag that a fragment names, or nil.
// It knows our own anchors, and those of Swagger UI and Redoc.
func (a *API) Part(fragment string) *API {
	fragment = strings.TrimPrefix(fragment, "!")
	endsWith := func(anchor string) bool {
		return strings.HasSuffix("/"+withDashes(fragment), "/"+withDashes(anchor))
	}
	underscores := strings.NewReplacer("/", "_", "{", "_", "}", "_", "-", "_")
	for _, matches := range []func(entry) bool{
		func(e entry) bool { return e.anchor == fragment },
		func(e entry) bool {
			method := strings.ToLower(e.method)
			return endsWith(e.anchor) ||
				method != "" && (endsWith("paths/"+escapeKey(e.path)+"/"+method) || endsWith(method+underscores.Replace(e.path)))
		},
		func(e entry) bool { return endsWith(e.group) },
	} {
		part := *a
		part.isPart = true
		part.entries = slices.DeleteFunc(slices.Clone(a.entries), func(e entry) bool { return !matches(e) })
		if len(part.entries) > 0 {
			return &part
		}
	}
	return nil
}

func withDashes(name string) string { return strings.ReplaceAll(name, " ", "-") }

func (a *API) startsGroup(i int) bool { return i == 0 || a.entries[i-1].group != a.entries[i].group }

// Outline lists the tags, each with its operations, and then the schemas.
func (a *API) Outline() (lines []string) {
	for i, e := range a.entries {
		if a.startsGroup(i) {
			lines = append(lines, fmt.Sprintf("- %s (#tag/%s)", e.group, withDashes(e.group)))
		}
		lines = append(lines, fmt.Sprintf("  - %s (#%s)", e.title, e.anchor))
	}
	return lines
}

// Markdown writes the API, with a section for each tag and, below that, for each operation.
func (a *API) Markdown() string {
	p := a.newPrinter()
	var blocks []string
	if !a.isPart {
		blocks = append(blocks, "# "+a.Title(), p.block(a.shared))
	}
	for i, e := range a.entries {
		if len(a.entries) > 1 && a.startsGroup(i) {
			blocks = append(blocks, "# "+e.group)
			for _, tag := range a.resolve(a.shared.get("tags")).members() {
				if a.isPart && tag.text("name") == e.group {
					blocks = append(blocks, p.block(tag))
				}
			}
		}
		blocks = append(blocks, p.section(e))
	}
	return strings.Join(blocks, "\n\n")
}

// Query gives the operations or schemas that best answer the words.
func (a *API) Query(words string, budget int) Answer {
	const nameWeight = 8
	var texts []string
	for _, e := range a.entries {
		// What an entry is called counts for more than what it mentions, and most if the query says just that.
		texts = append(texts, strings.Repeat(e.title+"\n"+e.anchor+"\n", nameWeight)+e.node.source)
	}
	var found []candidate
	for _, match := range passage.Rank(words, texts) {
		e := a.entries[match.Index]
		likeness := passage.Similarity(words, cmp.Or(e.node.text("summary"), e.anchor))
		score := match.Score * (1 + likeness*likeness)
		if e.method == "" || e.group == "Webhooks" {
			score *= 0.7
		} else if strings.Contains(strings.ToLower(words)+" ", strings.ToLower(e.method+" "+e.path+" ")) {
			score *= 3
		}
		found = append(found, candidate{score, e.anchor, func() string { return a.newPrinter().section(e) }})
	}
	return answerFrom(found, 0.8, cmp.Or(budget, passage.DefaultBudget))
}
