package guard

import (
	"os"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// apply judges an argument in its role.
func (c *call) apply(arg argument) {
	handled := c.applyWord(arg) || c.applyRead(arg) || c.applyChange(arg) || c.applyNetwork(arg) || c.applyCode(arg)
	if !handled {
		c.noteReason(alwaysAsk, "broken-policy")
	}
}

func (c *call) applyWord(arg argument) bool {
	switch value := arg.value; arg.Role {
	case policy.Any, policy.Text, policy.Dir, policy.Pattern, policy.Include, policy.Exclude, policy.Placeholder,
		policy.Delimiter, policy.Assigned, policy.Destination, policy.Archive, policy.Member:
	case policy.Arg:
		c.looseArgument(value)
	case policy.Task:
		c.task(value)
	case policy.Subcommand:
		if isUnknown(value) {
			c.needsValue()
		}
		c.note(unrecognized, "is not a subcommand that the guard knows")
	case policy.If:
		if marked(value) || policy.InList(arg.Detail, strings.ToLower(value)) {
			c.noteReason(askUnlessExactRule, arg.Detail)
		}
	case policy.Unless:
		if !policy.InList(arg.Detail, value) {
			c.note(askUnlessExactRule, "is given "+shorten(value)+", which "+policy.Reason(arg.Detail))
		}
	case policy.Refuse:
		c.noteReason(askUnlessExactRule, arg.Detail)
	case policy.EnvName:
		if isSecretVariable(strings.ToUpper(value)) {
			c.note(askUnlessExactRule, "prints a credential")
		}
	case policy.SearchPath:
		c.searchPath(value)
	default:
		return false
	}
	return true
}

func (c *call) applyRead(arg argument) bool {
	switch path := arg.value; arg.Role {
	case policy.Read:
		c.read(path)
	case policy.Mention:
		if !marked(path) {
			c.read(path)
		}
	case policy.Revision:
		before := len(c.reads)
		c.read(path[strings.LastIndexByte(path, ':')+1:])
		if strings.Contains(path, ":") {
			c.reads = c.reads[:before] // HEAD:a is git's copy, so `> a` does not empty it
		}
	case policy.Tree:
		c.readTree(path)
	case policy.Search:
		c.search(path)
	case policy.Browse:
		c.browse(path)
	case policy.Listed:
		c.searchListed(path)
	default:
		return false
	}
	return true
}

func (c *call) applyChange(arg argument) bool {
	switch path := arg.value; arg.Role {
	case policy.Write:
		if c.entry.Pure {
			c.recordWrite(path)
		}
		c.overwrite(path)
	case policy.Touch:
		c.recordWrite(path)
		c.write(path)
	case policy.Edit:
		c.edit(path)
	case policy.Pack:
		c.pack(path)
	case policy.Tee:
		c.tee(path)
	case policy.Download:
		c.download(path)
	case policy.Empty:
		c.empty(path)
	case policy.Folder:
		c.makeFolder(path)
	case policy.Fill:
		c.fill(path)
	case policy.Delete:
		c.remove(path)
	case policy.Own:
		c.own(path)
	case policy.Copy, policy.Move, policy.Link:
		c.transfer(arg.Role, path)
	case policy.DD:
		c.ddOperand(path)
	case policy.Revert:
		c.revert(path)
	case policy.Branch:
		isPathspec := c.hasFlag("--") && len(c.operands) == 1 || strings.ContainsAny(path, "*?[:"+anyName)
		if isPathspec || c.exists(path) {
			c.revert(path)
		}
	case policy.Patch:
		c.patch(arg.value)
	case policy.PatchFile:
		c.patch(c.fileText(path))
	default:
		return false
	}
	return true
}

func (c *call) applyNetwork(arg argument) bool {
	switch value := arg.value; arg.Role {
	case policy.URL:
		c.url(value)
	case policy.Upload:
		c.upload(value)
	case policy.Header:
		if strings.HasPrefix(value, "@") || isUnknown(value) || isDeleteMethod(value) {
			c.upload(value)
		}
	case policy.Remote:
		if strings.Contains(value, "::") || isUnknown(value) {
			c.noteReason(askUnlessExactRule, "program")
		}
	default:
		return false
	}
	return true
}

func (c *call) applyCode(arg argument) bool {
	switch value := arg.value; arg.Role {
	case policy.Shell:
		c.output = c.shell(value, c.scope.forChild().withArguments(c.shellArguments())).output
	case policy.Code:
		c.inlineCode(arg.Detail, value)
	case policy.CodeFile:
		c.runScript(arg.Detail, []string{value})
	case policy.Preload:
		isPath := strings.HasPrefix(value, ".") || strings.HasPrefix(value, "/")
		if isPath || strings.Contains(value, ":") || marked(value) {
			c.runScript("js", []string{strings.Replace(value, ":", "://", 1)})
		}
	case policy.SQL:
		c.sql(value)
	case policy.SQLFile:
		c.sql(c.fileText(value))
	default:
		return false
	}
	return true
}

// shellArguments are $1 and on for `sh -c CODE NAME ARGS...`.
func (c *call) shellArguments() []string {
	if args := c.withRole(policy.Any); len(args) > 0 && c.root.Stdin.Role == policy.Shell {
		return args[1:]
	}
	return []string{unknown}
}

func (c *call) task(value string) {
	// A path is no task's name, unless it is what `go run` or `bazel run` runs.
	isRun := slices.Equal(c.argv[1:min(3, len(c.argv))], []string{"run", value})
	if name, assigned, ok := cutAssignment(value); ok {
		c.scope = c.assign(c.scope, name, text(assigned), true)
	} else if isRun || !strings.Contains(value, "/") {
		c.taskName(value[strings.LastIndexByte(value, '/')+1:])
	}
	c.looseArgument(value)
}

// looseArgument judges an argument whose meaning is not known: if it can be a path, the program may write there.
func (c *call) looseArgument(value string) {
	isURL := strings.Contains(value, "://") && !strings.Contains(value, "file:")
	switch {
	case isUnknown(value):
		c.needsValue()
	case isURL || strings.Contains(value, "\n"):
	case strings.Contains(value, anyName):
		// The tool chooses which of the listed files it takes, so only their folder is judged.
		folder, _, _ := strings.Cut(value, anyName)
		c.write(folder + "x")
	default:
		for _, path := range possiblePaths(value) {
			if !c.isRoute(path) && !c.isSystemPython(path) {
				c.named = append(c.named, c.real(path))
				c.write(path)
			}
		}
	}
}

// possiblePaths splits an argument such as -Ia, --out=a,b or a:b.
func possiblePaths(value string) []string {
	isShortFlag := len(value) > 2 && value[0] == '-' && value[1] != '-'
	if isShortFlag && !strings.Contains(value, "=") {
		value = value[2:]
	}
	return strings.FieldsFunc(nativeRoot(value), func(r rune) bool { return r == '=' || r == ',' || r == os.PathListSeparator })
}

// isRoute takes /api/users for part of a URL, unless there is an /api.
func (c *call) isRoute(path string) bool {
	top, _, _ := strings.Cut(strings.TrimLeft(path, "/"), "/")
	return path[0] == '/' && !c.exists("/"+top) && !isSystem("/"+top)
}

func (c *call) isSystemPython(path string) bool {
	return strings.HasPrefix(path, "/usr/bin/python") && c.exists(path)
}
