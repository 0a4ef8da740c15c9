package rows

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/devinify/devinify/internal/base/gitignore"
	"github.com/devinify/devinify/internal/base/plain"
	"github.com/devinify/devinify/internal/base/safefile"
)

// addMatches leaves out hidden files, as a shell does, and with a note, secret files and ignored folders.
func (s *Source) addMatches(name, base, pattern string) error {
	if err := s.check(base); err != nil {
		return err
	}
	tree := &unignored{FS: os.DirFS(s.path(base)), source: s, dir: s.path(base), pattern: pattern, rules: map[string]gitignore.Rules{}}
	matches, err := doublestar.Glob(tree, pattern,
		doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithNoHidden(), doublestar.WithFailOnIOErrors())
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	slices.Sort(matches)
	s.matched = true
	before := len(s.inputs)
	for _, match := range matches {
		match = filepath.Join(base, match)
		info, err := os.Stat(s.path(match))
		if err != nil || !info.Mode().IsRegular() || s.path(match) == s.Output || s.leavesOutSecret(match) {
			continue
		}
		if err := s.check(match); err != nil {
			return err
		}
		s.inputs = append(s.inputs, &input{name: match, path: s.path(match)})
	}
	if len(s.inputs) == before {
		return fmt.Errorf("no file matches %s%s", name, strings.TrimSuffix("; "+s.leftOut(), "; "))
	}
	return nil
}

func (s *Source) leavesOutSecret(name string) bool {
	secret := s.IsSecret != nil && s.IsSecret(s.path(name))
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
	if len(s.ignoredFolders) > 0 {
		counts = append(counts, plain.Count(len(s.ignoredFolders), "ignored folder"))
	}
	if len(counts) == 0 {
		return ""
	}
	return "left out " + strings.Join(counts, " and ")
}

// unignored is a folder as a glob sees it: without the folders that git ignores, unless the pattern names them.
type unignored struct {
	fs.FS
	source       *Source
	dir, pattern string
	rules        map[string]gitignore.Rules // by folder
}

func (u *unignored) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(u.FS, name)
	dir := filepath.Join(u.dir, name)
	named := strings.FieldsFunc(u.pattern, func(r rune) bool { return strings.ContainsRune("/{},", r) })
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		folder := entry.Name()
		if !entry.IsDir() || strings.HasPrefix(folder, ".") || slices.Contains(named, folder) {
			return false
		}
		path := filepath.Join(dir, folder)
		ignored := folder == "node_modules" || u.rulesIn(dir).Ignore(filepath.ToSlash(path), true)
		goesDeeper := strings.Contains(u.pattern, "**") || strings.Contains(u.pattern, "/")
		if ignored && goesDeeper {
			u.source.ignoredFolders[path] = true
		}
		return ignored
	}), err
}

// rulesIn gathers the rules for a folder's entries, from the top of its repository or else of the disk.
func (u *unignored) rulesIn(dir string) gitignore.Rules {
	rules, known := u.rules[dir]
	if known {
		return rules
	}
	base := strings.TrimSuffix(filepath.ToSlash(dir), "/") + "/"
	switch {
	case safefile.Exists(filepath.Join(dir, ".git")):
		rules = rules.With(filepath.Join(dir, ".git", "info", "exclude"), base)
	case filepath.Dir(dir) != dir:
		rules = u.rulesIn(filepath.Dir(dir))
	}
	u.rules[dir] = rules.With(filepath.Join(dir, ".gitignore"), base)
	return u.rules[dir]
}
