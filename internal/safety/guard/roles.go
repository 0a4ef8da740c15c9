package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// apply judges an argument in its role.
func (c *command) apply(arg policy.Arg) {
	if !c.applyWord(arg) && !c.applyRead(arg) && !c.applyChange(arg) && !c.applyCode(arg) {
		c.noteReason(alwaysAsk, "broken-policy")
	}
}

func (c *command) applyWord(arg policy.Arg) bool {
	switch word := arg.Value; arg.Role {
	case policy.Any, policy.Text, policy.Dir, policy.Pattern, policy.Include, policy.Exclude, policy.Placeholder,
		policy.Variable, policy.Destination:
	case policy.Loose:
		c.loose(word)
	case policy.Task:
		c.task(word)
	case policy.Target:
		c.checkProduction(word, byArgument)
	case policy.Subcommand:
		c.note(unrecognized, "is not a subcommand that the guard knows")
	case policy.If:
		if shell.Marked(word) || policy.InList(arg.Detail, strings.ToLower(word)) {
			c.askFor(arg.Detail)
		}
	case policy.Unless:
		if !policy.InList(arg.Detail, word) && c.matters(arg.Detail) {
			c.insist(byArgument, "is given "+shorten(word)+", which "+policy.Reason(arg.Detail))
		}
	case policy.Refuse:
		c.askFor(arg.Detail)
	case policy.EnvName:
		if shell.IsSecretName(strings.ToUpper(word)) {
			c.ask("prints a credential")
		}
	case policy.SearchPath:
		c.searchPath(word)
	case policy.Switch:
		c.checkOut(word)
	case policy.URL:
		c.url(word)
	case policy.Upload:
		c.upload(word)
	case policy.Header:
		if strings.HasPrefix(word, "@") || shell.IsUnknown(word) || isDeleteMethod(word) {
			c.upload(word)
		}
	default:
		return false
	}
	return true
}

func (c *command) applyRead(arg policy.Arg) bool {
	switch name := arg.Value; arg.Role {
	case policy.Read:
		c.read(name)
	case policy.Mention:
		if !shell.Marked(name) {
			c.read(name)
		}
	case policy.Revision:
		c.read(name[strings.LastIndexByte(name, ':')+1:])
	case policy.Tree:
		c.readTree(name)
	case policy.Member:
		c.readTree(c.belowDestination(name))
	case policy.Search:
		c.search(name)
	case policy.Browse:
		c.browse(name)
	case policy.Listed:
		for line := range strings.Lines(name) {
			if !shell.IsUnknown(line) {
				c.search(strings.TrimSpace(line))
			}
		}
	default:
		return false
	}
	return true
}

func (c *command) applyChange(arg policy.Arg) bool {
	switch name := arg.Value; arg.Role {
	case policy.Write:
		c.overwrite(name)
	case policy.Touch:
		c.change(name)
	case policy.Edit:
		c.edit(name)
	case policy.Pack:
		c.pack(name)
	case policy.Archive:
		c.archive(name)
	case policy.Unpack:
		c.unpack(name, arg.Detail != "new")
	case policy.Tee:
		c.receive(name, c.input, c.HasFlag("-a"))
	case policy.Download:
		c.receive(name, shell.Fetched, false)
	case policy.Empty:
		c.receive(name, "", false)
	case policy.Folder:
		c.checkWrite(name)
		c.makeFolder(c.resolve(name))
	case policy.Fill:
		c.fill(name)
	case policy.Delete:
		c.remove(name)
	case policy.Own:
		if policy.InList("risky-modes", name) {
			c.ask("gives files a mode that locks you out or lets everyone in")
		}
		c.disturb(name, "changes the permissions of")
	case policy.Copy, policy.Move, policy.Link:
		c.transfer(arg.Role, name)
	case policy.DD:
		if file, ok := strings.CutPrefix(name, "of="); ok {
			c.receive(file, "", false)
		} else {
			c.read(strings.TrimPrefix(name, "if="))
		}
	case policy.Revert:
		c.revert(name)
	case policy.Branch:
		if c.HasFlag("--") && len(c.Operands) == 1 || strings.ContainsAny(name, "*?[:"+shell.AnyName) || c.exists(name) {
			c.revert(name)
		} else if len(c.Operands) == 1 {
			c.checkOut(name)
		}
	case policy.Patch:
		c.patch(name)
	case policy.PatchFile:
		c.patch(c.fileText(name))
	default:
		return false
	}
	return true
}

func (c *command) applyCode(arg policy.Arg) bool {
	switch code := arg.Value; arg.Role {
	case policy.Shell:
		c.shellArgument(code)
	case policy.Code:
		c.inlineCode(arg.Detail, code)
	case policy.CodeFile:
		c.runScript(arg.Detail, []string{code})
	case policy.Preload:
		if strings.HasPrefix(code, ".") || strings.HasPrefix(code, "/") || strings.Contains(code, ":") || shell.Marked(code) {
			c.runScript("js", []string{strings.Replace(code, ":", "://", 1)})
		}
	case policy.SQL:
		c.sql(code)
	case policy.SQLFile:
		c.sql(c.fileText(code))
	default:
		return false
	}
	return true
}

// checkOut notes the branch that a later push would send. A new one, which a flag names, wins over its start.
func (c *command) checkOut(branch string) {
	branch = append(c.Of(policy.Switch), branch)[0]
	if branch == "-" && c.branch != "" {
		branch = c.previousBranch
	}
	c.previousBranch, c.branch = c.branch, branch
}

// searchPath judges a new PATH: what it adds must be a folder of installed programs.
func (c *command) searchPath(value string) {
	current := filepath.SplitList(os.Getenv("PATH"))
	for _, dir := range filepath.SplitList(value) {
		if !slices.Contains(current, dir) && !c.isProgramFolder(dir) {
			c.note(alwaysAsk, "changes which programs commands run")
		}
	}
}

// loose judges an argument whose meaning is not known: if it can be a path, the program may write there.
func (c *command) loose(word string) {
	isURL := strings.Contains(word, "://") && !strings.Contains(word, "file:")
	if !c.isKnown(word) || isURL || strings.Contains(word, "\n") {
		return
	}
	// A tool chooses which of the listed files it takes, so only their folder is judged.
	if folder, _, isList := strings.Cut(word, shell.AnyName); isList {
		c.checkWrite(folder + "x")
		return
	}
	isSeparator := func(r rune) bool { return r == '=' || r == ',' || r == os.PathListSeparator }
	for name := range strings.FieldsFuncSeq(nativeRoot(word), isSeparator) {
		// /api/users is part of a URL, unless there is an /api.
		top, _, _ := strings.Cut(strings.TrimLeft(name, "/"), "/")
		isRoute := name[0] == '/' && !c.exists("/"+top) && !isSystem("/"+top)
		if !isRoute && !strings.HasPrefix(name, "/usr/bin/python") {
			c.recordRead(c.resolve(name))
			c.checkWrite(name)
		}
	}
}
