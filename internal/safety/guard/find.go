package guard

import (
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// find judges find, and returns the list that it would print.
func (c *command) find() string {
	args := c.argv[1:]
	for len(args) > 0 && len(args[0]) == 2 && args[0][0] == '-' { // options such as -L
		args = args[1:]
	}
	roots, expression := cutAt(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "(" || arg == "!" })
	if len(roots) == 0 {
		roots = []string{"."}
	}
	var found []string
	for _, root := range roots {
		c.isKnown(root)
		for _, name := range foundNames(expression) {
			found = append(found, strings.TrimSuffix(root, "/")+"/"+name)
		}
	}
	output := strings.Join(found, "\n") + "\n"
	for len(expression) > 0 {
		word := expression[0]
		expression = expression[1:]
		switch {
		case word == "-delete":
			for _, name := range found {
				c.remove(name)
			}
		case word == "-exec" || word == "-execdir" || word == "-ok" || word == "-okdir":
			var argv []string
			argv, expression = cutAt(expression, func(arg string) bool { return arg == ";" || arg == "+" })
			s := c.scope
			if strings.HasSuffix(word, "dir") {
				s = s.In(shell.Unknown)
			}
			for _, name := range found {
				if len(argv) > 0 {
					c.Run(replaced(argv, "{}", name), s, "")
				}
			}
			output = shell.Unknown
		case word == "-printf" || word == "-ls":
			output = shell.Unknown
		case strings.HasPrefix(word, "-fprint") || word == "-fls" || word == "-files0-from":
			c.askFor("paths")
		case strings.HasPrefix(word, "-") && len(expression) > 0 && shell.StartsUnknown(expression[0]) && !isAction(word):
			expression = expression[1:] // a test's value
		case shell.StartsUnknown(word):
			c.isKnown(word)
		}
	}
	return output
}

// cutAt splits words ahead of the first that is an end.
func cutAt(words []string, isEnd func(string) bool) (before, rest []string) {
	if end := slices.IndexFunc(words, isEnd); end >= 0 {
		return words[:end], words[end:]
	}
	return words, nil
}

func isAction(word string) bool {
	return slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir", "-delete", "-print", "-print0"}, word)
}

// foundNames returns a pattern for each kind of name that an expression can match.
// It narrows only if every alternative tests the name before it acts.
func foundNames(expression []string) []string {
	anything := []string{shell.AnyName}
	if plain.ContainsAny(strings.Join(expression, " "), "! (", "-not (") {
		return anything
	}
	var names []string
	for rest := expression; len(rest) > 0; rest = rest[min(len(rest), 1):] {
		var alternative []string
		alternative, rest = cutAt(rest, func(word string) bool { return word == "-o" || word == "-or" || word == "," })
		tests, actions := cutAt(alternative, isAction)
		if len(rest) > 0 && len(actions) == 0 && slices.Contains(tests, "-prune") {
			continue // it only leaves a folder out
		}
		before, name := cutAt(tests, func(word string) bool { return word == "-name" || word == "-iname" })
		negated := len(before) > 0 && slices.Contains([]string{"!", "-not"}, before[len(before)-1])
		if len(name) < 2 || negated || strings.ContainsAny(name[1], "[/") {
			return anything
		}
		names = append(names, shell.AnyName+"/"+strings.NewReplacer("*", shell.AnyName, "?", shell.AnyName).Replace(name[1]))
	}
	if len(names) == 0 {
		return anything
	}
	return names
}
