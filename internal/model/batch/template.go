package batch

import (
	"fmt"
	"strings"

	"github.com/devinify/devinify/internal/model/batch/rows"
)

// template is a prompt cut at its placeholders: texts[0], fields[0], texts[1] and so on.
type template struct{ texts, fields []string }

// parseTemplate takes {{name}} for a placeholder. Braces around quotes or
// lines, as in a JSON example, are text, and so is \{{.
func parseTemplate(prompt string) template {
	var t template
	var text strings.Builder
	for {
		before, rest, found := strings.Cut(prompt, "{{")
		if !found {
			t.texts = append(t.texts, text.String()+prompt)
			return t
		}
		end := strings.IndexAny(rest, "{}\"\n")
		switch {
		case strings.HasSuffix(before, `\`):
			text.WriteString(strings.TrimSuffix(before, `\`) + "{{")
			prompt = rest
		case end < 0 || !strings.HasPrefix(rest[end:], "}}") || strings.TrimSpace(rest[:end]) == "":
			text.WriteString(before + "{")
			prompt = prompt[len(before)+1:]
		default:
			t.texts, t.fields = append(t.texts, text.String()+before), append(t.fields, strings.TrimSpace(rest[:end]))
			text.Reset()
			prompt = rest[end+len("}}"):]
		}
	}
}

// usedFields returns the text that each placeholder takes from a row.
func (t template) usedFields(row rows.Row) ([]rows.Field, error) {
	if row.Err != nil {
		return nil, row.Err
	}
	used := make([]rows.Field, len(t.fields))
	for i, name := range t.fields {
		field, found := row.Field(name)
		text := rows.Text(field.Value)
		// Our other tools print a line also for a page that they could not read.
		if text == "" && name == "markdown" {
			if failure, _ := row.Field("error"); rows.Text(failure.Value) != "" {
				return nil, fmt.Errorf("the page was not read: %s", rows.Text(failure.Value))
			}
		}
		if !found {
			return nil, fmt.Errorf("the row has no field %q", name)
		}
		used[i] = rows.Field{Name: name, Value: rows.Quote(text)}
	}
	return used, nil
}

// fill is the prompt for a row. What the row holds is never searched for placeholders.
func (t template) fill(row rows.Row) (string, error) {
	used, err := t.usedFields(row)
	if err != nil {
		return "", err
	}
	var prompt strings.Builder
	for i, field := range used {
		prompt.WriteString(t.texts[i])
		prompt.WriteString(rows.Text(field.Value))
	}
	prompt.WriteString(t.texts[len(used)])
	return prompt.String(), nil
}
