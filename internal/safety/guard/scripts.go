package guard

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/devinify/devinify/internal/safety/guard/policy"
)

func (c *call) restIsFile() bool {
	return c.restParam.Role == policy.Script && (c.exists(c.rest[0]) || languageOf(c.rest[0]) != "")
}

// runScript judges the running of a file. The project's own scripts are
// trusted; one that the line writes, or that lies in the temp folder, is read.
func (c *call) runScript(language string, argv []string) {
	file := argv[0]
	if c.argv[0] != file {
		c.recordRun(bareInvocation(argv))
	}
	code, inSight := c.files[c.real(file)]
	isListedOutside := marked(c.absolute(file)) && !c.inProject(c.real(file))
	isStdin := file == "-" || file == "/dev/stdin" || file == "/dev/fd/0"
	switch {
	case isStdin:
		code, inSight = cmp.Or(c.input, unknown), true
	case isListedOutside || isUnknown(file) || strings.Contains(file, "://"):
		c.needsCode(file)
	case inSight:
	case c.inProject(c.real(file)) || c.isProgramFolder(path.Dir(file)) && c.inProject(filepath.Clean(c.absolute(file))):
		c.read(file)
		name := programName(file)
		if entry := c.program(name); c.argv[0] != file && entry != nil && entry.Has(policy.Local) {
			c.wrap(append([]string{name}, argv[1:]...))
			return
		}
		if !policy.InList("scratch-scripts", path.Base(file)) {
			c.taskName(path.Base(file))
		}
		c.write(".")
	default:
		code, inSight = c.smallText(file)
		inSight = inSight && c.inTemp(c.real(file))
		if !inSight {
			c.note(askUnlessRule, "runs "+shorten(file)+", which is outside the project")
		}
	}
	language = cmp.Or(language, scriptLanguage(file, code))
	if inSight && language == "sh" {
		c.output = c.shell(code, c.scope.forChild().withArguments(argv[1:])).output
		return
	}
	if isStdin {
		c.inlineCode(language, code)
	} else if inSight {
		c.scriptCode(language, code)
	}
	c.scriptArguments(file, argv[1:])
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

func scriptLanguage(file, code string) string {
	first, _, _ := strings.Cut(code, "\n")
	switch {
	case !strings.HasPrefix(first, "#!"):
		return cmp.Or(languageOf(file), "sh")
	case strings.HasSuffix(first, "sh"):
		return "sh"
	case strings.Contains(first, "python"):
		return "python"
	case strings.Contains(first, "node"):
		return "js"
	}
	return "other"
}

func (c *call) scriptArguments(script string, args []string) {
	runsTests := policy.InList("test-runners", path.Base(script))
	for i, arg := range args {
		// After a flag it may be that flag's value, such as the name of a test.
		followsFlag := i > 0 && strings.HasPrefix(args[i-1], "-") && args[i-1] != "--"
		isWord := arg != "--release" && !strings.ContainsAny(arg, "/. ")
		if isWord && !followsFlag && !runsTests {
			c.taskName(arg)
		}
		c.looseArgument(arg)
	}
}

// taskName judges a script by its name, the only sign of what it does.
func (c *call) taskName(name string) {
	var words []string
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		// In assembleRelease and its kin, the word names a kind of build.
		words = append(words, nameParts(word[:1]+strings.ReplaceAll(word[1:], "Release", "Build"))...)
	}
	if len(words) == 0 || policy.InList("harmless-tasks", words[0]) && !slices.Contains(words, "and") {
		return
	}
	if slices.ContainsFunc(append(words, strings.ToLower(name)), func(word string) bool { return policy.InList("risky-tasks", word) }) {
		c.note(askUnlessRule, "runs "+shorten(name)+", whose name says that it publishes or destroys something")
	}
}
