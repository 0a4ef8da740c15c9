package guard

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// printed is what is known of a call's output, for the command that takes it in.
func (c *call) printed() string {
	kind := c.entry.prints
	for _, f := range c.given {
		kind = cmp.Or(f.prints, kind)
	}
	var operands []string
	for _, operand := range c.operands {
		operands = append(operands, operand.value)
	}
	files := c.withRole("read", "search", "browse")
	switch kind {
	case "":
		if c.output != "" {
			return c.output
		}
	case "cut":
	case "nothing":
		return ""
	case "word":
		return someWord + "\n"
	case "download":
		return fetched
	case "echo":
		return echoed(c.argv[1:])
	case "printf":
		return formatted(operands)
	case "files":
		return c.concatenated(files)
	case "lines":
		// Some lines of a list of files are still a list of files.
		if len(files) == 0 && strings.Contains(c.input, anyName) {
			return c.input
		}
	case "names":
		return c.fileList(c.withRole("any", "browse", "search"))
	case "folder":
		return c.dir + "\n"
	case "gitroot":
		if root, ok := c.project.GitRoot(); ok && c.inProject(c.real(".")) {
			return root + "\n"
		}
	case "gopath":
		return filepath.Join(c.paths.Home, "go") + "\n"
	case "temp":
		return c.temporary(operands)
	default:
		if len(operands) > 0 && !slices.ContainsFunc(operands, isUnknown) {
			return c.derived(kind, operands) + "\n"
		}
		if kind == "date" && len(operands) == 0 {
			return someWord + "\n"
		}
	}
	return blur(c.input, c.output, c.concatenated(files), strings.Join(operands, " "))
}

// derived is the output of the programs that rework their operand.
func (c *call) derived(kind string, operands []string) string {
	switch kind {
	case "basename":
		return strings.TrimSuffix(path.Base(operands[0]), strings.Join(operands[1:], ""))
	case "dirname":
		return path.Dir(operands[0])
	case "realpath":
		return c.real(operands[0])
	case "which":
		return "/usr/bin/" + path.Base(operands[0])
	case "date":
		return strings.ReplaceAll(strings.TrimPrefix(operands[len(operands)-1], "+"), "%", someWord)
	case "count":
		return strings.Repeat(someWord+"\n", 4) + someWord
	}
	panic("the policy has an unknown kind of output: " + kind)
}

func echoed(args []string) string {
	end := "\n"
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == "" {
		if strings.Contains(args[0], "n") {
			end = ""
		}
		args = args[1:]
	}
	line := strings.Join(args, " ")
	// Shells differ on whether echo reads escapes, so with any but \n the text is unknown.
	if line = strings.ReplaceAll(line, `\n`, "\n"); strings.Contains(line, `\`) {
		return blur(line)
	}
	return line + end
}

func formatted(args []string) string {
	if len(args) == 0 || len(args) > 100 {
		return blur(args...)
	}
	var all strings.Builder
	for format, args := args[0], args[1:]; ; {
		part, used, err := expand.Format(nil, format, append([]string{}, args...))
		if err != nil || all.Len()+len(part) > MaxLineBytes || slices.ContainsFunc(args, marked) && !marked(part) {
			return blur(append(args, format)...)
		}
		all.WriteString(part)
		if args = args[used:]; used == 0 || len(args) == 0 {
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

// fileList is a list of the files at or below paths.
func (c *call) fileList(paths []string) string {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	patterns := c.withRole("include")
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
	if folders := c.withRole("fill"); len(folders) > 0 {
		name = folders[0] + "/" + filepath.Base(name)
	} else if len(templates) > 0 && !slices.Contains(c.spelled, "-t") {
		name = templates[0]
	}
	if slices.Contains(c.spelled, "-d") {
		c.makeFolder(name)
	}
	return name + "\n"
}
