package codesearch

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/devinify/devinify/internal/base/gitignore"
	"github.com/devinify/devinify/internal/base/safefile"
)

// pathFromRoot checks Options.Path, and returns it from the project's root and with slashes.
func pathFromRoot(root, name string) (string, error) {
	target, err := safefile.ResolveInside(root, cmp.Or(name, "."))
	if err != nil {
		return "", err
	}
	if !safefile.Exists(target) {
		return "", fmt.Errorf("cannot search %s: %w", name, fs.ErrNotExist)
	}
	root, _ = safefile.Resolve(root)
	relative, err := filepath.Rel(root, target)
	return filepath.ToSlash(relative), err
}

// walk sends the files to search, which are those at options.Path, and counts the folders that it cannot read.
func walk(ctx context.Context, root string, options Options, files chan<- string) (unreadable int) {
	ignored := gitignore.Ignored(ctx, root)
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			unreadable++
		}
		if err != nil || name == "." {
			return nil
		}
		full := filepath.Join(root, name)
		isWanted := options.Path == "." || isBelow(options.Path, name) || isBelow(name, options.Path)
		asksNow := entry.IsDir() || name == options.Path // see Options.Hide
		isLeftOut := !isWanted || ignored[full] || isOffLimits(entry.Name()) || asksNow && options.Hide(name)
		switch {
		case isLeftOut && entry.IsDir():
			return fs.SkipDir
		case isLeftOut:
		case entry.Type().IsRegular():
			files <- name
		case entry.IsDir() && safefile.Exists(filepath.Join(full, ".git")): // a submodule has rules of its own
			maps.Copy(ignored, gitignore.Ignored(ctx, full))
		}
		return ctx.Err()
	})
	return unreadable
}

func isBelow(folder, name string) bool { return strings.HasPrefix(name+"/", folder+"/") }

func isOffLimits(name string) bool {
	name = strings.ToLower(name)
	return name == ".git" || name == "node_modules" || name == ".venv" || strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env")
}
