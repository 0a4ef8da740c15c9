package guard

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// A command is one program with its arguments expanded and read.
type command struct {
	*inspection
	*policy.Args
	name  string // as the policy knows it
	argv  []string
	scope *shell.Scope
	dir   string // where it works, which a flag such as git's -C can change
	input string

	isWindowsOwn        bool      // it is one of PowerShell's or cmd's own commands
	allowed, wouldAllow ruleMatch // among the rules that count, and among those that await trust
	output              string    // of the command or script that it wraps
}

// Run judges a command.
func (in *inspection) Run(argv []string, s *shell.Scope, input string) shell.Result {
	defer in.walker.Descend()()
	defer in.restore(in.nesting)
	in.walker.Spend(len(argv))
	c := &command{inspection: in, name: programName(argv[0]), argv: argv, scope: s, dir: s.Dirs[0], input: input}
	entry := c.parse()
	c.matchRules()
	if c.name != "test" && c.name != "[" && slices.ContainsFunc(argv, shell.HoldsSecret) {
		c.ask("is given a credential")
	}
	switch {
	case shell.Marked(c.name) || shell.IsUnknown(argv[0]):
		c.isKnownCode(shell.Taint(argv[0]))
	case entry == nil && c.isFile(argv[0]):
		c.runScript("", argv)
	case c.asksForHelp():
	case entry == nil:
		c.note(unrecognized, "is not a program that the guard knows")
		c.judge()
	default:
		if result, isBuiltin := c.builtin(); isBuiltin {
			return result
		}
		c.judge()
		return shell.Ends(s, c.printed())
	}
	return shell.Ends(s, shell.Taint(input, c.output))
}

// parse reads the arguments, and returns the program's policy if it has one.
func (c *command) parse() *policy.Entry {
	if entry := c.parseWindows(); entry != nil {
		return entry
	}
	words := c.argv[1:]
	if alias := policy.ProgramAlias(c.name); len(alias) > 0 {
		c.name, words = alias[0], slices.Concat(alias[1:], words)
	}
	entry := c.policyOf(c.name)
	// A file such as ./test only shares its name with the installed program.
	if entry == nil || c.isFile(c.argv[0]) && !entry.Has(policy.Local) && !c.isProgramFolder(path.Dir(c.argv[0])) {
		c.Args = new(policy.Entry).Parse("", words, false)
		return nil
	}
	c.Args = entry.Parse(c.name, words, c.input != "")
	return entry
}

// isFile reports whether a program is named by its path, and is not one that is installed outside the project.
func (c *command) isFile(program string) bool {
	isInstalled := func() bool { return c.isProgramFolder(path.Dir(program)) && !c.inProject(c.resolve(program)) }
	return strings.ContainsAny(program, `/\`) && !isInstalled()
}

func (c *command) asksForHelp() bool {
	last := c.argv[len(c.argv)-1]
	return len(c.argv) == len(c.Subcommands)+2 && (last == "--version" || last == "--help" && !c.Entry.Denies)
}

// judge applies the policy.
func (c *command) judge() {
	c.dir = c.workDir()
	c.scope = c.scope.In(c.dir)
	waived := slices.ContainsFunc(c.Flags, func(f policy.Flag) bool { return f.Waives }) || c.onlyLooksAtCloud()
	if c.Entry.Denies {
		c.noteReason(alwaysDeny, c.Entry.Reason)
	} else if !waived {
		c.noteReason(byPurpose, c.Entry.Reason)
	}
	for _, f := range c.Flags {
		c.askFor(f.Reason)
	}
	if c.Program.Has(policy.OurTool) {
		c.checkSettings()
	}
	for _, arg := range slices.Concat(c.Values, c.Operands) {
		c.apply(arg)
	}
	c.checkFlagsAreKnown()
	stdin := c.Entry.Stdin
	switch {
	case c.Rest != nil:
		c.applyRest()
	case stdin.Role != "" && c.input != "" && len(c.Of(stdin.Role, policy.PatchFile, policy.SQLFile)) == 0:
		c.apply(policy.Arg{Param: stdin, Value: c.input})
	case len(c.Operands) == 0 && len(c.Of(policy.Read)) == 0 && !waived:
		c.askFor(c.Entry.Alone)
	}
	if !c.Entry.Pure {
		c.checkConventions()
		c.checkWrite(".")
	}
	c.unstashed = c.unstashed || c.Entry.Has(policy.Unstashes)
}

func (c *command) workDir() string {
	dir := c.scope.Dirs[0]
	for _, chosen := range c.Of(policy.Dir) {
		dir = absolute(dir, chosen)
	}
	if shell.IsUnknown(dir) {
		return shell.Unknown
	}
	return dir
}

func (c *command) checkFlagsAreKnown() {
	// An unknown value could be any flag.
	for _, operand := range c.Operands {
		if operand.Role != policy.Any && shell.StartsUnknown(operand.Value) {
			c.isKnown(operand.Value)
		}
	}
	for _, flag := range c.Spellings {
		if shell.StartsUnknown(strings.TrimLeft(flag, "-")) {
			c.isKnown(flag)
		}
	}
	// A script's name cannot have been a flag's value.
	runsFile := c.RestParam.Role == policy.Script && (c.exists(c.Rest[0]) || languageOf(c.Rest[0]) != "")
	if c.Doubtful != "" && !runsFile {
		c.note(unrecognized, fmt.Sprintf("has a flag, %s, that the guard does not know", shorten(c.Doubtful)))
	}
}

// checkSettings judges the variables that reach one of our own tools.
func (c *command) checkSettings() {
	for _, name := range c.scope.Exported() {
		if !policy.InList("harmless-variables", name) {
			c.note(alwaysAsk, "is given "+name+", and a setting can choose the host that gets your keys")
		}
	}
}

// programName is the name under which the policy knows a program: python for /usr/bin/python3.12.
func programName(word string) string {
	name := strings.TrimPrefix(fileName(word), "$") // $NAME is a variable's policy
	if base := strings.TrimRight(name, "0123456789.-"); policy.InList("versioned", base) {
		return base
	}
	if strings.HasPrefix(name, "mkfs.") {
		return "mkfs"
	}
	return name
}

// fileName is a program's name without its folder. The scope of an npm package is no folder.
func fileName(word string) string {
	if strings.HasPrefix(word, "@") {
		return word
	}
	name := strings.ToLower(path.Base(word))
	if extension := path.Ext(name); extension == ".exe" || extension == ".cmd" || extension == ".bat" {
		return strings.TrimSuffix(name, extension)
	}
	return name
}
