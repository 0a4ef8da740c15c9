package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

func parseRules(texts []string) ([]Pattern, error) {
	var rules []Pattern
	for _, text := range texts {
		rule, err := splitPattern(text)
		if err != nil {
			return nil, fmt.Errorf("the guard rule %q in config.toml %w", text, err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// A ruleMatch is the allow rule that fits a command best. The zero ruleMatch is none.
type ruleMatch struct {
	rule  string
	exact bool // the rule accounts for every argument
	bare  bool // it names a program and flags only

	namesVariables bool // it, or another rule that fits, starts with variables
}

func (m ruleMatch) waives(level severity) bool {
	if m.exact {
		return level <= byArgument
	}
	return m.rule != "" && level <= byPurpose
}

// matchRules records the command, and tries the user's rules on it.
func (c *command) matchRules() {
	c.record()
	c.allowed = c.bestMatch(c.allow)
	c.wouldAllow = c.bestMatch(c.withheld)
}

// record adds the command to the effects and tries the deny rules. What it runs from here on is wrapped by it.
func (c *command) record() {
	c.wrapper = c.invocation()
	if !c.stored {
		c.effects.commands = append(c.effects.commands, c.wrapper)
	}
	for _, rule := range c.deny {
		if rule.matches(c.wrapper) {
			c.note(alwaysDeny, fmt.Sprintf("is denied by the rule %q", rule))
		}
	}
}

func (c *command) bestMatch(rules []Pattern) ruleMatch {
	var best ruleMatch
	argv := c.argv
	for _, rule := range rules {
		words := rule.words
		open := len(words) > 1 && words[len(words)-1] == "*"
		if open {
			words = words[:len(words)-1]
		}
		if len(argv) < len(words) || !slices.EqualFunc(words, argv[:len(words)], allowsWord) || !rule.isSetBy(c.wrapper.variables) {
			continue
		}
		bare := !slices.ContainsFunc(words[1:], isOperand)
		if !best.exact {
			best.rule, best.exact, best.bare = rule.text, open || len(argv) == len(words), bare
		}
		best.namesVariables = best.namesVariables || len(rule.variables) > 0
	}
	return best
}

// allowsWord keeps "build/*" from matching build/../src.
func allowsWord(pattern, word string) bool {
	return pattern == word || !shell.Marked(word) && !strings.Contains(word, "..") && plain.Wildcard(pattern, word)
}
