package codesearch

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/gitignore"
	"github.com/devinify/devinify/internal/base/safefile"
)

// folder is some files to search. Its path is from the project's root, and empty or ends in a slash.
type folder struct {
	path  string
	names []string
}

// A large folder is handed out in parts, so that every core gets some of it.
const filesAtOnce = 64

// walker lists the files that may be searched.
type walker struct {
	root   string
	prefix string // from the top of the repository to the root
	only   string // Options.Path from the root, with a final slash; empty for everything
	hide   func(string) bool
	outer  gitignore.Rules // those from above the root

	unreadable int
}

func newWalker(project *config.Project, options Options) (*walker, error) {
	w := &walker{root: project.Root, hide: options.Hide}
	if options.Path != "" {
		target, err := safefile.ResolveInside(project.Root, options.Path)
		if err != nil {
			return nil, err
		}
		if _, err := os.Stat(target); err != nil {
			return nil, fmt.Errorf("cannot search %s: %w", options.Path, fs.ErrNotExist)
		}
		resolvedRoot, _ := safefile.Resolve(project.Root)
		w.only = slashedFrom(resolvedRoot, target)
	}
	if top, ok := project.GitRoot(); ok {
		w.prefix = slashedFrom(top, project.Root)
		w.outer = w.outer.With(filepath.Join(top, ".git", "info", "exclude"), "")
		base := ""
		for name := range strings.SplitAfterSeq(w.prefix, "/") {
			if name != "" {
				w.outer, base = w.outer.With(filepath.Join(top, base, ".gitignore"), base), base+name
			}
		}
	}
	return w, nil
}

func slashedFrom(dir, below string) string {
	relative, err := filepath.Rel(dir, below)
	if err != nil || relative == "." {
		return ""
	}
	return filepath.ToSlash(relative) + "/"
}

func (w *walker) run(ctx context.Context, found chan<- folder) { w.walk(ctx, "", w.outer, found) }

func (w *walker) walk(ctx context.Context, dir string, rules gitignore.Rules, found chan<- folder) {
	if ctx.Err() != nil {
		return
	}
	entries, err := os.ReadDir(filepath.Join(w.root, dir))
	if err != nil {
		w.unreadable++
	}
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == ".gitignore" }) {
		rules = rules.With(filepath.Join(w.root, dir, ".gitignore"), w.prefix+dir)
	}
	var names []string
	for _, entry := range entries {
		path := dir + entry.Name()
		switch {
		case !w.wants(path) || isOffLimits(entry.Name()) || rules.Ignore(w.prefix+path, entry.IsDir()):
		case (entry.IsDir() || path+"/" == w.only) && w.hide(path):
		case entry.IsDir():
			w.walk(ctx, path+"/", rules, found)
		case entry.Type().IsRegular():
			names = append(names, entry.Name())
		}
	}
	for some := range slices.Chunk(names, filesAtOnce) {
		found <- folder{dir, some}
	}
}

// wants reports whether a path lies in Options.Path or leads to it.
func (w *walker) wants(path string) bool {
	return strings.HasPrefix(path, w.only) || strings.HasPrefix(w.only, path+"/")
}

func isOffLimits(name string) bool {
	name = strings.ToLower(name)
	return name == ".git" || name == "node_modules" || strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env")
}
