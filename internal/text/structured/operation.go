package structured

import (
	"cmp"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

// How many bytes a schema may take before its deeper fields give way to a reference.
const (
	requestRoom  = 12000
	responseRoom = 4000
	errorRoom    = 500
)

func paragraph(text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return strings.TrimSpace(text) + "\n\n"
}

func (a *API) introduction() string {
	var text strings.Builder
	text.WriteString("# " + a.Title() + "\n\n" + paragraph(a.root.text("info", "description")))
	for _, server := range a.root.get("servers").list() {
		text.WriteString(paragraph("Server: " + plain.OneLine(server.text("url")+" "+server.text("description"))))
	}
	if base := a.root.text("host") + a.root.text("basePath"); base != "" {
		text.WriteString(paragraph("Server: " + plain.OneLine(base)))
	}
	for _, named := range cmp.Or(a.root.get("components", "securitySchemes"), a.root.get("securityDefinitions")).list() {
		scheme := a.resolve(named.Node)
		facts := []string{scheme.text("type"), scheme.text("scheme"), scheme.text("in"), scheme.text("name")}
		text.WriteString(paragraph(field("Authentication `"+named.key+"`", facts, scheme.text("description"))))
	}
	return text.String()
}

// field is a name with its facts in brackets and its description, on one line.
func field(name string, facts []string, description string) string {
	if facts := slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }); len(facts) > 0 {
		name += " (" + strings.Join(facts, ", ") + ")"
	}
	if description != "" {
		name += ": " + description
	}
	return plain.OneLine(name)
}

// describe writes one entry under its heading.
func (a *API) describe(e entry) string {
	text := "## " + e.title + "\n\n"
	if e.method == "" {
		return strings.TrimSpace(text + a.fields("Type", e.node, requestRoom))
	}
	if e.node.text("deprecated") == "true" {
		text += paragraph("**Deprecated.**")
	}
	text += paragraph(e.node.text("description"))
	var schemes []string
	for _, choice := range cmp.Or(e.node.get("security"), a.root.get("security")).list() {
		for _, scheme := range choice.members {
			schemes = append(schemes, field(scheme.key, scheme.values(), ""))
		}
	}
	if len(schemes) > 0 {
		text += paragraph("Authentication: " + strings.Join(schemes, ", "))
	}
	text += a.describeParameters(e)
	if body := a.resolve(e.node.get("requestBody")); body != nil {
		text += paragraph(field("**Request body**", []string{required(body.text("required") == "true")}, body.text("description")))
		text += a.content(body, requestRoom)
	}
	for _, status := range e.node.get("responses").list() {
		response, room := a.resolve(status.Node), errorRoom
		if strings.HasPrefix(status.key, "2") {
			room = responseRoom
		}
		text += paragraph(field("**Response "+status.key+"**", nil, cmp.Or(response.text("description"), response.text("$ref"))))
		for _, header := range response.get("headers").list() {
			text += paragraph(field("Header `"+header.key+"`", nil, a.resolve(header.Node).text("description")))
		}
		text += a.content(response, room)
	}
	return strings.TrimSpace(text)
}

func required(is bool) string {
	if is {
		return "required"
	}
	return ""
}

// parameters are an operation's own, after those of its path that it does not override.
func (a *API) parameters(e entry) (all []*Node) {
	for _, m := range slices.Concat(e.item.get("parameters").list(), e.node.get("parameters").list()) {
		parameter := a.resolve(m.Node)
		all = slices.DeleteFunc(all, func(other *Node) bool {
			return other.text("name") != "" && other.text("name") == parameter.text("name") && other.text("in") == parameter.text("in")
		})
		all = append(all, parameter)
	}
	return all
}

func (a *API) describeParameters(e entry) string {
	var lines, body string
	for _, parameter := range a.parameters(e) {
		isRequired := required(parameter.text("required") == "true")
		if parameter.text("in") == "body" { // Swagger 2
			body = paragraph(field("**Request body**", []string{isRequired}, parameter.text("description"))) + a.content(parameter, requestRoom)
			continue
		}
		w := a.newSchemaWriter(2, requestRoom)
		w.line("`"+cmp.Or(parameter.text("name"), parameter.text("$ref"))+"`", cmp.Or(parameter.get("schema"), parameter), 0,
			parameter.text("description"), "in "+parameter.text("in"), isRequired)
		lines += w.String()
	}
	if lines == "" {
		return body
	}
	return "**Parameters**\n\n" + lines + "\n" + body
}

// content writes the schemas of a body or a response, once for all the media types that share one.
func (a *API) content(holder *Node, room int) (text string) {
	if schema := holder.get("schema"); schema != nil {
		return a.fields("Body", schema, room)
	}
	types := map[string][]string{}
	var schemas []string
	for _, media := range holder.get("content").list() {
		schema := a.fields("", media.get("schema"), room)
		if types[schema] == nil {
			schemas = append(schemas, schema)
		}
		types[schema] = append(types[schema], plain.OneLine(media.key))
	}
	for _, schema := range schemas {
		text += "- " + strings.Join(types[schema], ", ") + " " + strings.TrimLeft(schema, "- ")
	}
	return text
}

// values lists the scalars in an array.
func (n *Node) values() (values []string) {
	for _, m := range n.list() {
		values = append(values, m.value)
	}
	return values
}
