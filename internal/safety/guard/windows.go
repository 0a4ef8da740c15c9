package guard

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/devinify/devinify/internal/safety/guard/winshell"
)

// windowsScript judges a line of PowerShell or cmd. Only simple commands can pass,
// but the commands inside any other syntax are followed too, for their effects.
func (e *evaluation) windowsScript(shell Shell, source string, s *scope) result {
	if len(source) > MaxLineBytes {
		e.spend(maxSteps + 1)
		return result{}
	}
	commands, err := winshell.Parse(source, winshell.Options{Cmd: shell == Cmd, Variable: e.windowsVariable, Unknown: unknown})
	if err != nil {
		e.report(alwaysAsk, source, "cannot be read as "+shell.String()+": "+err.Error())
	}
	return e.windowsList(shell, commands, s)
}

func (e *evaluation) windowsVariable(name string) string {
	name = strings.ToUpper(name)
	switch name {
	case "NULL":
		return "/dev/null"
	case "TRUE", "FALSE":
		return strings.ToLower(name)
	case "HOME", "ENV:HOME", "ENV:USERPROFILE":
		return cmp.Or(e.paths.Home, unknown)
	case "ENV:TEMP", "ENV:TMP":
		return os.TempDir()
	case "PWD", "ENV:CD":
		return "."
	}
	if isSecretVariable(strings.TrimPrefix(name, "ENV:")) {
		return secret
	}
	return unknown
}

func (e *evaluation) windowsList(shell Shell, commands []winshell.Command, s *scope) result {
	last := result{ok: s}
	for _, command := range commands {
		input := ""
		if command.Join == winshell.Pipe {
			input = cmp.Or(last.output, unknown)
		} else {
			e.pipelineStart = len(e.reads)
		}
		next := func(s *scope) result {
			return e.inEachFolder(s, func(s *scope) result { return e.windowsStatement(shell, command, s, input) })
		}
		switch command.Join {
		case winshell.And:
			r := e.branch(last.ok, s, next)
			last = result{r.ok, merge(last.failed, r.failed), r.output}
		case winshell.Or:
			r := e.branch(last.failed, s, next)
			last = result{merge(last.ok, r.ok), r.failed, r.output}
		default:
			last = e.branch(last.after(), s, next)
		}
	}
	return last
}

var (
	// Windows PowerShell has no &&, so agents write `a; if ($?) { b }`.
	afterSuccess = lazy(`(?i)^\(\s*(!|-not )?\s*(\$\?|\$LASTEXITCODE\s+-(eq|ne)\s+0)\s*\)$`)
	// A filter such as { $_.Name -like '*.go' }.
	comparison = lazy(`^\{(\s*(\$_(\.\w+)*|-[a-zA-Z]+|!|\d\w*|'[^']*'|"[^"$` + "`" + `]*"))+\s*\}$`)
)

func (e *evaluation) windowsStatement(shell Shell, command winshell.Command, s *scope, input string) result {
	defer e.ascend()
	if !e.descend() || !e.spend(len(command.Words)) {
		return ends(s, unknown)
	}
	words := command.Words
	var output string
	switch {
	case isSimpleCondition(command):
		words = nil
		s = e.windowsGroups(shell, command.Groups[1:], s)
	case len(command.Groups) == 1 && isFilter(command):
		words = words[:1]
	case len(command.Groups) > 0:
		s = e.windowsGroups(shell, command.Groups, s)
		e.report(alwaysAsk, written(command), "is more than a simple command, and the guard follows no more of "+shell.String())
	}
	r := ends(s, "")
	if command.IsValue {
		output = e.windowsValue(command)
	} else if len(words) > 0 {
		r = e.windowsCommand(shell, words, s, input)
		output = taint(r.output)
	}
	for _, redirect := range command.Redirects {
		e.windowsRedirect(redirect, s, taint(output))
	}
	if command.Assigns != "" {
		return ends(e.windowsAssignment(command, cmp.Or(r.after(), s), output), "")
	}
	return r
}

func (e *evaluation) windowsGroups(shell Shell, groups []winshell.Group, s *scope) *scope {
	for _, group := range groups {
		s = merge(s, e.windowsList(shell, group.Commands, s).after())
	}
	return s
}

func written(command winshell.Command) string {
	var sources []string
	for _, word := range command.Words {
		sources = append(sources, word.Source)
	}
	return strings.Join(sources, " ")
}

// isSimpleCondition reports whether a command is `if ($?) {...}`, with or without `else {...}`.
func isSimpleCondition(command winshell.Command) bool {
	if len(command.Groups) < 2 || len(command.Groups) > 3 || !afterSuccess().MatchString(command.Groups[0].Source) {
		return false
	}
	skeleton := written(command)
	for _, group := range command.Groups {
		skeleton = strings.Replace(skeleton, group.Source, group.Source[:1], 1)
	}
	skeleton = strings.ToLower(strings.ReplaceAll(skeleton, " ", ""))
	return skeleton == "if({" || skeleton == "if({else{"
}

func isFilter(command winshell.Command) bool {
	if len(command.Words) != 2 || !comparison().MatchString(command.Words[1].Source) {
		return false
	}
	return slices.Contains([]string{"where-object", "where", "?"}, strings.ToLower(command.Words[0].Source))
}

// windowsValue judges a statement that is a string or a variable, which PowerShell prints.
func (e *evaluation) windowsValue(command winshell.Command) string {
	if len(command.Words) != 1 {
		e.report(alwaysAsk, written(command), "is an expression, which the guard does not follow")
		return unknown
	}
	value := command.Words[0].Text()
	if holdsSecret(value) {
		e.report(askUnlessExactRule, written(command), "prints a credential")
	}
	return value
}

func (e *evaluation) windowsAssignment(command winshell.Command, s *scope, value string) *scope {
	name, isEnvironment := strings.CutPrefix(strings.ToUpper(command.Assigns), "ENV:")
	if isEnvironment {
		return e.setEnvironment(s, name, value)
	}
	// Some variables change what later commands do, such as $PSDefaultParameterValues.
	if name != "ERRORACTIONPREFERENCE" && name != "PROGRESSPREFERENCE" {
		e.report(alwaysAsk, "$"+command.Assigns+" = "+written(command), "sets a variable, which the guard does not follow")
	}
	return s
}

func (e *evaluation) setEnvironment(s *scope, name, value string) *scope {
	// The guard takes these for constants.
	isAssumed := slices.Contains([]string{"USERPROFILE", "TEMP", "TMP", "CD", "COMSPEC", "PATHEXT", "PSMODULEPATH"}, name)
	if isAssumed || !syntax.ValidName(name) {
		e.report(alwaysAsk, name+"="+value, "sets a variable that the guard does not follow")
	}
	variable := text(value)
	variable.Exported = true
	return e.assign(s, name, variable, false)
}

func (e *evaluation) windowsRedirect(r winshell.Redirect, s *scope, output string) {
	operator := ">"
	if r.Input {
		operator = "<"
	}
	c := e.newCall([]string{operator, r.Path}, s, "")
	path := c.windowsPath(r.Path)
	if hasColonOrShortName(path) || strings.ContainsAny(path, "*?[") {
		c.needsValue()
	}
	if r.Input {
		c.read(path)
		return
	}
	c.recordWrite(path)
	c.write(path)
	c.receive(path, output, r.Appends)
}

// nestedWindowsShell follows `cmd /c LINE` and `powershell -Command LINE`, and reports whether the call is such.
func (c *call) nestedWindowsShell(name string) bool {
	shell := PowerShell
	if name == "cmd" {
		shell = Cmd
	}
	for args := c.argv[1:]; len(args) > 1; args = args[1:] {
		switch strings.ToLower(strings.TrimLeft(args[0], "-/")) {
		case "d", "s", "q", "noprofile", "nologo", "noninteractive":
		case "executionpolicy":
			args = args[1:]
		case "file":
			c.runScript("other", c.nativeArguments(args[1:]))
			return true
		case "c", "command":
			code := strings.Join(args[1:], " ")
			if isUnknown(code) || code == "-" {
				c.needsCode(code + c.input)
			}
			c.wrapped++ // the outer shell has taken its quotes
			c.windowsScript(shell, code, c.scope.forChild())
			c.wrapped--
			return true
		default:
			return false
		}
	}
	return false
}
