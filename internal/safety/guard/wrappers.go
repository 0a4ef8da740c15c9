package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// applyRest judges the command or script that a wrapper runs.
func (c *call) applyRest() {
	switch role := c.restParam.Role; role {
	case policy.Environment:
		c.wrapWithVariables(c.rest)
	case policy.Joined:
		c.output = c.shell(strings.Join(c.rest, " "), c.scope.forChild()).output
	case policy.Xargs:
		c.xargs(c.rest)
	case policy.Script:
		c.runScript(c.restParam.Detail, c.rest)
	case policy.Package, policy.Module, policy.Bin:
		c.runPackage(role, c.rest)
	default:
		c.wrap(c.rest)
	}
}

func (c *call) wrapWithVariables(argv []string) {
	for i, word := range argv {
		if name, value, ok := cutAssignment(word); ok {
			c.scope = c.assign(c.scope, name, text(value), true)
		} else if word != "-" {
			c.wrap(argv[i:])
			return
		}
	}
	c.noteReason(askUnlessExactRule, c.entry.Alone)
}

func (c *call) wrap(argv []string) { c.output = c.run(argv, c.scope, c.input).output }

func (c *call) xargs(argv []string) {
	items := strings.Fields(c.input)
	splitsAtSpaces := !strings.ContainsAny(c.input, "\"'\\\x00") && len(c.withRole(policy.Read, policy.Delimiter)) == 0
	if len(items) == 0 || isUnknown(c.input) || !splitsAtSpaces {
		items = []string{taint(c.input), taint(c.input)}
	}
	c.input = ""
	c.guessed = c.guessed || c.standIns > 0
	placeholders := c.withRole(policy.Placeholder)
	if len(placeholders) == 0 && c.hasFlag("-i") {
		placeholders = []string{"{}"}
	}
	if len(placeholders) == 0 {
		c.wrap(slices.Concat(argv, items))
		c.output = taint(c.output)
		return
	}
	// A placeholder takes a whole line, which may be more than one item.
	for _, item := range slices.Compact(append(items, strings.Join(items, " "))) {
		if !strings.Contains(item, " ") || !marked(item) || isUnknown(item) {
			c.wrap(replaced(argv, placeholders[0], item))
		}
	}
	c.output = taint(c.output)
}

// runPackage judges what npx, `python -m` or `pnpm NAME` would run: a program
// that the policy knows, or else something of the project's own.
func (c *call) runPackage(role policy.Role, argv []string) {
	name := withoutVersion(argv[0])
	unversioned := append([]string{name}, argv[1:]...)
	isScoped := strings.HasPrefix(name, "@")
	known := c.program(programName(name)) != nil
	switch {
	case marked(name):
		c.needsCode(name)
	case isScoped && !known && !strings.Contains(name, "/create"):
		c.note(unrecognized, "runs a package that the guard does not know")
	case known && (isScoped || !strings.Contains(name, "/")):
		c.wrap(unversioned)
	case role != policy.Module && languageOf(name) != "":
		c.runScript("", argv)
	case c.isOwnPackage(role, name):
		if isGenerator(name) && (slices.Contains(argv, "--force") || slices.Contains(argv, "--overwrite")) {
			c.noteReason(askUnlessExactRule, "overwrites")
		}
		c.recordRun(bareInvocation(unversioned))
		c.taskName(name)
		c.scriptArguments(name, argv[1:])
	case role == policy.Module:
		// A module is judged as its package is.
		top, _, _ := strings.Cut(name, ".")
		c.wrap(append([]string{top}, argv[1:]...))
	default:
		c.wrap(argv)
	}
}

func withoutVersion(name string) string {
	if at := strings.LastIndexAny(name, "@="); at > 0 && !strings.ContainsAny(name[at:], ":/") {
		return strings.TrimRight(name[:at], "=")
	}
	return name
}

func isGenerator(name string) bool { return strings.HasPrefix(path.Base(name), "create") }

func (c *call) isOwnPackage(role policy.Role, name string) bool {
	switch role {
	case policy.Package:
		return isGenerator(name) || c.exists("node_modules/.bin/"+name, ".venv/bin/"+name)
	case policy.Module:
		top, _, _ := strings.Cut(name, ".")
		return c.exists(top, top+".py", "src/"+top)
	default:
		return true
	}
}
