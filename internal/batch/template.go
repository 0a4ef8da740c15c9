package batch

import (
	"fmt"
	"strings"

	"github.com/devinify/devinify/internal/batch/rows"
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

// fill is the prompt for a row. What the row holds is never searched for placeholders.
func (t template) fill(row rows.Row) (string, error) {
	if row.Err != nil {
		return "", row.Err
	}
	var prompt strings.Builder
	for i, name := range t.fields {
		value, found := row.Get(name)
		text := rows.Text(value)
		// Our other tools print a line also for a page that they could not read.
		if failure, _ := row.Get("error"); text == "" && name == "markdown" && rows.Text(failure) != "" {
			return "", fmt.Errorf("the page was not read: %s", rows.Text(failure))
		}
		if !found {
			return "", fmt.Errorf("the row has no field %q", name)
		}
		prompt.WriteString(t.texts[i])
		prompt.WriteString(text)
	}
	prompt.WriteString(t.texts[len(t.fields)])
	return prompt.String(), nil
}
