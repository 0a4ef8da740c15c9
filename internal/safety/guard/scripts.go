package guard

import (
	"cmp"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// runScript judges the running of a file. A project's script is trusted, and judged by its name
// and arguments. One that the line writes, or that lies in the temp folder, is read.
func (c *command) runScript(language string, argv []string) {
	file, resolved := argv[0], c.resolve(argv[0])
	code, inSight := c.written[resolved]
	language = cmp.Or(language, languageOf(file), "sh")
	isOwn := c.inProject(resolved) || c.isProgramFolder(path.Dir(file)) && c.inProject(filepath.Clean(absolute(c.dir, file)))
	switch {
	case file == "-" || file == "/dev/stdin":
		code, inSight = cmp.Or(c.input, shell.Unknown), true
	case shell.IsUnknown(resolved) || shell.IsList(resolved) && !isOwn || strings.Contains(file, "://"):
		c.isKnownCode(shell.Taint(file))
	case inSight:
	case isOwn:
		c.runOwnScript(argv)
		return
	case c.tempFolderOf(resolved) != "":
		code, inSight = c.smallText(c.outsideSandbox(resolved))
		if inSight {
			break
		}
		fallthrough
	default:
		c.note(byPurpose, "runs "+shorten(file)+", which is outside the project")
	}
	if inSight && isShellScript(language, code) {
		defer c.restore(c.nest())
		c.output = c.shellCode(code, c.scope.ForChild().WithArguments(argv[1:]...)).Output
		return
	}
	if inSight {
		c.inlineCode(language, code)
	}
	c.runUnseen(argv)
}

func (c *command) runOwnScript(argv []string) {
	file, name := argv[0], programName(argv[0])
	c.read(file)
	if entry := c.policyOf(name); entry != nil && entry.Has(policy.Local) {
		c.wrap(append([]string{name}, argv[1:]...))
		return
	}
	if !policy.InList("scratch-scripts", path.Base(file)) {
		c.checkTaskName(path.Base(file))
	}
	c.runUnseen(argv)
}

// runUnseen judges a script by its arguments, as a command that no policy describes. This command's allow rule covers it.
func (c *command) runUnseen(argv []string) {
	defer c.restore(c.nesting)
	script := *c
	script.name, script.argv = programName(argv[0]), argv
	script.Args = new(policy.Entry).Parse("", argv[1:], false)
	if argv[0] != c.argv[0] {
		script.record()
	}
	for i, arg := range argv[1:] {
		// After a flag it may be that flag's value, such as the name of a test.
		followsFlag := i > 0 && strings.HasPrefix(argv[i], "-") && argv[i] != "--"
		isWord := arg != "--release" && !strings.ContainsAny(arg, "/. ")
		if isWord && !followsFlag && !policy.InList("test-runners", path.Base(argv[0])) {
			c.checkTaskName(arg)
		}
	}
	script.judge()
}

// outsideSandbox returns where the guard finds a file that a confined command sees in its own temp folder.
func (c *command) outsideSandbox(path string) string {
	store, err := config.CachePath("sandbox")
	rest, inTemp := strings.CutPrefix(path, "/tmp/")
	if !c.confined || runtime.GOOS != "linux" || err != nil || !inTemp {
		return path
	}
	return filepath.Join(config.SandboxState(store, c.Root, "tmp"), rest)
}

func languageOf(file string) string {
	switch path.Ext(file) {
	case ".sh", ".bash":
		return "sh"
	case ".py":
		return "python"
	case ".js", ".mjs", ".cjs", ".ts", ".mts", ".tsx":
		return "js"
	case ".ps1", ".bat", ".cmd":
		return "other"
	}
	return ""
}

func isShellScript(language, code string) bool {
	first, _, _ := strings.Cut(code, "\n")
	return language == "sh" && (!strings.HasPrefix(first, "#!") || strings.Contains(first, "sh"))
}
