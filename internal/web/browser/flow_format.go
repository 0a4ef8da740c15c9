package browser

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// formatStep is the inverse of parseStep.
func formatStep(action Action) string {
	syntax, _ := SyntaxOf(action.Verb)
	words := []string{string(action.Verb)}
	for _, operand := range syntax.Operands {
		values := action.values(operand.Field)
		switch {
		case operand.Field == FieldText && action.Variable != "":
			words = append(words, "$"+action.Variable)
			continue
		case operand.Field == FieldText && operand.Repeats:
			values = strings.Split(action.Text, "\n")
		case operand.MayBeEmpty && len(values) == 0:
			values = []string{""}
		}
		for _, value := range values {
			words = append(words, formatOperand(action.Verb, operand, value))
		}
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

func formatOperand(verb Verb, operand Operand, value string) string {
	if role, ok := ParseRole(value); ok && operand.Field.IsElement() {
		return role.String()
	}
	isProse := operand.Field == FieldText && !slices.Contains([]Verb{Press, Scroll, Tab}, verb)
	if operand.Field.IsElement() || isProse {
		return quote(value)
	}
	return quoteIfNeeded(value)
}

func quoteIfNeeded(text string) string {
	isPlain := text != "" && !strings.ContainsAny(text, ` '`) && strconv.Quote(text) == `"`+text+`"`
	if isPlain && !strings.ContainsAny(text[:1], "-#$[") && !strings.ContainsAny(text, "“‘") {
		return text
	}
	return quote(text)
}

// quote uses single quotes where they save escapes, as in JSON.
func quote(text string) string {
	printable := !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) || r == unicode.ReplacementChar })
	if printable && strings.ContainsAny(text, `"\`) && !strings.Contains(text, "'") {
		return "'" + text + "'"
	}
	return strconv.Quote(text)
}
