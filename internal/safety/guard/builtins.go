package guard

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// pushedFrom is the variable, of a name that no line can use, that holds the top of the folder stack.
const pushedFrom = "pushed from"

// builtin follows the commands that change the shell itself, and those whose grammar is their own.
func (c *command) builtin() (result shell.Result, ok bool) {
	s, args := c.scope, c.argv[1:]
	switch c.name {
	case "cd", "pushd":
		return c.changeFolder(), true
	case "popd":
		s = s.In(cmp.Or(s.Value(pushedFrom), shell.Unknown)).With(pushedFrom, shell.Unknown, false)
	case "exit":
		s = nil
	case "shift":
		s = s.WithArguments(shell.Unknown)
	case "set":
		s = c.setOptions(args)
	case "read", "unset", "mapfile", "readarray", "getopts":
		s = c.setFromInput()
	case "eval":
		return c.shellCode(strings.Join(args, " "), s), true
	case "source", ".":
		return c.source(), len(c.Rest) > 0
	case "command", "builtin":
		if len(c.Rest) > 0 && !c.HasFlag("-v") {
			return c.Run(c.Rest, s, c.input), true
		}
		return shell.Ends(s, shell.Unknown), true
	case "cmd", "powershell", "pwsh":
		return shell.Ends(s, shell.Unknown), c.windowsShell()
	case "find":
		return shell.Ends(s, c.find()), true
	default:
		return result, false
	}
	return shell.Ends(s, ""), true
}

func (c *command) changeFolder() shell.Result {
	operands := c.Of(policy.Any)
	target := shell.Unknown
	switch {
	case slices.Equal(operands, []string{"-"}):
		target = cmp.Or(c.scope.Value("OLDPWD"), target)
	case len(operands) == 1:
		target = operands[0]
	case len(operands) == 0 && c.name == "cd":
		target = cmp.Or(c.Home, target)
	}
	dir := filepath.Clean(absolute(c.dir, target))
	if shell.IsUnknown(absolute(c.dir, target)) {
		dir = shell.Unknown
	} else if c.HasFlag("-P") {
		dir = c.resolve(target)
	}
	moved := c.scope.In(dir).With("OLDPWD", c.dir, false)
	if c.name == "pushd" {
		moved = moved.With(pushedFrom, c.dir, false)
	}
	if c.isFolder(c.resolve(dir)) {
		return shell.Result{OK: moved}
	}
	return shell.Result{OK: moved, Failed: c.scope}
}

func (c *command) setOptions(args []string) *shell.Scope {
	if len(args) == 0 {
		c.askFor("environment")
	}
	s := c.scope
	for i, arg := range args {
		isOption := len(arg) > 1 && strings.ContainsAny(arg[:1], "-+") && arg != "--"
		exportsAll := isOption && strings.ContainsAny(arg, "ak") || arg == "allexport" || arg == "keyword"
		if exportsAll || shell.IsUnknown(arg) {
			c.askFor("shell")
		}
		if !isOption && (i == 0 || !strings.HasSuffix(args[i-1], "o")) {
			s = s.WithArguments(shell.Unknown)
		}
	}
	return s
}

// setFromInput follows the commands that give variables a value from elsewhere.
func (c *command) setFromInput() *shell.Scope {
	value := shell.Taint(c.input)
	// A line from a list of files is one of those files.
	line := strings.TrimSpace(c.input)
	if c.name == "read" && len(c.Operands) == 1 && shell.IsList(line) && !strings.Contains(line, "\n") {
		value = line
	}
	s := c.scope
	for _, name := range c.Of(policy.Variable) {
		c.isKnown(name)
		c.Assign(name, value, s, true)
		s = s.With(name, value, false)
	}
	return s
}

// source follows `source FILE`.
func (c *command) source() shell.Result {
	if len(c.Rest) == 0 {
		return shell.Result{}
	}
	path := c.resolve(c.Rest[0])
	if code, written := c.written[path]; written {
		return c.shellCode(code, c.scope)
	}
	inHome, _ := filepath.Rel(c.Home, absolute(c.dir, c.Rest[0]))
	if !policy.InList("profiles", filepath.ToSlash(inHome)) {
		c.runScript("sh", c.Rest)
	}
	return shell.Ends(c.scope, shell.Unknown)
}
