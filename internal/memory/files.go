package memory

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/protect"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory/document"
)

// The files that have a fixed name.
const (
	Scratchpad = "scratchpad.md" // the plans' usual file

	// ScopedFile holds the lessons that arrive only when they apply. It is committed, and no host loads it.
	ScopedFile = config.StateDirName + "/lessons.md"
	// ArchiveFile holds the lessons that are retired. It is committed too.
	ArchiveFile = config.StateDirName + "/archive.md"
)

// Reading costs memory for each line as well as each byte.
const (
	maxFileBytes = 16 << 20
	maxFileLines = 250_000
)

var errTooLarge = errors.New("the limit for a rules file is 16 MiB and 250,000 lines")

func checkSize(content []byte) error {
	lf, cr := bytes.Count(content, []byte("\n")), bytes.Count(content, []byte("\r"))
	if len(content) > maxFileBytes || max(lf, cr) > maxFileLines {
		return errTooLarge
	}
	return nil
}

// Files names the files whose sections count, from the project's root and with
// slashes: those that the configuration chooses, then the rules files that hosts use.
func Files(cfg config.ProjectConfig) []string {
	var names []string
	chosen := []string{cfg.LessonsFile, cfg.PlanFile}
	own := []string{Scratchpad, ".cursor/" + Scratchpad, ScopedFile}
	for _, name := range slices.Concat(chosen, host.RulesFiles(), own) {
		name = cleanName(name)
		if name != "" && !slices.Contains(names, name) {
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
	*document.Document
	Name    string   // from the project's root, with slashes
	Aliases []string // other names that are links to the same file
	Exists  bool

	path     string // with links followed
	modified time.Time
	root     string // of the project that its lessons' paths start from
	origin   origin
}

// Parse reads a file's content as its name suggests.
func Parse(name string, content []byte) *document.Document { return kindOf(name).Parse(content) }

func kindOf(name string) document.Kind {
	switch base := strings.ToLower(path.Base(name)); {
	case slices.Contains(host.RulesFiles(), name):
		return document.Rules
	case strings.HasPrefix(base, "lessons"), strings.HasPrefix(base, "learnings"):
		return document.LessonsOnly
	}
	return document.PlansOnly
}

// Is reports whether name is one of the file's names.
func (f *File) Is(name string) bool { return name == f.Name || slices.Contains(f.Aliases, name) }

// offLimits is the error for a name that leads where no section may be.
type offLimits struct{ error }

// locate refuses what leads out of the project or to a protected file. Through
// a link or its config.toml, a stranger's repository could otherwise have any
// file of the user's put into a prompt, or written to.
func locate(project *config.Project, name string) (string, error) {
	path, err := safefile.ResolveInside(project.Root, safefile.ThroughTextLinks(project.Root, name))
	if err != nil {
		return "", offLimits{err}
	}
	usual := name == Scratchpad || name == ScopedFile || kindOf(name) == document.Rules
	if !usual || path != filepath.Join(project.Root, name) {
		if paths := protect.For(project); paths.Protected(path) || paths.Secret(path) {
			return "", offLimits{fmt.Errorf("%s is a protected file, so it cannot hold lessons or the plan", name)}
		}
	}
	return path, nil
}

func readFile(project *config.Project, name string) (*File, error) {
	path, err := locate(project, name)
	if err != nil {
		return nil, err
	}
	file := &File{Name: name, path: path, root: project.Root}
	return file, file.read()
}

func (f *File) read() error {
	info, err := os.Stat(f.path)
	if absent(err) || err == nil && !info.Mode().IsRegular() {
		f.Document = Parse(f.Name, nil)
		return nil
	}
	if err != nil {
		return err
	}
	if info.Size() > maxFileBytes {
		return fmt.Errorf("%s is too large: %w", f.Name, errTooLarge)
	}
	content, err := os.ReadFile(f.path)
	if err != nil {
		return err
	}
	if err := checkSize(content); err != nil {
		return fmt.Errorf("%s is too large: %w", f.Name, err)
	}
	f.Document, f.Exists, f.modified = Parse(f.Name, content), true, info.ModTime()
	return nil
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
		if first, err := host.Named(cfg.Hosts[0]); err == nil {
			return first.Rules
		}
	}
	for _, file := range files {
		if len(file.Lessons) > 0 && !file.Is(ScopedFile) {
			return file.Name
		}
	}
	return host.CursorRules
}

// PlanFile is where the plan lives: the chosen file, else the first of files
// that has steps, or failing that a plan or a Scratchpad heading, else the hosts' default.
func PlanFile(cfg config.ProjectConfig, files []*File) string {
	if cfg.PlanFile != "" {
		return cleanName(cfg.PlanFile)
	}
	if cfg.LocalPlan {
		return Scratchpad
	}
	usual := Scratchpad
	if slices.Equal(cfg.Hosts, []string{"cursor"}) {
		usual = host.CursorRules
	}
	hasHeading := func(f *File) bool { return len(f.Plan) > 0 }
	for _, holds := range []func(*File) bool{(*File).hasSteps, (*File).HasPlan, hasHeading} {
		if slices.ContainsFunc(files, func(f *File) bool { return f.Is(usual) && holds(f) }) {
			return usual
		}
		if i := slices.IndexFunc(files, holds); i >= 0 {
			return files[i].Name
		}
	}
	return usual
}

func (f *File) hasSteps() bool {
	return slices.ContainsFunc(f.Plans(), func(p document.Plan) bool { return len(p.Steps) > 0 })
}

// ReadFiles reads those of Files that exist. Names that lead to one file give one File.
// What cannot be read is left out and reported, each file in an error of its own.
func ReadFiles(project *config.Project, cfg config.ProjectConfig) (files []*File, unread []error) {
	for _, name := range Files(cfg) {
		// Most are absent, and this finds that out in one system call.
		if _, err := os.Lstat(filepath.Join(project.Root, name)); absent(err) && !filepath.IsAbs(name) {
			continue
		}
		file, err := readFile(project, name)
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
