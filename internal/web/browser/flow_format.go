package browser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
)

// formatStep is the inverse of parseStep.
func formatStep(action Action) string {
	syntax, _ := SyntaxOf(action.Verb)
	words := []string{string(action.Verb)}
	for _, next := range syntax.operands() {
		values := action.givenFields()[next.field]
		if next.field == "text" && next.repeats {
			values = strings.Split(action.Text, "\n")
		}
		for _, value := range values {
			words = append(words, next.format(value))
		}
		if values == nil && !next.optional {
			words = append(words, `""`)
		}
	}
	if action.Variable != "" {
		words[len(words)-1] = "$" + action.Variable
	}
	for _, flag := range action.givenOptions() {
		words = append(words, "--"+flag.Name)
		if flag.NoOptDefVal == "" {
			words = append(words, quoteIfNeeded(flag.DefValue))
		}
	}
	if action.Timeout > 0 {
		words = append(words, "--timeout", action.Timeout.String())
	}
	return strings.Join(words, " ")
}

func (o operand) format(value string) string {
	if role, ok := ParseRole(value); ok && o.isElement() {
		return role.String()
	}
	if o.isElement() || slices.Contains([]string{"TEXT", "OPTION", "JAVASCRIPT"}, o.name) {
		return quote(value)
	}
	return quoteIfNeeded(value)
}

var bareWord = plain.Pattern(`^[\pL\d/.*_][\pL!#-&(-\[\]-~]*$`)

func quoteIfNeeded(text string) string {
	if bareWord().MatchString(text) {
		return text
	}
	return quote(text)
}

// quote uses single quotes where they save escapes, as in JSON.
func quote(text string) string {
	if strconv.CanBackquote(text) && strings.ContainsAny(text, `"\`) && !strings.Contains(text, "'") {
		return "'" + text + "'"
	}
	return strconv.Quote(text)
}
