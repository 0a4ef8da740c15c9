package scaffold

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory/document"
)

const maxFileBytes = 16 << 20

// draft is the project as it should be. Files are read into it on first use
// and edited in memory, so a file that cannot be handled stops the run while
// nothing has changed.
type draft struct {
	root  string // with links followed
	git   gitQuery
	files []*file
	names map[string]*file
	notes []string
	saved []savedText // the user's text that is about to be replaced
}

// file is one real file, however many links lead to it.
type file struct {
	name   string // the first name it was asked for by
	path   string // with links followed
	before content
	content
	executable bool // if it has to be created
	gave, took bool // a section moved out of it, or into it
	restored   bool // the receipt gave it back as it was before init

	utf16 *document.Document // the file as it was read, if text had to be decoded
}

type content struct {
	text   string
	exists bool
}

type savedText struct{ from, what, text string }

func newDraft(project *config.Project, git gitQuery) (*draft, error) {
	root, err := safefile.Resolve(project.Root)
	return &draft{root: root, git: git, names: map[string]*file{}}, err
}

// open returns the file that name leads to, which need not exist.
func (d *draft) open(name string) (*file, error) {
	if f, ok := d.names[name]; ok {
		return f, nil
	}
	path, err := d.resolve(name)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(d.files, func(f *file) bool { return f.is(path) }); i >= 0 {
		d.names[name] = d.files[i]
		return d.files[i], nil
	}
	f := &file{name: name, path: path}
	if err := f.read(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	d.files, d.names[name] = append(d.files, f), f
	return f, nil
}

// resolve keeps writes inside the project and out of git's own folder, whatever a repository's links and settings say.
func (d *draft) resolve(name string) (string, error) {
	path, err := d.followLinks(name)
	if err != nil {
		// The system's errors for a loop of links, or a file in a folder's place, name nothing.
		if !strings.Contains(err.Error(), filepath.FromSlash(name)) {
			err = fmt.Errorf("%s: %w", name, err)
		}
		return "", err
	}
	if slices.Contains(strings.Split(strings.ToLower(d.relative(path)), "/"), ".git") {
		return "", fmt.Errorf("%s leads into git's own folder", name)
	}
	return path, nil
}

func (d *draft) followLinks(name string) (string, error) {
	// Most hosts' files are absent, and this finds that out in one system call.
	top, _, _ := strings.Cut(filepath.ToSlash(filepath.Clean(name)), "/")
	if _, err := os.Lstat(filepath.Join(d.root, top)); filepath.IsLocal(name) && errors.Is(err, fs.ErrNotExist) {
		return filepath.Join(d.root, name), nil
	}
	return safefile.ResolveInside(d.root, filepath.FromSlash(d.throughTextLinks(name)))
}

func (d *draft) relative(path string) string {
	name, _ := filepath.Rel(d.root, path)
	return filepath.ToSlash(name)
}

// existing is open for a file that init does not need. If it is missing,
// cannot be read or is back as it was before init, nothing of ours is in it.
func (d *draft) existing(name string) (*file, bool) {
	f, err := d.open(name)
	return f, err == nil && f.exists && !f.restored
}

// noteIfUnreadable is for a file that would be changed if it could be read.
func (d *draft) noteIfUnreadable(name string) {
	if _, err := d.open(name); err != nil {
		d.notef("Left as it is: %v", err)
	}
}

func (d *draft) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(d.notes, note) {
		d.notes = append(d.notes, note)
	}
}

// is also knows a file by another spelling, where names ignore case.
func (f *file) is(path string) bool {
	if f.path == path || !strings.EqualFold(f.path, path) {
		return f.path == path
	}
	mine, errMine := os.Stat(f.path)
	other, errOther := os.Stat(path)
	return errMine == nil && errOther == nil && os.SameFile(mine, other)
}

func (f *file) set(text string) { f.content = content{text, true} }

// shrink is set for a text that lost something of ours: if nothing else was in it, the file goes.
func (f *file) shrink(text string) {
	if strings.Trim(text, " \t\r\n"+byteOrderMark) == "" {
		f.content = content{}
	} else {
		f.set(text)
	}
}

func (f *file) changed() bool { return f.content != f.before }

// read takes UTF-16 only in Markdown: git and the hosts reject settings in it.
func (f *file) read() (err error) {
	if f.before, err = readContent(f.path); err != nil {
		return err
	}
	raw := f.before.text
	if markdownName(f.name) && (strings.HasPrefix(raw, "\xff\xfe") || strings.HasPrefix(raw, "\xfe\xff")) {
		if doc := document.Parse([]byte(raw)); string(doc.Bytes()) == raw {
			f.utf16, f.before.text = doc, doc.Text
		}
	}
	if strings.ContainsRune(f.before.text, 0) {
		return errors.New("it is not UTF-8 text: save it as UTF-8")
	}
	f.content = f.before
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

func readContent(path string) (content, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return content{}, nil
	case err != nil:
		return content{}, err
	case !info.Mode().IsRegular():
		return content{}, errors.New("it is not a regular file")
	case info.Size() > maxFileBytes:
		return content{}, errors.New("it is larger than the limit of 16 MiB")
	}
	data, err := os.ReadFile(path)
	return content{string(data), true}, err
}
