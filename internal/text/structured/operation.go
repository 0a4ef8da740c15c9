package structured

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/devinify/devinify/internal/base/plain"
)

// operation is the source of an operation, with what it takes over from its path and from the description.
// The long keys come last, where a limit on the output cuts least.
func (a *API) operation(e entry) *Node {
	whole := &Node{kind: object, file: e.node.file}
	isLong := func(key string) bool { return plain.IsOneOf(key, "parameters requestBody responses") }
	whole.inherit(e.node, func(key string) bool { return !isLong(key) })
	whole.inherit(e.item, func(key string) bool { return !isLong(key) && !plain.IsOneOf(key, methods) })
	whole.inherit(a.shared, func(key string) bool { return plain.IsOneOf(key, sharedKeys) })

	defined := cmp.Or(a.resolve(a.components.get("securitySchemes")), a.resolve(a.shared.get("securityDefinitions")))
	schemes := &Node{kind: object}
	for _, choice := range whole.get("security").members() {
		schemes.inherit(defined, func(name string) bool { return choice.get(name) != nil })
	}
	for _, m := range []member{{"securitySchemes", schemes}, {"parameters", a.parameters(e)}} {
		if len(m.list) > 0 {
			whole.list = append(whole.list, m)
		}
	}
	whole.inherit(e.node, isLong)
	return whole
}

// sharedKeys are those of a description that hold for each operation. All but the first two are Swagger 2's.
const sharedKeys = "servers security schemes host basePath consumes produces"

// parameters are an operation's own, after those of its path that it does not override.
func (a *API) parameters(e entry) *Node {
	all, places := &Node{kind: array}, map[string]int{}
	for _, owner := range []*Node{e.item, e.node} {
		list := a.resolve(owner.get("parameters"))
		if list != nil && list.kind != array { // a reference that leads nowhere
			list = &Node{kind: array, list: []member{{"0", list}}}
		}
		for _, parameter := range list.members() {
			resolved := a.resolve(parameter)
			id := resolved.text("$ref") + resolved.text("in") + " " + resolved.text("name")
			if at, isOverride := places[id]; isOverride {
				all.list[at].Node = parameter
			} else {
				places[id] = len(all.list)
				all.add(id, parameter)
			}
		}
	}
	return all
}

// printer writes parts of a description as YAML, with what their references name in place of those.
//
// Each target is written once, which also ends cycles. Near references come before deep ones, and those
// that find no room stay as they are, since in a large API every schema leads to every other.
type printer struct {
	api     *API
	written map[*Node]bool
	waiting []reference
}

// reference is a $ref or a YAML alias, and where it was printed.
type reference struct {
	*Node
	printed, name *yaml.Node
}

// How many characters references may bring in below one key, such as requestBody.
const (
	roomForKey       = 12000
	roomForResponses = 6000
)

func (a *API) newPrinter() *printer { return &printer{api: a, written: map[*Node]bool{}} }

// section writes one entry under its heading.
func (p *printer) section(e entry) string {
	source := e.node
	if e.method != "" {
		source = p.api.operation(e)
	}
	return "## " + e.title + "\n\n" + p.block(source)
}

func (p *printer) block(n *Node) string {
	p.written[n] = true
	var printed yaml.Node
	if n.kind != object || n.alias != nil || n.text("$ref") != "" {
		p.print(&printed, n)
		p.resolveWaiting(roomForKey)
	} else {
		printed.Kind = yaml.MappingNode
		for key, m := range n.members() {
			p.printMember(&printed, key, m)
			if key == "responses" {
				p.resolveWaiting(roomForResponses)
			} else {
				p.resolveWaiting(roomForKey)
			}
		}
	}
	return plain.Fenced(encodeYAML(&printed), string(YAML))
}

func (p *printer) print(into *yaml.Node, n *Node) {
	switch {
	case n.kind == scalar:
		*into = yaml.Node{Kind: yaml.ScalarNode, Value: n.value}
		if n.yaml != nil {
			into.Style, into.LineComment = n.yaml.Style, n.yaml.LineComment
		} else if n.source[0] == '"' {
			into.Tag = "!!str"
		}
	case n.alias != nil:
		*into = yaml.Node{Kind: yaml.AliasNode, Value: n.yaml.Anchor}
		p.waiting = append(p.waiting, reference{n, into, into})
	case n.kind == array:
		*into = yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, item := range n.members() {
			printed := new(yaml.Node)
			p.print(printed, item)
			into.Content = append(into.Content, printed)
			if item.kind != scalar || printed.LineComment != "" {
				into.Style = 0
			}
		}
	default:
		*into = yaml.Node{Kind: yaml.MappingNode}
		for key, m := range n.members() {
			printed := p.printMember(into, key, m)
			if key == "$ref" && m.value != "" {
				p.waiting = append(p.waiting, reference{n, into, printed})
			}
		}
	}
}

func (p *printer) printMember(into *yaml.Node, key string, m *Node) *yaml.Node {
	printed, before := new(yaml.Node), len(p.waiting)
	p.print(printed, m)
	if key == "example" || key == "value" { // sample data may have a field named $ref, which is not to be fetched
		kept := slices.DeleteFunc(p.waiting[before:], func(r reference) bool { return strings.Contains(r.name.Value, "://") })
		p.waiting = p.waiting[:before+len(kept)]
	}
	name := &yaml.Node{Kind: yaml.ScalarNode, Value: key}
	if m.json != "" {
		name.Tag = "!!str"
	}
	into.Content = append(into.Content, name, printed)
	return printed
}

func (p *printer) resolveWaiting(room int) {
	for isFirst := true; len(p.waiting) > 0; isFirst = false {
		r := p.waiting[0]
		p.waiting = p.waiting[1:]
		target, name, err := r.alias, "*"+r.name.Value, error(nil)
		if target == nil {
			name = r.name.Value
			target, err = p.api.target(r.Node)
		}
		if err != nil {
			r.name.LineComment = plain.OneLine("not read: " + err.Error())
			continue
		}
		size := len(target.source) - strings.Count(target.source, " ")
		switch {
		case p.written[target]:
			r.name.LineComment = "written out elsewhere in this text"
		case size > room && !isFirst:
			r.name.LineComment = fmt.Sprintf("left out, %d chars", size)
			if target.file != p.api.shared.file {
				r.name.LineComment += ", in " + target.file.URL.Redacted()
			}
		default:
			p.written[target], room = true, room-size
			if r.alias == nil {
				target = target.inPlaceOf(r.Node)
			}
			p.print(r.printed, target)
			if r.printed.Kind == yaml.MappingNode && len(r.printed.Content) > 0 {
				r.printed.Content[0].HeadComment = plain.OneLine("from " + name)
			}
		}
	}
}
