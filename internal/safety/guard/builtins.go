package guard

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// builtin follows the commands that change the shell itself, and find, whose grammar is its own.
func (c *call) builtin(name string) (r result, ok bool) {
	s, args := c.scope, c.argv[1:]
	switch name {
	case "cd", "pushd":
		return c.changeFolder(name == "pushd"), true
	case "popd":
		back := cmp.Or(s.vars[pushedFrom].Str, unknown)
		return ends(s.in(back).with(pushedFrom, text(unknown)), unknown), true
	case "exit":
		return result{}, true
	case "break", "continue", "return":
		c.exits = append(c.exits, s)
		return ends(s, ""), true
	case "shift", "set":
		return ends(c.setOptions(name, args), ""), true
	case "read", "unset", "mapfile", "readarray", "getopts":
		return ends(c.forget(name), ""), true
	case "eval":
		return c.shell(strings.Join(args, " "), s), true
	case "trap":
		if actions := c.withRole(policy.Shell); len(actions) > 0 && actions[0] != "-" {
			c.wrapped++
			c.shell(actions[0], s)
			c.wrapped--
		}
		return ends(s, ""), true
	case "cmd", "powershell", "pwsh":
		return ends(s, unknown), c.nestedWindowsShell(name)
	case "find":
		return ends(s, c.findCommand()), true
	}
	switch c.restParam.Role {
	case policy.Builtin:
		if !c.hasFlag("-v") {
			return c.run(c.rest, s, c.input), true
		}
		return ends(s, unknown), true
	case policy.Source:
		return c.sourceFile(), true
	}
	return result{}, false
}

// pushedFrom is the variable, of a name that no line can use, that holds the top of the folder stack.
const pushedFrom = "pushed from"

func (c *call) changeFolder(pushes bool) result {
	x := c.expander(c.scope, "")
	target := x.Get("HOME").Str
	if len(c.operands) > 0 {
		target = c.operands[len(c.operands)-1].value
	} else if pushes {
		target = unknown
	}
	if target == "-" {
		target = x.Get("OLDPWD").Str
	}
	dir := filepath.Clean(c.absolute(target))
	if isUnknown(c.absolute(target)) || pushes && strings.HasPrefix(target, "+") {
		dir = unknown
	} else if c.hasFlag("-P") {
		dir = c.real(target)
	}
	moved := c.scope.in(dir).with("OLDPWD", text(c.dir)).restored("PWD", &scope{})
	if pushes {
		moved = moved.with(pushedFrom, text(c.dir))
	}
	if c.isFolder(dir) && len(c.operands) <= 1 {
		return result{ok: moved}
	}
	return result{ok: moved, failed: c.scope}
}

func (c *call) isFolder(path string) bool {
	resolved := c.real(path)
	info, err := os.Stat(resolved)
	return err == nil && info.IsDir() || c.folders[resolved]
}

func (c *call) setOptions(name string, args []string) *scope {
	if name == "set" && len(args) == 0 {
		c.noteReason(askUnlessExactRule, "environment")
	}
	for i, arg := range args {
		isOption := len(arg) > 1 && strings.ContainsAny(arg[:1], "-+") && arg != "--"
		exportsAll := isOption && strings.ContainsAny(arg, "ak") || arg == "allexport" || arg == "keyword"
		if exportsAll || isUnknown(arg) {
			c.noteReason(alwaysAsk, "shell")
		}
		if !isOption && (i == 0 || !strings.HasSuffix(args[i-1], "o")) {
			name = "shift"
		}
	}
	if name == "shift" {
		return c.scope.with("@", text(unknown))
	}
	return c.scope
}

// forget follows the commands that give variables a value from elsewhere.
func (c *call) forget(name string) *scope {
	value := taint(c.input)
	// A line from a list of files is one of those files.
	line := strings.TrimSpace(c.input)
	isListedFile := strings.Contains(line, anyName) && !strings.Contains(line, "\n")
	if name == "read" && len(c.operands) == 1 && isListedFile {
		value = line
	}
	s := c.scope
	for _, variable := range c.withRole(policy.Assigned) {
		if !syntax.ValidName(variable) {
			c.needsValue()
		}
		s = c.assign(s, variable, text(value), false)
	}
	return s
}

// shell judges code that a command hands to a shell.
func (c *call) shell(code string, s *scope) result {
	if isUnknown(code) {
		c.needsCode(code)
	}
	input := c.input
	if input == code {
		input = ""
	}
	return c.script(code, s, input)
}

// sourceFile follows `source FILE`, after which any variable may have changed.
func (c *call) sourceFile() result {
	path := c.rest[0]
	if code, written := c.files[c.real(path)]; written {
		return c.shell(code, c.scope)
	}
	inner, inHome := strings.CutPrefix(filepath.ToSlash(c.absolute(path)), filepath.ToSlash(c.paths.Home)+"/")
	if !inHome || !policy.InList("profiles", inner) {
		c.runScript("sh", c.rest)
	}
	return ends(c.scope, unknown)
}
