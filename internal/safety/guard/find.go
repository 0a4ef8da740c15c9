package guard

import (
	"slices"
	"strings"
)

// findCommand judges find, and returns the list that it would print.
func (c *call) findCommand() string {
	args := c.argv[1:]
	for len(args) > 0 && slices.Contains([]string{"-H", "-L", "-P", "-E", "-x", "-s", "-d", "-O1", "-O2", "-O3", "--"}, args[0]) {
		args = args[1:]
	}
	end := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "(" || arg == "!" })
	if end < 0 {
		end = len(args)
	}
	roots, expression := args[:end], args[end:]
	if len(roots) == 0 {
		roots = []string{"."}
	}
	var found []string
	for _, root := range roots {
		if startsUnknown(root) {
			c.needsValue()
		}
		for _, name := range foundNames(expression) {
			found = append(found, strings.TrimSuffix(root, "/")+"/"+name)
		}
	}
	output := strings.Join(found, "\n") + "\n"
	for i := 0; i < len(expression); i++ {
		switch word := expression[i]; word {
		case "-delete":
			for _, path := range found {
				c.remove(path)
			}
		case "-exec", "-execdir", "-ok", "-okdir":
			command := expression[i+1:]
			if end := slices.Index(command, ";"); end >= 0 {
				command = command[:end]
			}
			for j := 1; j < len(command); j++ {
				if command[j] == "+" && command[j-1] == "{}" {
					command = command[:j]
				}
			}
			c.execOnEach(command, found, strings.HasSuffix(word, "dir"))
			i += len(command) + 1
			output = unknown
		case "-fprint", "-fprint0", "-fprintf", "-fls":
			i++
			if i < len(expression) {
				c.recordWrite(expression[i])
				c.overwrite(expression[i])
			}
		case "-printf", "-ls":
			output = unknown
		case "-name", "-iname", "-path", "-ipath", "-regex", "-newer", "-mtime", "-mmin", "-size":
			i++
		default:
			if startsUnknown(word) || word == "-files0-from" {
				c.needsValue()
			}
		}
	}
	return output
}

func (c *call) execOnEach(command, found []string, inItsFolder bool) {
	for _, path := range found {
		s := c.scope
		if inItsFolder {
			path = c.absolute(path)
			s = s.in(path[:strings.LastIndexByte(path, '/')+1])
		}
		c.run(replaced(command, "{}", path), s, "")
	}
}

func replaced(words []string, placeholder, value string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, placeholder, value)
	}
	return words
}

// foundNames returns a pattern for each kind of name that an expression can match.
// It narrows only where every alternative tests the name before it acts.
func foundNames(expression []string) []string {
	var names []string
	named, pruned := false, false
	for i, word := range expression {
		negated := i > 0 && (expression[i-1] == "!" || expression[i-1] == "-not")
		switch word {
		case "-name", "-iname":
			if i+1 == len(expression) || negated || strings.ContainsAny(expression[i+1], "[/") {
				continue
			}
			if isOnlyPruned(expression[i+2:]) {
				continue
			}
			names = append(names, anyName+"/"+strings.NewReplacer("*", anyName, "?", anyName).Replace(expression[i+1]))
			named = true
		case "-prune":
			pruned = isOnlyPruned(expression[i:])
		case "(":
			if negated {
				return []string{anyName}
			}
		case "-o", "-or", ",", "-exec", "-execdir", "-delete", "-print", "-print0":
			if !named && !pruned {
				return []string{anyName}
			}
			if word == "-o" || word == "-or" || word == "," {
				named, pruned = false, false
			}
		}
	}
	if !named {
		return []string{anyName}
	}
	return names
}

// isOnlyPruned tells `-prune -o ...`, which leaves a folder out, from `-prune -exec ...`, which acts on it.
func isOnlyPruned(rest []string) bool {
	return len(rest) > 1 && rest[0] == "-prune" && slices.Contains([]string{"-o", "-or", ")"}, rest[1])
}
