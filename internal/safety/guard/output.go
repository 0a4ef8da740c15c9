package guard

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"github.com/devinify/devinify/internal/safety/guard/policy"
	"github.com/devinify/devinify/internal/safety/guard/shell"
)

// tempName stands for any name that mktemp makes.
const tempName = "tmp.XXXXXXXXXX"

// printed is what is known of a command's output, for the command that takes it in.
func (c *command) printed() string {
	kind := c.Entry.Prints
	for _, f := range c.Flags {
		kind = cmp.Or(f.Prints, kind)
	}
	operands := c.Words()
	var content string
	files := c.Of(policy.Read, policy.Search, policy.Browse)
	for _, name := range files {
		content += c.content(name)
		c.walker.Spend(len(content) / 1024)
	}
	if len(files) == 0 {
		content = c.input
	}
	switch kind {
	case "":
		if c.output != "" {
			return c.output
		}
	case policy.PrintsNothing:
		return ""
	case policy.PrintsDownload:
		return shell.Fetched
	case policy.PrintsEcho:
		return echoed(c.argv[1:])
	case policy.PrintsPrintf:
		return formatted(c.argv[1:])
	case policy.PrintsFiles:
		if len(files) > 0 || content != "" {
			return content
		}
	case policy.PrintsLines:
		if shell.IsList(content) {
			return content // some lines of a list of files are still such a list
		}
	case policy.PrintsNames:
		return c.fileList()
	default:
		if line := c.printedLine(kind, append(operands, ".")[0]); line != "" {
			return line + "\n"
		}
	}
	return shell.Taint(c.input, c.output, content, strings.Join(operands, " "))
}

// printedLine is for the commands that print one word or path. It is empty if that is not known.
func (c *command) printedLine(kind policy.Output, operand string) string {
	switch kind {
	case policy.PrintsWord:
		return shell.SomeNumber
	case policy.PrintsPath:
		return c.resolve(operand)
	case policy.PrintsGitRoot:
		if root, ok := c.project.GitRoot(); ok && c.inProject(c.resolve(".")) {
			return root
		}
	case policy.PrintsGoPath:
		return filepath.Join(c.Home, "go")
	case policy.PrintsTemp:
		name := filepath.Join(os.TempDir(), tempName)
		c.folders[c.resolve(name)] = c.HasFlag("-d")
		return name
	case policy.PrintsBasename:
		if !shell.IsUnknown(operand) {
			return strings.TrimSuffix(path.Base(operand), strings.Join(c.Words()[min(len(c.Operands), 1):], ""))
		}
	case policy.PrintsDirname:
		if !shell.IsUnknown(operand) {
			return path.Dir(operand)
		}
	case policy.PrintsWhich:
		return "/usr/bin/" + operand
	}
	return ""
}

func echoed(args []string) string {
	end := "\n"
	for len(args) > 0 && len(args[0]) > 1 && strings.TrimRight(args[0], "neE") == "-" {
		if strings.Contains(args[0], "n") {
			end = ""
		}
		args = args[1:]
	}
	// Shells differ on whether echo reads escapes, so with any but \n the text is unknown.
	line := strings.ReplaceAll(strings.Join(args, " "), `\n`, "\n")
	if strings.Contains(line, `\`) {
		return shell.Taint(line)
	}
	return line + end
}

func formatted(args []string) string {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 || len(args) > 100 || slices.ContainsFunc(args, shell.Marked) {
		return shell.Taint(args...)
	}
	var all string
	for format, args := args[0], args[1:]; ; {
		part, used, err := expand.Format(nil, format, append([]string{}, args...))
		all, args = all+part, args[used:]
		if err != nil || len(all) > MaxLineBytes {
			return shell.Unknown
		}
		if used == 0 || len(args) == 0 {
			return all
		}
	}
}

// fileList is a list of the files that a program such as ls or `grep -l` may name.
func (c *command) fileList() string {
	names := c.Of(policy.Any, policy.Browse, policy.Search)
	if len(names) == 0 {
		names = []string{"."}
	}
	// A flag or a glob can bring the hidden files back.
	if c.Program.Has(policy.SkipsHidden) && len(c.Of(policy.Search, policy.Mention)) == 0 && names[0] == "." {
		visible, _ := filepath.Glob(filepath.Join(c.resolve("."), "[^.]*"))
		names = append(slices.DeleteFunc(visible, isLink), names[1:]...)
	}
	patterns := c.Of(policy.Include)
	if len(patterns) == 0 {
		patterns = []string{"*"}
	}
	var list strings.Builder
	for _, name := range names {
		if !c.isFolder(c.resolve(name)) && (shell.Marked(name) || c.exists(name) || strings.Contains(name, "*")) {
			list.WriteString(name + "\n")
			continue
		}
		for _, pattern := range patterns {
			list.WriteString(name + "/*/" + pattern + "\n")
		}
	}
	return strings.ReplaceAll(list.String(), "*", shell.AnyName)
}
