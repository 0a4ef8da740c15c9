package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/devinify/devinify/internal/base/fault"
	"github.com/devinify/devinify/internal/base/netx"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/spf13/pflag"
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
		opened = opened || action.Verb == Open
		if err == nil && !opened && !action.StartsPage() {
			err = errors.New("a flow must open a page first")
		}
		if err != nil {
			return nil, fault.Usage("%s:%d: %s", name, i+1, err)
		}
		steps = append(steps, step{action, i + 1, line})
	}
	if !opened {
		return nil, fault.Usage("%s opens no page, so it would prove nothing", name)
	}
	return steps, nil
}

func parseStep(line string) (action Action, err error) {
	line = strings.TrimSpace(strings.TrimPrefix(line, "web_scraper browse "))
	verb := strings.Fields(line)[0]
	syntax, err := SyntaxOf(Verb(verb))
	if err != nil {
		return action, err
	}
	if !syntax.Replayed {
		return action, fmt.Errorf("%s cannot be a step of a flow", verb)
	}
	rest := strings.TrimSpace(line[len(verb):])
	if syntax.Verb == Eval && rest != "" && rest[0] != '"' && rest[0] != '\'' {
		return Action{Verb: Eval, Text: rest}, nil
	}
	words, err := splitWords(rest)
	if err == nil {
		words, err = takeOptions(&action, words)
	}
	if err == nil {
		err = takeOperands(syntax, &action, words)
	}
	if AsRef(action.Ref)+AsRef(action.To) != "" {
		err = errors.New(`a REF does not outlast its page; name the element by role and name, as in button "Save"`)
	}
	return action, cmp.Or(err, syntax.check(context.Background(), action))
}

var wordPattern = plain.Pattern(`(?:--[\w-]+=)?(?:` + quoted + `)|[^\s\pZ]+`)

// splitWords leaves each word its quotes, so that text is never taken for an option or a variable.
func splitWords(line string) (words []string, err error) {
	for _, word := range wordPattern().FindAllString(line, -1) {
		switch first := []rune(word)[0]; {
		case word == "#":
			return words, nil
		case first == '“' || first == '‘':
			return nil, errors.New(`it has curly quotes; write " in their place`)
		case (first == '"' || first == '\'') && unquote(word) == word:
			return nil, fmt.Errorf(`a %c is not closed, or a \ in it is not doubled`, first)
		case first == '-' && !strings.HasPrefix(word, "--"):
			word = quote(word) // such as -300
		}
		words = append(words, word)
	}
	return words, nil
}

// unquote returns a word as it is, unless it is in quotes.
func unquote(word string) string {
	if len(word) > 1 && word[0] == '\'' && word[len(word)-1] == '\'' {
		return word[1 : len(word)-1]
	}
	if text, err := strconv.Unquote(word); err == nil && word[0] == '"' {
		return text
	}
	return word
}

// takeOptions sets the options among words, and returns the other words.
func takeOptions(action *Action, words []string) ([]string, error) {
	flags := action.Options()
	flags.Func("timeout", "", func(value string) error {
		if action.Timeout = netx.ParseWait(value); action.Timeout == 0 {
			return errors.New("it needs a time such as 10s or 2m")
		}
		return nil
	})
	err := flags.ParseAll(words, func(flag *pflag.Flag, value string) error { return flags.Set(flag.Name, unquote(value)) })
	return flags.Args(), err
}

func takeOperands(syntax Syntax, action *Action, words []string) error {
	for at, next := range syntax.operands() {
		// A Role has two words, or three with its number.
		for end := min(at+3, len(words)); next.isElement() && end > at+1; end-- {
			if role, ok := ParseRole(strings.Join(words[at:end], " ")); ok {
				words = slices.Replace(words, at, end, role.String())
				break
			}
		}
	}
	for i, word := range words {
		words[i] = unquote(word)
		if word[0] == '$' && (syntax.Verb == Fill || syntax.Verb == Type) {
			action.Variable, words[i] = strings.Trim(word, "${}"), ""
			if !strings.HasPrefix(action.Variable, VariablePrefix) {
				return fmt.Errorf("a flow can read only variables that start with %s. If %s is text, put it in quotes", VariablePrefix, word)
			}
		}
	}
	if syntax.Verb == Wait {
		words = []string{strings.Join(words, " ")}
	}
	return syntax.Parse(action, words)
}
