package memory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/devinify/devinify/internal/config"
	"github.com/devinify/devinify/internal/safefile"
)

// Scratchpad is the plan's usual file.
const Scratchpad = "scratchpad.md"

const (
	cursorRules  = ".cursorrules"
	maxFileBytes = 16 << 20
)

// Files names the files whose sections count, from the project's root and with
// slashes: those that the configuration chooses, then the rules files that hosts use.
func Files(cfg config.ProjectConfig) []string {
	var names []string
	for _, name := range []string{
		cfg.LessonsFile, cfg.PlanFile,
		cursorRules, ".windsurfrules", "AGENTS.md", "CLAUDE.md", "GEMINI.md",
		".github/copilot-instructions.md", ".clinerules", Scratchpad, ".cursor/scratchpad.md",
	} {
		if name = cleanName(name); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func cleanName(name string) string {
	if name == "" {
		return ""
	}
	return filepath.ToSlash(filepath.Clean(name))
}

// File is a file that may hold sections. One that does not exist has an empty Document.
type File struct {
	*Document
	Name    string   // from the project's root, with slashes
	Aliases []string // other names that are links to the same file
	Exists  bool

	path string // with links followed
}

// Is reports whether name is one of the file's names.
func (f *File) Is(name string) bool { return name == f.Name || slices.Contains(f.Aliases, name) }

// readFile refuses what leads out of the project, since a stranger's repository
// could otherwise put any file of the user's into a prompt, or have it written to.
func readFile(root, name string) (*File, error) {
	path, err := safefile.ResolveInside(root, name)
	if err != nil {
		return nil, err
	}
	file := &File{Name: name, path: path}
	info, err := os.Stat(path)
	switch {
	case absent(err), err == nil && !info.Mode().IsRegular():
		file.Document = parseText("")
		return file, nil
	case err == nil && info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s is larger than the 16 MiB limit for a rules file", name)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file.Document, file.Exists = Parse(content), true
	return file, nil
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// LessonsFile is where new lessons go: the chosen file, else the first host's rules file.
// With no hosts chosen, it is the first of files that has a Lessons section.
func LessonsFile(cfg config.ProjectConfig, files []*File) string {
	switch {
	case cfg.LessonsFile != "":
		return cleanName(cfg.LessonsFile)
	case len(cfg.Hosts) > 0:
		return rulesFile(cfg.Hosts[0])
	}
	for _, file := range files {
		if len(file.Lessons) > 0 {
			return file.Name
		}
	}
	return cursorRules
}

func rulesFile(host string) string {
	switch host {
	case "cursor":
		return cursorRules
	case "windsurf":
		return ".windsurfrules"
	}
	return "AGENTS.md"
}

// PlanFile is where the plan lives: the chosen file, else the first of files
// that has a plan or failing that a Scratchpad heading, else the hosts' default.
func PlanFile(cfg config.ProjectConfig, files []*File) string {
	if cfg.PlanFile != "" {
		return cleanName(cfg.PlanFile)
	}
	if cfg.LocalPlan {
		return Scratchpad
	}
	usual := Scratchpad
	if slices.Equal(cfg.Hosts, []string{"cursor"}) {
		usual = cursorRules
	}
	for _, holds := range []func(*File) bool{(*File).HasPlan, func(f *File) bool { return len(f.Plan) > 0 }} {
		if slices.ContainsFunc(files, func(f *File) bool { return f.Is(usual) && holds(f) }) {
			return usual
		}
		if i := slices.IndexFunc(files, holds); i >= 0 {
			return files[i].Name
		}
	}
	return usual
}

// ReadFiles reads those of Files that exist. Names that lead to one file give one File.
// What cannot be read is left out and reported, each file in an error of its own.
func ReadFiles(project *config.Project, cfg config.ProjectConfig) (files []*File, unread []error) {
	for _, name := range Files(cfg) {
		// Most are absent, and this finds that out in one system call.
		if _, err := os.Lstat(filepath.Join(project.Root, name)); absent(err) && !filepath.IsAbs(name) {
			continue
		}
		file, err := readFile(project.Root, name)
		if err != nil {
			unread = append(unread, err)
		} else if i := slices.IndexFunc(files, func(f *File) bool { return f.path == file.path }); i >= 0 {
			files[i].Aliases = append(files[i].Aliases, name)
		} else if file.Exists {
			files = append(files, file)
		}
	}
	return files, unread
}
