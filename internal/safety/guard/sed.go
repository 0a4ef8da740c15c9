package guard

import (
	"strings"
)

// sed reads a sed script for the commands that run programs and open files.
func (c *command) sed(script string) {
	for script = strings.TrimLeft(script, " \t\n;"); script != ""; script = strings.TrimLeft(script, " \t\n;") {
		command := script[0]
		script = script[1:]
		switch {
		case command == '/':
			script = strings.TrimLeft(pastDelimiter(script, '/', true), "IM")
		case (command == 's' || command == 'y') && script != "":
			script = pastDelimiter(pastDelimiter(script[1:], script[0], command == 's'), script[0], false)
			// The flags e and w are left to be read as the commands that they equal.
			script = strings.TrimLeft(script, "gpiImM0123456789")
		case strings.IndexByte("aic#", command) >= 0:
			script = pastDelimiter(script, '\n', false)
		case strings.IndexByte(":btT", command) >= 0:
			script = strings.TrimLeftFunc(script, func(r rune) bool { return r != ';' && r != '\n' })
		case strings.IndexByte("rR", command) >= 0:
			var file string
			file, script, _ = strings.Cut(script, "\n")
			c.read(strings.TrimSpace(file))
		case strings.IndexByte("0123456789$,~+!{}=dDgGhHlnNpPqQxzF", command) < 0:
			c.ask("has a sed script that runs a command or writes a file, or that the guard cannot read")
			return
		}
	}
}

// pastDelimiter returns what follows the next delimiter that is not escaped or, in a regular expression, in brackets.
func pastDelimiter(script string, delimiter byte, isRegexp bool) string {
	for i := 0; i < len(script); i++ {
		switch {
		case script[i] == delimiter:
			return script[i+1:]
		case script[i] == '\\':
			i++
		case script[i] == '[' && isRegexp && i+2 < len(script):
			if end := strings.IndexByte(script[i+2:], ']'); end >= 0 {
				i += end + 2
			}
		}
	}
	return ""
}
