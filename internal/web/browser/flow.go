package browser

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/base/option"
)

// A flow is a text file with one action a line, written as it would follow
// `web_scraper browse`. An element is a Role or a quoted CSS selector. Text is
// bare, in single quotes as it stands, or in double quotes with Go's escapes.
// A bare $FLOW_NAME is that variable's value, and a bare # starts a comment.

// VariablePrefix begins every variable that a flow can read. A flow may be a
// stranger's, and must not be able to type the user's API keys into a page.
const VariablePrefix = "FLOW_"

// step is one line of a flow.
type step struct {
	Action
	line   int
	source string
}

// word is a part of a line.
type word struct {
	text   string
	quoted bool
}

// parseFlow returns the steps of the flow called name. Its errors begin with that name and a line number.
func parseFlow(name, text string) ([]step, error) {
	var steps []step
	opened := false
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		action, err := parseStep(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
		opened = opened || action.Verb == Open
		if !opened && !action.StartsPage() {
			return nil, fmt.Errorf("%s:%d: a flow must open a page first", name, i+1)
		}
		steps = append(steps, step{action, i + 1, line})
	}
	if !opened {
		return nil, fmt.Errorf("%s opens no page, so it would prove nothing", name)
	}
	return steps, nil
}

func parseStep(line string) (Action, error) {
	line = strings.TrimPrefix(line, "web_scraper browse ")
	verb := strings.Fields(line)[0]
	syntax, err := SyntaxOf(Verb(verb))
	if err != nil {
		return Action{}, err
	}
	if !syntax.Replayed {
		return Action{}, fmt.Errorf("%s cannot be a step of a flow", verb)
	}
	rest := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), verb))
	if syntax.Verb == Eval && rest != "" && !isQuote(rest[0]) {
		return Action{Verb: Eval, Text: rest}, nil
	}
	words, err := splitWords(rest)
	if err != nil {
		return Action{}, err
	}
	var action Action
	words, err = takeOptions(syntax, &action, words)
	if err != nil {
		return Action{}, err
	}
	if err := takeOperands(syntax, &action, words); err != nil {
		return Action{}, err
	}
	if AsRef(action.Ref) != "" || AsRef(action.To) != "" {
		return Action{}, errors.New(`a REF does not outlast its page; name the element by role and name, as in button "Save"`)
	}
	return action, syntax.check(context.Background(), action)
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

func splitWords(rest string) ([]word, error) {
	var words []word
	for {
		rest = strings.TrimSpace(rest)
		if rest == "" || rest == "#" || strings.HasPrefix(rest, "# ") {
			return words, nil
		}
		next, length, err := firstWord(rest)
		if err != nil {
			return nil, err
		}
		words = append(words, next)
		rest = rest[length:]
	}
}

func firstWord(text string) (first word, length int, err error) {
	switch text[0] {
	case '"':
		quoted, err := strconv.QuotedPrefix(text)
		if err != nil {
			return word{}, 0, errors.New(`a " is not closed, or a \ in it is not doubled`)
		}
		inner, err := strconv.Unquote(quoted)
		return word{inner, true}, len(quoted), err
	case '\'':
		inner, _, closed := strings.Cut(text[1:], "'")
		if !closed {
			return word{}, 0, errors.New("a ' is not closed")
		}
		return word{inner, true}, len(inner) + 2, nil
	}
	if strings.HasPrefix(text, "“") || strings.HasPrefix(text, "‘") {
		return word{}, 0, errors.New(`it has curly quotes; write " in their place`)
	}
	length = strings.IndexFunc(text+" ", unicode.IsSpace)
	// The value in --body='a b' is a word of its own.
	name, value, _ := strings.Cut(text[:length], "=")
	if strings.HasPrefix(name, "--") && value != "" {
		return word{text: name}, len(name) + 1, nil
	}
	return word{text: text[:length]}, length, nil
}

// takeOptions sets the options among words, and returns the other words.
func takeOptions(syntax Syntax, action *Action, words []word) ([]word, error) {
	flags := action.Options()
	var operands []word
	for i := 0; i < len(words); i++ {
		name, isOption := strings.CutPrefix(words[i].text, "--")
		switch {
		case !isOption || words[i].quoted:
			operands = append(operands, words[i])
		case name == "":
			return append(operands, words[i+1:]...), nil
		case name != "timeout" && !syntax.Takes(option.Name(name)):
			return nil, fmt.Errorf("%s takes no --%s", syntax.Verb, name)
		case name != "timeout" && flags.Lookup(name).NoOptDefVal != "":
			_ = flags.Set(name, "true")
		case i+1 == len(words):
			return nil, fmt.Errorf("--%s needs a value", name)
		case name == "timeout":
			i++
			action.Timeout = netx.ParseWait(words[i].text)
			if action.Timeout == 0 {
				return nil, errors.New("--timeout needs a time such as 10s or 2m")
			}
		default:
			i++
			if flags.Set(name, words[i].text) != nil {
				return nil, fmt.Errorf("--%s needs a number", name)
			}
		}
	}
	return operands, nil
}

func takeOperands(syntax Syntax, action *Action, words []word) error {
	var args []string
	for _, operand := range syntax.Operands {
		if !operand.Field.IsElement() {
			break
		}
		element, length := firstElement(words)
		if length > 0 {
			args = append(args, element)
			words = words[length:]
		} else if len(words) > 0 {
			args = append(args, words[0].text)
			words = words[1:]
		}
	}
	for _, next := range words {
		variable, isVariable := strings.CutPrefix(next.text, "$")
		if next.quoted || !isVariable || syntax.Verb != Fill && syntax.Verb != Type {
			args = append(args, next.text)
			continue
		}
		action.Variable = strings.Trim(variable, "{}")
		if !strings.HasPrefix(action.Variable, VariablePrefix) {
			return fmt.Errorf("a flow can read only variables that start with %s. If %s is text, put it in quotes", VariablePrefix, next.text)
		}
		args = append(args, "")
	}
	if syntax.Verb == Wait && len(args) > 1 {
		args = []string{strings.Join(args, " ")}
	}
	return syntax.Parse(action, args)
}

// firstElement returns the Role that words begin with, and how many words it has: 0 if there is none.
func firstElement(words []word) (element string, length int) {
	if len(words) < 2 || words[0].quoted || !isRoleWord(words[0].text) || !words[1].quoted {
		return "", 0
	}
	role := Role{Role: words[0].text, Name: words[1].text}
	if len(words) > 2 && !words[2].quoted {
		role.Nth = parseNth(words[2].text)
	}
	return role.String(), 2 + min(role.Nth, 1)
}
