package rows

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/gitignore"
	"github.com/devinify/devinify/internal/base/plain"
)

// addMatches leaves out hidden files, as a shell does, and with a note, secret files and ignored folders.
func (s *Source) addMatches(ctx context.Context, name, base, pattern string) error {
	if err := s.Check(s.path(base)); err != nil {
		return err
	}
	tree := unignored(ctx, s.path(base), pattern)
	matches, err := doublestar.Glob(tree, pattern,
		doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithNoHidden(), doublestar.WithFailOnIOErrors())
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if strings.Contains(pattern, "**") || strings.Contains(pattern, "/") {
		s.ignoredFolders += len(tree.leftOut)
	}
	slices.Sort(matches)
	s.matched = true
	before := len(s.inputs)
	for _, match := range matches {
		match = filepath.Join(base, match)
		in := &input{name: match, path: s.path(match)}
		info, err := os.Stat(in.path)
		if err != nil || !info.Mode().IsRegular() || in.path == s.Output || s.leavesOutSecret(match) {
			continue
		}
		if err := s.Check(in.path); err != nil {
			return err
		}
		s.inputs = append(s.inputs, in)
	}
	if len(s.inputs) == before {
		return fmt.Errorf("no file matches %s%s", name, strings.TrimSuffix("; "+s.leftOut(), "; "))
	}
	return nil
}

func (s *Source) leavesOutSecret(name string) bool {
	secret := s.IsSecret(s.path(name))
	if secret {
		s.secretFiles++
	}
	return secret
}

// leftOut is empty if nothing was.
func (s *Source) leftOut() string {
	var counts []string
	if s.secretFiles > 0 {
		counts = append(counts, plain.Count(s.secretFiles, "secret file"))
	}
	if s.ignoredFolders > 0 {
		counts = append(counts, plain.Count(s.ignoredFolders, "ignored folder"))
	}
	if len(counts) == 0 {
		return ""
	}
	return "left out " + strings.Join(counts, " and ")
}

// filteredFS is a folder less some of the folders in it.
type filteredFS struct {
	fs.FS
	leavesOut func(folder string) bool
	leftOut   map[string]bool
}

func (f filteredFS) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(f.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		folder := path.Join(name, entry.Name())
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && f.leavesOut(folder) {
			f.leftOut[folder] = true
		}
		return f.leftOut[folder]
	}), err
}

// unignored is dir as a glob sees it: without the folders that git ignores, unless the pattern names them.
func unignored(ctx context.Context, dir, pattern string) filteredFS {
	named := strings.FieldsFunc(pattern, func(r rune) bool { return strings.ContainsRune("/{},", r) })
	ignored := gitignore.Ignored(ctx, dir)
	leavesOut := func(folder string) bool {
		name, full := path.Base(folder), filepath.Join(dir, folder)
		if config.IsRepository(full) {
			maps.Copy(ignored, gitignore.Ignored(ctx, full))
		}
		return !slices.Contains(named, name) && (ignored[full] || name == "node_modules")
	}
	return filteredFS{os.DirFS(dir), leavesOut, map[string]bool{}}
}
