package structured

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

func parseYAML(text string) (*Node, error) {
	r := yamlReader{text: text, file: &file{}, anchored: map[*yaml.Node]*Node{}}
	offset := 0
	for line := range strings.Lines(text) {
		r.lineStarts = append(r.lineStarts, offset)
		offset += len(line)
	}
	documents := &yaml.Node{Kind: yaml.SequenceNode, Line: 1}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
		}
		if content := document.Content[0]; content.Tag != "!!null" {
			documents.Content = append(documents.Content, content)
		}
	}
	if len(documents.Content) == 1 {
		documents = documents.Content[0]
	}
	return r.node(documents, 0, len(text)), nil
}

type yamlReader struct {
	text       string
	file       *file
	lineStarts []int
	anchored   map[*yaml.Node]*Node
}

func (r *yamlReader) node(y *yaml.Node, start, end int) *Node {
	n := &Node{value: y.Value, source: r.text[start:end], yaml: y, file: r.file}
	if target := r.anchored[y.Alias]; target != nil {
		alias := *target
		alias.source, alias.alias = n.source, target
		return &alias
	}
	// A member's lines are only a measure of its size and words, so a flow style need not be exact.
	startOf := func(i int) int {
		if i >= len(y.Content) || y.Content[i].Line > len(r.lineStarts) {
			return end
		}
		return min(max(r.lineStarts[y.Content[i].Line-1]+y.Content[i].Column-1, start), end)
	}
	switch y.Kind {
	case yaml.MappingNode:
		n.kind = object
		for i := 0; i+1 < len(y.Content); i += 2 {
			n.add(y.Content[i].Value, r.node(y.Content[i+1], startOf(i), max(startOf(i), startOf(i+2))))
		}
		n.merge(n.get("<<"))
	case yaml.SequenceNode:
		n.kind = array
		for i, item := range y.Content {
			n.add(strconv.Itoa(i), r.node(item, startOf(i), max(startOf(i), startOf(i+1))))
		}
	}
	if y.Anchor != "" {
		r.anchored[y] = n
	}
	return n
}

// merge lets get find the members of a mapping, or of a list of them, under keys that n lacks.
func (n *Node) merge(from *Node) {
	for key, m := range from.members() {
		if from.kind == array && m.kind == object {
			n.merge(m)
		} else if n.indexed().index[key] == nil {
			n.index[key] = m
		}
	}
}

func encodeYAML(y *yaml.Node) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(y), encoder.Close()); err != nil {
		return "# It cannot be written as YAML: " + err.Error()
	}
	return strings.TrimSuffix(text.String(), "\n")
}
