package memory

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/option"
	"github.com/devinify/devinify/internal/base/safefile"
)

// origin is whose a file is.
type origin uint8

const (
	thisProject  origin = iota
	outerProject        // one that this project lies inside, as in a monorepo
	personal            // the user's, for all their projects
)

// inherit reads the lessons that reach the project from elsewhere.
func (st *state) inherit() (unread []error) {
	if path, err := config.UserPath("lessons.md"); err == nil {
		file := &File{Name: filepath.ToSlash(path), path: path, root: st.project.Root, origin: personal}
		if err := file.read(); err != nil {
			unread = append(unread, err)
		} else {
			st.inherited = append(st.inherited, file)
		}
	}
	for _, outer := range outerProjects(st.project) {
		cfg, err := outer.Config()
		if err != nil {
			unread = append(unread, err)
		}
		files, _ := ReadFiles(outer, cfg)
		for _, file := range files {
			name, _ := filepath.Rel(st.project.Root, filepath.Join(outer.Root, file.Name))
			file.Name, file.Aliases, file.origin = filepath.ToSlash(name), nil, outerProject
			st.inherited = append(st.inherited, file)
		}
	}
	return unread
}

// outerProjects returns those above a project in its git repository.
func outerProjects(project *config.Project) []*config.Project {
	top, inGit := project.GitRoot()
	var outer []*config.Project
	for dir := project.Root; inGit && dir != top; {
		dir = filepath.Dir(dir)
		if config.IsMarked(dir) {
			outer = append(outer, config.At(dir))
		}
	}
	return outer
}

// InnerProjects returns the projects inside a project that hold any of paths, as in a monorepo.
func InnerProjects(project *config.Project, paths []string) []*config.Project {
	var inner []*config.Project
	seen := map[string]bool{project.Root: true}
	for _, path := range paths {
		for dir := path; !seen[dir] && safefile.Within(project.Root, dir); dir = filepath.Dir(dir) {
			seen[dir] = true
			if config.IsMarked(dir) {
				inner = append(inner, config.At(dir))
			}
		}
	}
	return inner
}

// InnerLessons returns the own lessons of the inner projects that hold any of paths.
func (v View) InnerLessons(paths []string) []Lesson {
	var lessons []Lesson
	for _, inner := range InnerProjects(v.st.project, paths) {
		lessons = append(lessons, distinct(lessonsOf(Open(inner).load().files))...)
	}
	return lessons
}

// MovedTo returns the lesson as it holds in another checkout, whose top stands in for from.
func (l Lesson) MovedTo(from, top string) Lesson {
	moved := *l.file
	if below, err := filepath.Rel(from, moved.root); err == nil {
		moved.root = filepath.Join(top, below)
	}
	l.file = &moved
	return l
}

func (st *state) personalFile() (*File, error) {
	if len(st.inherited) == 0 || st.inherited[0].origin != personal {
		return nil, errors.New("personal lessons need a configuration folder that can be read: set HOME")
	}
	return st.inherited[0], nil
}

// lockPersonal makes projects take turns at the one file that they share.
func lockPersonal(ctx context.Context, file *File) (unlock func(), err error) {
	if option.InTool(ctx) {
		return nil, errors.New("a tool changes nothing outside the project: ask the user to change their personal lesson")
	}
	if err := os.MkdirAll(filepath.Dir(file.path), 0o700); err != nil {
		return nil, err
	}
	return safefile.Lock(ctx, file.path+".lock", readerTimeout)
}
