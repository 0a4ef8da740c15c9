package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// programName is the name under which the policy knows a program: python for /usr/bin/python3.12.
func programName(word string) string {
	name := fileName(word)
	switch base := strings.TrimRight(name, "0123456789.-"); base {
	case "python", "pip", "php", "ruby", "gcc", "g++", "clang":
		return base
	}
	if strings.HasPrefix(name, "mkfs.") {
		return "mkfs"
	}
	if name == "" || name[0] == '$' {
		return "\x00" // no program, and no variable
	}
	return name
}

// fileName is a program's name without its folder. The scope of an npm package is no folder.
func fileName(word string) string {
	if strings.HasPrefix(word, "@") {
		return word
	}
	name := strings.ToLower(path.Base(word))
	if extension := path.Ext(name); slices.Contains(windowsExtensions, extension) {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// onlySharesName reports whether the program is a file such as ./test, and not the installed program of that name.
func (c *call) onlySharesName() bool {
	return strings.ContainsAny(c.argv[0], `/\`) && !c.isProgramFolder(path.Dir(c.argv[0])) && !c.root.Has(policy.Local)
}

func (c *call) asksForHelp() bool {
	if len(c.argv) != len(c.subcommands)+2 {
		return false
	}
	last := c.argv[len(c.argv)-1]
	denied := c.entry != nil && c.entry.Outcome.Denies
	return last == "--version" || last == "--help" && !denied
}

func (c *call) unlistedProgram() {
	hasFolder := strings.ContainsAny(c.argv[0], `/\`)
	isInstalled := !hasFolder || c.isProgramFolder(path.Dir(c.argv[0])) && !c.inProject(c.real(c.argv[0]))
	switch {
	case isInstalled && c.asksForHelp():
	case hasFolder:
		c.runScript("", c.argv)
	default:
		c.note(unrecognized, "is not a program that the guard knows")
		for _, arg := range c.argv[1:] {
			c.looseArgument(arg)
		}
	}
}
