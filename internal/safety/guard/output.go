package guard

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"github.com/devinify/devinify/internal/safety/guard/policy"
)

// printed is what is known of a call's output, for the command that takes it in.
func (c *call) printed() string {
	kind := c.entry.Prints
	for _, f := range c.given {
		kind = cmp.Or(f.Prints, kind)
	}
	operands := c.operandValues()
	files := c.withRole(policy.Read, policy.Search, policy.Browse)
	if kind == policy.PrintsWord || kind == policy.PrintsDate || kind == policy.PrintsCount {
		c.standIns++
	}
	switch kind {
	case policy.PrintsUnknown:
		if c.output != "" {
			return c.output
		}
	case policy.PrintsCut:
	case policy.PrintsNothing:
		return ""
	case policy.PrintsWord:
		return someWord + "\n"
	case policy.PrintsDownload:
		return fetched
	case policy.PrintsEcho:
		return echoed(c.argv[1:])
	case policy.PrintsPrintf:
		return formatted(operands)
	case policy.PrintsFiles:
		return c.concatenated(files)
	case policy.PrintsLines:
		// Some lines of a list of files are still a list of files.
		if len(files) == 0 && strings.Contains(c.input, anyName) {
			return c.input
		}
	case policy.PrintsNames:
		return c.fileList(c.listedPaths())
	case policy.PrintsFolder:
		return c.dir + "\n"
	case policy.PrintsGitRoot:
		if root, ok := c.project.GitRoot(); ok && c.inProject(c.real(".")) {
			return root + "\n"
		}
	case policy.PrintsGoPath:
		return filepath.Join(c.paths.Home, "go") + "\n"
	case policy.PrintsTemp:
		return c.temporary(operands)
	default:
		if len(operands) > 0 && !slices.ContainsFunc(operands, isUnknown) {
			return c.derived(kind, operands) + "\n"
		}
		if kind == policy.PrintsDate && len(operands) == 0 {
			return someWord + "\n"
		}
	}
	return taint(c.input, c.output, c.concatenated(files), strings.Join(operands, " "))
}

// derived is the output of the programs that rework their operand.
func (c *call) derived(kind policy.Output, operands []string) string {
	switch kind {
	case policy.PrintsBasename:
		return strings.TrimSuffix(path.Base(operands[0]), strings.Join(operands[1:], ""))
	case policy.PrintsDirname:
		return path.Dir(operands[0])
	case policy.PrintsRealpath:
		return c.real(operands[0])
	case policy.PrintsWhich:
		return "/usr/bin/" + path.Base(operands[0])
	case policy.PrintsDate:
		return strings.ReplaceAll(strings.TrimPrefix(operands[len(operands)-1], "+"), "%", someWord)
	case policy.PrintsCount:
		return strings.Repeat(someWord+"\n", 4) + someWord
	default:
		return unknown
	}
}

func echoed(args []string) string {
	end := "\n"
	for len(args) > 0 && isEchoFlag(args[0]) {
		if strings.Contains(args[0], "n") {
			end = ""
		}
		args = args[1:]
	}
	line := strings.Join(args, " ")
	// Shells differ on whether echo reads escapes, so with any but \n the text is unknown.
	line = strings.ReplaceAll(line, `\n`, "\n")
	if strings.Contains(line, `\`) {
		return taint(line)
	}
	return line + end
}

func isEchoFlag(arg string) bool {
	return len(arg) > 1 && arg[0] == '-' && strings.Trim(arg[1:], "neE") == ""
}

func formatted(args []string) string {
	if len(args) == 0 || len(args) > 100 {
		return taint(args...)
	}
	var all strings.Builder
	for format, args := args[0], args[1:]; ; {
		part, used, err := expand.Format(nil, format, append([]string{}, args...))
		lostMarker := slices.ContainsFunc(args, marked) && !marked(part)
		if err != nil || lostMarker || all.Len()+len(part) > MaxLineBytes {
			return taint(append(args, format)...)
		}
		all.WriteString(part)
		args = args[used:]
		if used == 0 || len(args) == 0 {
			return all.String()
		}
	}
}

func (c *call) concatenated(files []string) string {
	if len(files) == 0 {
		return cmp.Or(c.input, unknown)
	}
	var all strings.Builder
	for _, file := range files {
		if content := c.content(file); c.spend(len(content) / 1024) {
			all.WriteString(content)
		}
	}
	return all.String()
}

// listedPaths returns where a program looks for the files that it names.
func (c *call) listedPaths() []string {
	paths := c.withRole(policy.Any, policy.Browse, policy.Search)
	if len(paths) == 0 {
		paths = []string{"."}
	}
	// A flag or a glob can bring the hidden files back.
	skipsHidden := c.root.Has(policy.SkipsHidden) && len(c.withRole(policy.Search, policy.Mention)) == 0
	if !skipsHidden || !slices.Equal(paths, []string{"."}) {
		return paths
	}
	entries, _ := os.ReadDir(c.real("."))
	var visible []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && entry.Type() != fs.ModeSymlink {
			visible = append(visible, "./"+entry.Name())
		}
	}
	if len(visible) == 0 || len(visible) > 100 {
		return paths
	}
	return visible
}

// fileList is a list of the files at or below paths.
func (c *call) fileList(paths []string) string {
	patterns := c.withRole(policy.Include)
	if len(patterns) == 0 {
		patterns = []string{"*"}
	}
	var list strings.Builder
	for _, file := range paths {
		if !c.isFolder(file) && (marked(file) || c.exists(file) || strings.Contains(file, "*")) {
			list.WriteString(strings.ReplaceAll(file, "*", anyName) + "\n")
			continue
		}
		for _, pattern := range patterns {
			list.WriteString(file + "/" + anyName + "/" + strings.ReplaceAll(pattern, "*", anyName) + "\n")
		}
	}
	return list.String()
}

// temporary is a name that mktemp might print.
func (c *call) temporary(templates []string) string {
	name := filepath.Join(os.TempDir(), "tmp."+strconv.Itoa(c.steps)+"XXXXXX")
	if folders := c.withRole(policy.Fill); len(folders) > 0 {
		name = folders[0] + "/" + filepath.Base(name)
	} else if len(templates) > 0 && !c.hasFlag("-t") {
		name = templates[0]
	}
	c.madeTemp[c.real(name)] = true
	if c.hasFlag("-d") {
		c.makeFolder(name)
	}
	return name + "\n"
}
