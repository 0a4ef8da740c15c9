package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/winshell"
)

// windowsCommand judges one of the shell's own commands, or a program.
func (e *evaluation) windowsCommand(shell Shell, words []winshell.Word, s *scope, input string) result {
	if shell == Cmd {
		words = splitCmdName(words)
	}
	name := strings.ToLower(words[0].Text())
	c := e.newCall([]string{words[0].Text()}, s, input)
	if shell == PowerShell {
		c.root = policy.PowerShell(name)
	}
	if c.root == nil {
		c.root = policy.Cmd(strings.TrimSuffix(name, ".exe"))
	}
	e.spend(10)
	if c.root == nil {
		return c.windowsProgram(words)
	}
	c.entry = c.root
	if inner := cmdBody(words); len(inner) > 0 && e.spend(len(inner)) {
		e.windowsCommand(shell, inner, s, input)
	}
	if name == "call" {
		return ends(s, unknown)
	}
	c.argv = append(c.argv, c.builtinArguments(words[1:])...)
	c.parse()
	c.applyWindowsRules()
	c.flagNames = append(c.flagNames, "-i") // searches ignore case
	c.checkBuiltinArguments()
	switch first := c.root.Aliases[0]; first {
	case "cd", "pushd", "popd", "exit":
		if first == "cd" && len(c.operands) == 0 && shell == Cmd {
			return ends(s, unknown)
		}
		r, _ := c.builtin(first)
		return r
	case "set":
		if variable, value, ok := strings.Cut(strings.Join(c.argv[1:], " "), "="); ok {
			return ends(e.setEnvironment(s, strings.ToUpper(variable), value), "")
		}
	}
	c.judge()
	return ends(s, c.printed())
}

// cmdBody returns the command that cmd's call, if or for runs.
func cmdBody(words []winshell.Word) []winshell.Word {
	position := func(names ...string) int {
		return slices.IndexFunc(words, func(w winshell.Word) bool { return slices.Contains(names, strings.ToLower(w.Source)) })
	}
	start := len(words)
	switch strings.ToLower(words[0].Source) {
	case "call":
		start = 1
	case "for":
		if do := position("do"); do > 0 {
			start = do + 1
		}
	case "if":
		if test := position("exist", "defined", "errorlevel", "==", "equ", "neq"); test > 0 {
			start = test + 2
		} else if test := slices.IndexFunc(words, func(w winshell.Word) bool { return strings.Contains(w.Source, "==") }); test > 0 {
			start = test + 1
		}
	}
	return words[min(start, len(words)):]
}

// splitCmdName parts cmd's own commands from what follows them with no space, as in cd.. and dir/b.
func splitCmdName(words []winshell.Word) []winshell.Word {
	first := words[0].Text()
	end := strings.IndexAny(first, `/\.:`)
	if end <= 0 || strings.EqualFold(first[end:], ".exe") {
		return words
	}
	if first[end] != '/' && policy.Cmd(strings.ToLower(first[:end])) == nil {
		return words
	}
	parts := []winshell.Word{{Items: []string{first[:end]}}, {Items: []string{first[end:]}}}
	return append(parts, words[1:]...)
}

// windowsProgram judges a program as it is judged under bash, with its paths in bash's form.
func (c *call) windowsProgram(words []winshell.Word) result {
	var argv []string
	for _, word := range words {
		if strings.Contains(word.Source, ", ") {
			argv = append(argv, word.Items...)
		} else {
			argv = append(argv, word.Text())
		}
	}
	c.argv = argv
	program := c.windowsPath(argv[0])
	if policy.InList("shells", programName(program)) {
		return c.run(append([]string{program}, argv[1:]...), c.scope, c.input)
	}
	// PowerShell reads MODULE\COMMAND as one of its own commands.
	extension := strings.ToLower(path.Ext(program))
	isFile := strings.HasPrefix(program, ".") || extension == ".ps1" || slices.Contains(windowsExtensions, extension)
	if strings.Contains(program, "/") && !isFile && !c.isProgramFolder(path.Dir(program)) {
		c.note(unrecognized, "is not a program that the guard knows")
	}
	argv = c.nativeArguments(argv)
	// Most programs on Windows expand wildcards by themselves.
	expanded := argv[:1:1]
	for _, arg := range argv[1:] {
		expanded = append(expanded, c.withMatches(arg)...)
	}
	return c.run(expanded, c.scope, c.input)
}

func (c *call) nativeArguments(args []string) []string {
	converted := make([]string, len(args))
	for i, arg := range args {
		converted[i] = c.windowsPath(arg)
	}
	return converted
}

// builtinArguments puts the arguments of a shell's own command in the form that the policy describes.
func (c *call) builtinArguments(words []winshell.Word) []string {
	var args []string
	flag := "" // the one just ahead, which is repeated for each of its values
	for _, word := range words {
		items := word.Items
		switch first := items[0]; {
		case c.root.Has(policy.SlashFlags) && strings.HasPrefix(word.Source+first, "/"):
			args = append(args, slashFlags(word.Text())...)
			continue
		case !word.Quoted && len(first) > 1 && first[0] == '-':
			name, value, hasValue := strings.Cut(first, ":")
			flag = strings.ToLower(name)
			args = append(args, flag)
			if !hasValue || value == "true" || value == "false" {
				continue
			}
			items = append([]string{value}, items[1:]...)
		}
		var values []string
		for _, item := range items {
			values = append(values, c.withMatches(c.windowsPath(item))...)
		}
		for i, value := range values {
			if i > 0 && flag != "" {
				args = append(args, flag)
			}
			if strings.HasPrefix(value, "-") {
				value = "./" + value
			}
			args = append(args, value)
		}
		flag = ""
	}
	return args
}

// slashFlags turns /s/q into -s -q, and /c:text into -c=text.
func slashFlags(word string) []string {
	names, value, hasValue := strings.Cut(word[1:], ":")
	var flags []string
	for name := range strings.SplitSeq(strings.ToLower(names), "/") {
		flags = append(flags, "-"+name)
	}
	if hasValue {
		flags[len(flags)-1] += "=" + value
	}
	return flags
}

func (c *call) checkBuiltinArguments() {
	if slices.ContainsFunc(c.argv, holdsSecret) {
		c.note(askUnlessExactRule, "is given a credential")
	}
	for _, arg := range slices.Concat(c.values, c.operands) {
		isPath := !slices.Contains([]policy.Role{policy.Text, policy.Pattern, policy.URL, policy.Code}, arg.Role)
		if isPath && !c.root.Has(policy.NoFlags) && hasColonOrShortName(arg.value) {
			c.note(askUnlessExactRule, "names "+shorten(arg.value)+", which may be the environment, the registry or another file")
		}
	}
}

// applyWindowsRules is applyRules for a command that has several names, and whose flags have.
func (c *call) applyWindowsRules() {
	in := c.invocation()
	in.flags = append(in.flags, c.flagNames...)
	in.ignoresCase = true
	for i, word := range in.words {
		in.words[i] = strings.ToLower(word)
	}
	for _, alias := range c.root.Aliases {
		in.program, in.name = alias, alias
		c.recordRun(in)
	}
	c.matchAllowRules()
}
