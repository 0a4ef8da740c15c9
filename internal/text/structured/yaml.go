package structured

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

func parseYAML(text string) (*Node, error) {
	r := yamlReader{text: text, anchored: map[*yaml.Node]*Node{}}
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
	lineStarts []int
	anchored   map[*yaml.Node]*Node
}

func (r *yamlReader) node(y *yaml.Node, start, end int) *Node {
	n := &Node{value: y.Value, source: r.text[start:end], yaml: y}
	if target := r.anchored[y.Alias]; target != nil {
		n.kind, n.value, n.list, n.yaml, n.alias = target.kind, target.value, target.list, target.yaml, target
		return n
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
			value := r.node(y.Content[i+1], startOf(i), max(startOf(i), startOf(i+2)))
			n.list = append(n.list, member{y.Content[i].Value, value})
		}
	case yaml.SequenceNode:
		n.kind = array
		for i, item := range y.Content {
			n.list = append(n.list, member{strconv.Itoa(i), r.node(item, startOf(i), max(startOf(i), startOf(i+1)))})
		}
	}
	if y.Anchor != "" {
		r.anchored[y] = n
	}
	return n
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
