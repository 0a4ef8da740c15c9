package browser

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
)

// Syntax is what a verb takes.
type Syntax struct {
	Verb     Verb
	Operands []Operand
	Options  []option.Name

	Slow     bool // it loads something or waits, so its timeout is longer
	Replayed bool // it can be a step of a flow
	Picture  bool // its answer may have a PNG

	Summary  string
	Examples []string // what follows the verb on a command line
}

// Field is the part of an Action that an operand fills. Its value is the tool's argument for it.
type Field string

// The fields.
const (
	FieldURL   Field = "url"
	FieldRef   Field = "ref"
	FieldTo    Field = "to"
	FieldText  Field = "text"
	FieldFiles Field = "file"
)

// IsElement reports whether the field names an element.
func (f Field) IsElement() bool { return f == FieldRef || f == FieldTo }

// Operand is one of a verb's positional arguments.
type Operand struct {
	Name       string // as the usage line shows it
	Field      Field
	Optional   bool
	Repeats    bool
	MayBeEmpty bool
	Number     bool
}

// SyntaxOf looks a verb up.
func SyntaxOf(verb Verb) (Syntax, error) {
	var names []string
	for _, syntax := range Verbs {
		if syntax.Verb == verb {
			return syntax, nil
		}
		names = append(names, string(syntax.Verb))
	}
	return Syntax{}, fault.Usage("unknown action %q; the actions are %s", verb, strings.Join(names, ", "))
}

// Usage is the verb with its operands, as in "press [REF] KEY".
func (s Syntax) Usage() string {
	words := []string{string(s.Verb)}
	for _, operand := range s.Operands {
		word := operand.Name
		if operand.Repeats {
			word += "..."
		}
		if operand.Optional {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// Takes reports whether the verb has an option.
func (s Syntax) Takes(name option.Name) bool {
	return slices.Contains(s.Options, name) || slices.Contains(DialogOptions, name)
}

// Parse fills in the action's verb, and its operands from positional arguments.
func (s Syntax) Parse(action *Action, args []string) error {
	action.Verb = s.Verb
	operands := s.Operands
	if s.skipsElement(args) {
		operands = operands[1:]
	}
	for _, operand := range operands {
		if len(args) == 0 {
			if operand.Optional {
				continue
			}
			return fault.Usage("%s is missing: the form is `%s`", operand.Name, s.Usage())
		}
		count := 1
		if operand.Repeats {
			count = len(args)
		}
		action.set(operand.Field, args[:count])
		args = args[count:]
	}
	if len(args) > 0 {
		return fault.Usage("too many arguments: the form is `%s`. Put quotes around text that has spaces", s.Usage())
	}
	return nil
}

// skipsElement reports whether a lone argument is the second operand, as in `press Enter` and `scroll down`.
func (s Syntax) skipsElement(args []string) bool {
	if len(s.Operands) != 2 || !s.Operands[0].Optional || len(args) > 1 {
		return false
	}
	if len(args) == 0 || !s.Operands[1].Optional {
		return true
	}
	return AsRef(args[0]) == "" && !strings.ContainsAny(args[0], `#.["> `)
}

func (a *Action) set(field Field, values []string) {
	switch field {
	case FieldURL:
		a.URL = values[0]
	case FieldRef:
		a.Ref = values[0]
	case FieldTo:
		a.To = values[0]
	case FieldText:
		a.Text = strings.Join(values, "\n")
	case FieldFiles:
		a.Files = values
	}
}

// values is the inverse of set. It returns nothing for a field that is empty.
func (a Action) values(field Field) []string {
	if field == FieldFiles {
		return a.Files
	}
	value := map[Field]string{FieldURL: a.URL, FieldRef: a.Ref, FieldTo: a.To, FieldText: a.Text}[field]
	if value == "" {
		return nil
	}
	return []string{value}
}

// givenOptions lists the options that differ from their defaults.
func (a Action) givenOptions() []*pflag.Flag {
	defaults := new(Action).Options()
	var given []*pflag.Flag
	a.Options().VisitAll(func(flag *pflag.Flag) {
		if flag.DefValue != defaults.Lookup(flag.Name).DefValue {
			given = append(given, flag)
		}
	})
	return given
}

// check is the validation that every door gets.
func (s Syntax) check(ctx context.Context, action Action) error {
	for _, operand := range s.Operands {
		if err := s.checkOperand(ctx, operand, action.values(operand.Field)); err != nil {
			return err
		}
	}
	for _, field := range []Field{FieldURL, FieldRef, FieldTo, FieldText, FieldFiles} {
		taken := slices.ContainsFunc(s.Operands, func(operand Operand) bool { return operand.Field == field })
		if !taken && len(action.values(field)) > 0 {
			return fault.Usage("%s takes no %s", s.Verb, field)
		}
	}
	for _, flag := range action.givenOptions() {
		if name := option.Name(flag.Name); !s.Takes(name) {
			return fault.Usage("%s takes no %s", s.Verb, option.Spell(ctx, name))
		}
	}
	return action.checkValues(ctx)
}

func (s Syntax) checkOperand(ctx context.Context, operand Operand, values []string) error {
	name := operand.Name
	if option.InTool(ctx) {
		name = string(operand.Field)
	}
	// A space is a key.
	blank := len(values) == 0 || strings.TrimSpace(values[0]) == "" && s.Verb != Press
	switch {
	case blank && (operand.Optional || operand.MayBeEmpty):
		return nil
	case blank:
		return fault.Usage("%s is missing: the form is `%s`", name, s.Usage())
	case len(values) > 1 && !operand.Repeats:
		return fault.Usage("%s takes one %s", s.Verb, name)
	}
	if n, err := strconv.Atoi(values[0]); operand.Number && (err != nil || n < 1) {
		return fault.Usage("%s needs a number from the list that `%[1]ss` prints, not %q", s.Verb, values[0])
	}
	return nil
}
