package browser

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/spf13/pflag"
)

// Syntax is what a verb takes.
type Syntax struct {
	Verb     Verb
	Operands string // as the usage line shows them
	Options  []option.Name

	Slow     bool // it loads something or waits, so its timeout is longer
	Replayed bool // it can be a step of a flow
	Picture  bool // its answer may have a PNG

	Summary  string
	Examples []string // what follows the verb on a command line
}

// operand is one of a verb's positional arguments.
type operand struct {
	name              string // as the usage line shows it
	field             string // the part of an Action that it fills, by the tool's name for that
	optional, repeats bool
}

var fieldOfOperand = map[string]string{"URL|FILE": "url", "GLOB": "url", "REF": "ref", "ONTO": "to", "FILE": "file"}

func (s Syntax) operands() (all []operand) {
	for word := range strings.FieldsSeq(s.Operands) {
		name := strings.Trim(word, "[].")
		all = append(all, operand{name, cmp.Or(fieldOfOperand[name], "text"), word[0] == '[', strings.HasSuffix(word, "...")})
	}
	return all
}

func (o operand) isElement() bool { return o.field == "ref" || o.field == "to" }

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
func (s Syntax) Usage() string { return strings.TrimSpace(string(s.Verb) + " " + s.Operands) }

// Parse fills in the action's verb, and its operands from positional arguments.
func (s Syntax) Parse(action *Action, args []string) error {
	action.Verb = s.Verb
	operands := s.operands()
	// A lone argument may be the second operand, as in `press Enter` and `scroll down`.
	if len(args) == 1 && (s.Verb == Press || s.Verb == Scroll && !looksLikeElement(args[0])) {
		operands = operands[1:]
	}
	for _, next := range operands {
		switch {
		case len(args) == 0 && next.optional:
		case len(args) == 0:
			return s.missing(next.name)
		case next.field == "file" && next.repeats:
			action.Files, args = args, nil
		case next.field == "file":
			action.Files, args = args[:1], args[1:]
		case next.repeats:
			action.Text, args = strings.Join(args, "\n"), nil
		default:
			*action.textFields()[next.field], args = args[0], args[1:]
		}
	}
	if len(args) > 0 {
		return fault.Usage("too many arguments: the form is `%s`. Put quotes around text that has spaces", s.Usage())
	}
	return nil
}

func looksLikeElement(arg string) bool { return AsRef(arg) != "" || strings.ContainsAny(arg, `#.["> `) }

func (s Syntax) missing(name string) error {
	return fault.Usage("%s is missing: the form is `%s`", name, s.Usage())
}

func (a *Action) textFields() map[string]*string {
	return map[string]*string{"url": &a.URL, "ref": &a.Ref, "to": &a.To, "text": &a.Text}
}

// givenFields returns the values of the fields that are not empty.
func (a Action) givenFields() map[string][]string {
	given := map[string][]string{}
	for field, text := range a.textFields() {
		if *text != "" {
			given[field] = []string{*text}
		}
	}
	if len(a.Files) > 0 {
		given["file"] = a.Files
	}
	return given
}

// givenOptions lists the options that differ from their defaults.
func (a Action) givenOptions() (given []*pflag.Flag) {
	defaults := new(Action).Options()
	a.Options().VisitAll(func(flag *pflag.Flag) {
		if flag.DefValue != defaults.Lookup(flag.Name).DefValue {
			given = append(given, flag)
		}
	})
	return given
}

// check is the validation that the command line, the tool and a flow share.
func (s Syntax) check(ctx context.Context, action Action) error {
	given := action.givenFields()
	for _, next := range s.operands() {
		values, name := given[next.field], next.name
		delete(given, next.field)
		if option.InTool(ctx) {
			name = next.field
		}
		// A space is a key, and no text at all empties a field.
		blank := values == nil || strings.TrimSpace(values[0]) == "" && s.Verb != Press
		number, _ := strconv.Atoi(action.Text)
		switch {
		case blank && !next.optional && next.name != "TEXT" && next.name != "OPTION":
			return s.missing(name)
		case len(values) > 1 && !next.repeats:
			return fault.Usage("%s takes one %s", s.Verb, name)
		case next.name == "N" && number < 1:
			return fault.Usage("%s needs a number from the list that `%[1]ss` prints, not %q", s.Verb, action.Text)
		}
	}
	for field := range given {
		return fault.Usage("%s takes no %s", s.Verb, field)
	}
	for _, flag := range action.givenOptions() {
		if name := option.Name(flag.Name); !slices.Contains(slices.Concat(s.Options, DialogOptions), name) {
			return fault.Usage("%s takes no %s", s.Verb, option.Spell(ctx, name))
		}
	}
	return action.checkValues(ctx)
}
