package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// applyRest judges the command or script that a wrapper runs.
func (c *command) applyRest() {
	switch role := c.RestParam.Role; role {
	case policy.Environment:
		c.wrapWithVariables(c.Rest)
	case policy.Joined:
		c.shellArgument(strings.Join(c.Rest, " "))
	case policy.Xargs:
		c.xargs(c.Rest)
	case policy.Script:
		c.runScript(c.RestParam.Detail, c.Rest)
	case policy.Package, policy.Module, policy.Bin:
		c.runPackage(role, c.Rest)
	default:
		c.wrap(c.Rest)
	}
}

// nest sets what the commands that this one runs inherit, and returns what to restore afterwards.
func (c *command) nest() (outer nesting) {
	outer = c.nesting
	c.language = Bash
	// An unlisted flag, such as npx's --workspace, may choose another folder.
	c.indirect = c.indirect || !c.Entry.Has(policy.Direct) || len(c.Of(policy.Mention)) > 0
	c.confined = c.confined || c.Entry.Has(policy.Confines)
	return outer
}

func (c *command) wrap(argv []string) {
	defer c.restore(c.nest())
	c.output = c.Run(argv, c.scope, c.input).Output
}

func (c *command) wrapWithVariables(argv []string) {
	for i, word := range argv {
		if name, value, ok := shell.CutAssignment(word); ok {
			c.Assign(name, value, c.scope, false)
			c.scope = c.scope.With(name, value, true)
		} else if word != "-" {
			c.wrap(argv[i:])
			return
		}
	}
	c.askFor(c.Entry.Alone)
}

// shellArgument judges an argument that a new shell runs.
func (c *command) shellArgument(code string) {
	defer c.restore(c.nest())
	// Our own tools store what a flag gives them, as with --check.
	c.stored = c.stored || c.Program.Has(policy.OurTool) && !slices.Contains(c.Words(), code)
	arguments := []string{shell.Unknown}
	if given := c.Of(policy.Any); len(given) > 0 && c.Program.Stdin.Role == policy.Shell {
		arguments = given[1:] // sh -c CODE NAME ARGS...
	}
	s := c.scope.ForChild()
	if c.name == "trap" {
		s = c.scope
	}
	c.output = c.shellCode(code, s.WithArguments(arguments...)).Output
}

func (c *command) shellCode(code string, s *shell.Scope) shell.Result {
	c.isKnownCode(code)
	input := c.input
	if input == code {
		input = ""
	}
	return c.script(Bash, code, s, input)
}

func (c *command) xargs(argv []string) {
	items := strings.Fields(c.input)
	isPlain := !strings.ContainsAny(c.input, "\"'\\\x00") && len(c.Of(policy.Read)) == 0 && !c.HasFlag("-d")
	if len(items) == 0 || shell.IsUnknown(c.input) || !isPlain {
		items = []string{shell.Taint(c.input), shell.Taint(c.input)}
	}
	c.input = ""
	placeholders := c.Of(policy.Placeholder)
	if c.HasFlag("-i") {
		placeholders = append(placeholders, "{}")
	}
	if len(placeholders) == 0 {
		c.wrap(slices.Concat(argv, items))
		c.output = shell.Taint(c.output)
		return
	}
	for _, item := range slices.Compact(items) {
		c.wrap(replaced(argv, placeholders[0], item))
	}
	c.output = shell.Taint(c.output)
}

func replaced(words []string, placeholder, value string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, placeholder, value)
	}
	return words
}

// runPackage judges what npx, `python -m` or `pnpm NAME` would run: a program
// that the policy knows, or else something of the project's own.
func (c *command) runPackage(role policy.Role, argv []string) {
	name := argv[0]
	if at := strings.LastIndexAny(name, "@="); at > 0 && !strings.ContainsAny(name[at:], ":/") {
		name = strings.TrimRight(name[:at], "=") // without its version
	}
	top := name
	if role == policy.Module {
		top, _, _ = strings.Cut(name, ".") // a module is judged as its package is
	}
	var isOwn bool
	switch role {
	case policy.Package:
		isOwn = strings.HasPrefix(path.Base(name), "create") || c.exists("node_modules/.bin/"+name, ".venv/bin/"+name)
	case policy.Module:
		isOwn = c.exists(top, top+".py", "src/"+top)
	default:
		isOwn = true
	}
	switch {
	case !c.isKnownCode(name):
	case c.Knows(programName(name)) && (strings.HasPrefix(name, "@") || !strings.Contains(name, "/")):
		c.wrap(append([]string{name}, argv[1:]...))
	case role != policy.Module && languageOf(name) != "":
		c.runScript("", argv)
	case isOwn:
		c.checkTaskName(name)
		c.runUnseen(append([]string{name}, argv[1:]...))
	default:
		c.wrap(append([]string{top}, argv[1:]...))
	}
}
