package guard

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
	"github.com/devinify/devinify/internal/safety/guard/winshell"
)

// fromWindows rewrites a line of PowerShell or cmd as bash. Only simple commands can pass.
func (in *inspection) fromWindows(line string) string {
	in.walker.Spend(len(line) / 16)
	in.walker.LooseGlobs = true
	bash, err := winshell.Translate(line, winshell.Options{Cmd: in.language == Cmd, Variable: in.windowsVariable})
	if err != nil {
		in.Ask(line, err.Error())
	}
	return bash
}

func (in *inspection) windowsVariable(name string) string {
	switch name {
	case "NULL":
		return "/dev/null"
	case "TRUE", "FALSE":
		return strings.ToLower(name)
	case "ENV:USERPROFILE":
		return cmp.Or(in.Home, shell.Unknown)
	case "ENV:TEMP", "ENV:TMP":
		return os.TempDir()
	case "PWD", "ENV:CD":
		return "."
	}
	return in.walker.Outside(strings.TrimPrefix(name, "ENV:"))
}

// parseWindows reads the arguments of a Windows shell's own command, and returns its policy, or nil for any other.
func (c *command) parseWindows() *policy.Entry {
	if c.language == Bash {
		return nil
	}
	name := strings.ToLower(c.argv[0])
	entry := cmp.Or(policy.Lookup(c.language.String(), name), policy.Lookup(Cmd.String(), strings.TrimSuffix(name, ".exe")))
	c.walker.Spend(10)
	if entry == nil {
		// MODULE\COMMAND is one of PowerShell's own, and del/q is one of cmd's.
		if strings.Contains(name, "/") && name[0] != '.' && path.Ext(name) == "" && !c.isProgramFolder(path.Dir(c.argv[0])) {
			c.Ask(c.argv[0], "is not a program that the guard knows")
		}
		return nil
	}
	var words []string
	for _, word := range c.argv[1:] {
		words = append(words, windowsFlags(word, entry.Has(policy.SlashFlags))...)
	}
	// The name keeps the few that change the shell, and no other, among the builtins.
	c.name, c.isWindowsOwn = "windows "+entry.Names[0], true
	if slices.Contains([]string{"cd", "pushd", "popd", "exit"}, entry.Names[0]) {
		c.name = entry.Names[0]
	}
	c.Args = entry.Parse("", words, c.input != "")
	for _, arg := range slices.Concat(c.Values, c.Operands) {
		isText := slices.Contains([]policy.Role{policy.Text, policy.Pattern, policy.URL, policy.Code}, arg.Role)
		if !isText && !entry.Has(policy.NoFlags) {
			c.checkWindowsPath(arg.Value)
		}
	}
	return entry
}

var (
	slashFlags = plain.Pattern(`^(/[\w?-]{1,2})+(:.*)?$`)
	// A colon but for a drive's, as in env: and a::$DATA, or a short name such as ENV~1.
	oddWindowsPath = plain.Pattern(`^.?:($|[^/])|..:|[^/]~\d`)
)

// windowsFlags spells a flag as the policy does: -Path:a becomes -path=a, and /s/q becomes -s and -q.
func windowsFlags(word string, slashes bool) []string {
	names, value, hasValue := strings.Cut(word, ":")
	var flags []string
	switch names = strings.ToLower(names); {
	case slashes && slashFlags().MatchString(word):
		flags = strings.Fields(strings.ReplaceAll(names, "/", " -"))
	case strings.HasPrefix(word, "-"):
		flags = []string{names}
	default:
		return []string{word}
	}
	if hasValue && value != "true" && value != "false" {
		flags[len(flags)-1] += "=" + value
	}
	return flags
}

func (c *command) checkWindowsPath(name string) {
	if c.language != Bash && oddWindowsPath().MatchString(name) {
		c.ask("names " + shorten(name) + ", which may be the environment, the registry or another file")
	}
}

// windowsShell follows `cmd /c LINE` and `powershell -Command LINE`, and reports whether the command is such.
func (c *command) windowsShell() bool {
	language := PowerShell
	if c.name == "cmd" {
		language = Cmd
	}
	for args := c.argv[1:]; len(args) > 1; args = args[1:] {
		switch strings.ToLower(strings.TrimLeft(args[0], "-/")) {
		case "d", "s", "q", "noprofile", "nologo", "noninteractive":
		case "executionpolicy":
			args = args[1:]
		case "file":
			c.runScript("other", args[1:])
			return true
		case "c", "command":
			code := strings.Join(args[1:], " ")
			if code == "-" {
				code = shell.Taint(c.input)
			}
			c.isKnownCode(code)
			c.indirect = true // the outer shell has taken its quotes
			c.script(language, code, c.scope.ForChild(), "")
			return true
		default:
			return false
		}
	}
	return false
}
