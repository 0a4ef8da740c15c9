package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/host"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory/document"
	"github.com/devinify/devinify/internal/setup/scaffold/binaries"
)

const maxFileBytes = 16 << 20

// draft is the project as it should be. Files are read into it on first use and edited in memory.
// It keeps the first error, so the edits need not return any: a draft that has one is never written.
type draft struct {
	wanted
	stored  config.ProjectConfig // the choices of the last init
	project *config.Project
	root    string      // with links followed
	targets []host.Host // every host, with the places of its files for this project
	git     gitQuery

	files []*file
	names map[string]*file
	notes []string
	saved []savedText // the user's text that is about to be replaced
	err   error

	changes         []*file
	newFolders      []string       // those that the changes need, from the root
	containerBinary *binaries.Step // nil if none has to be copied
	pristine        bool           // for uninstall: every file is as init left it
}

// file is one real file, however many links lead to it.
type file struct {
	name     string // the first name it was asked for by
	path     string // with links followed
	realName string // path, from the root
	before   content
	content

	executable bool // if it has to be created
	turn       int  // when it is written: see draft.write

	utf16 *document.Document // the file as it was read, if text had to be decoded
}

type content struct {
	text   string
	exists bool
}

type savedText struct{ from, what, text string }

func newDraft(project *config.Project, git gitQuery) *draft {
	d := &draft{project: project, git: git, names: map[string]*file{}}
	d.root, d.err = safefile.Resolve(project.Root)
	d.targets = host.Targets(d.root)
	d.need(configFile).turn = settingsTurn
	if d.err == nil {
		d.stored, d.err = project.Config()
	}
	return d
}

func (d *draft) failf(format string, args ...any) { d.err = cmp.Or(d.err, fmt.Errorf(format, args...)) }

func (d *draft) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(d.notes, note) {
		d.notes = append(d.notes, note)
	}
}

// need returns a file that has to be written, and may not exist yet. If it cannot be read, the draft fails.
func (d *draft) need(name string) *file {
	f, err := d.open(name)
	d.err = cmp.Or(d.err, err)
	return f
}

// existing returns a file that may hold something of ours. For one that is
// missing or cannot be read, it returns a stand-in that does not exist.
func (d *draft) existing(name string) *file {
	if f, _ := d.open(name); f.exists {
		return f
	}
	return &file{name: name}
}

// openIf returns a file that is needed, or else one that names devinify, or else nil.
func (d *draft) openIf(name string, needed bool) *file {
	if needed {
		return d.need(name)
	}
	if f := d.existing(name); strings.Contains(f.text, "devinify") {
		return f
	}
	return nil
}

// noteIfUnreadable is for a file that would be changed if it could be read.
func (d *draft) noteIfUnreadable(name string) {
	if _, err := d.open(name); err != nil {
		d.notef("Left as it is: %v", err)
	}
}

// open returns the file that name leads to. With an error comes an empty file that is not in the draft.
func (d *draft) open(name string) (*file, error) {
	if f, ok := d.names[name]; ok {
		return f, nil
	}
	path, err := d.resolve(name)
	f := &file{name: name, path: path, realName: d.relative(path)}
	if i := slices.IndexFunc(d.files, f.is); i >= 0 {
		d.names[name] = d.files[i]
		return d.files[i], nil
	}
	if err == nil {
		err = f.read()
	}
	if err != nil {
		return &file{name: name}, fmt.Errorf("%s: %w", name, err)
	}
	d.files, d.names[name] = append(d.files, f), f
	return f, nil
}

// resolve keeps writes inside the project and out of git's own folder, whatever a repository's links and settings say.
// Only a host's files at the root of the repository lie above it.
func (d *draft) resolve(name string) (path string, err error) {
	limit := d.root
	if last := d.targets[len(d.targets)-1]; last.Subproject != "" && (name == last.Hooks.File || name == last.MCP.File) {
		limit, _ = config.GitRoot(d.root)
	}
	path = filepath.Join(d.root, name)
	// Most names are of hosts that the project does not have, and so hold no link.
	if top, _, _ := strings.Cut(name, "/"); safefile.Taken(filepath.Join(d.root, top)) {
		if path = d.throughTextLinks(name); !filepath.IsAbs(path) {
			path = filepath.Join(d.root, path)
		}
		path, err = safefile.ResolveInside(limit, path)
	}
	if slices.Contains(strings.Split(strings.ToLower(d.relative(path)), "/"), ".git") {
		return "", errors.New("it leads into git's own folder")
	}
	return path, err
}

func (d *draft) relative(path string) string {
	name, _ := filepath.Rel(d.root, path)
	return filepath.ToSlash(name)
}

// glob lists the project's files that match any of the patterns.
func (d *draft) glob(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(d.root), pattern)
		names = append(names, matches...)
	}
	return names
}

// putWhole creates a file that is the user's from then on, or deletes it if it is still as it was created.
func (d *draft) putWhole(name, text string, wanted bool) {
	f := d.existing(name)
	switch {
	case wanted && !safefile.Taken(filepath.Join(d.root, name)):
		d.need(name).set(text)
	case !wanted && words(f.text) == words(text):
		f.shrink("")
	}
}

// is also knows a file by another spelling, where names ignore case.
func (f *file) is(other *file) bool {
	if f.path == other.path || !strings.EqualFold(f.path, other.path) {
		return f.path == other.path
	}
	mine, _ := os.Stat(f.path)
	theirs, _ := os.Stat(other.path)
	return os.SameFile(mine, theirs)
}

func (f *file) set(text string) { f.content = content{text, true} }

// shrink is set for a text that lost something of ours: if nothing else was in it, the file goes.
func (f *file) shrink(text string) {
	f.set(text)
	if words(text) == "" {
		f.content = content{}
	}
}

// read takes UTF-16 only in Markdown: git and the hosts reject settings in it.
func (f *file) read() error {
	data, err := safefile.ReadSmall(f.path, maxFileBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, safefile.ErrTooLarge):
		return errors.New("it is larger than the limit of 16 MiB")
	case errors.Is(err, safefile.ErrNotRegular):
		return safefile.ErrNotRegular
	case err != nil:
		return err
	}
	f.set(string(data))
	if markdownName(f.name) && !utf8.Valid(data) {
		if doc := document.Parse(data); doc.Text != f.text && string(doc.Bytes()) == f.text {
			f.utf16, f.text = doc, doc.Text
		}
	}
	if strings.ContainsRune(f.text, 0) {
		return errors.New("it is not UTF-8 text: save it as UTF-8")
	}
	f.before = f.content
	return nil
}

// write gives the text in the encoding that the file came in.
func (f *file) write(w io.Writer) error {
	data := []byte(f.text)
	if f.utf16 != nil {
		data = f.utf16.Replace(document.Span{End: len(f.utf16.Text)}, f.text).Bytes()
	}
	_, err := w.Write(data)
	return err
}
