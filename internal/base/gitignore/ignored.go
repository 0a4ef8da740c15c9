// Package gitignore asks git what it ignores.
package gitignore

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/devinify/devinify/internal/base/worktree"
)

// Ignored asks git for the outermost files and folders below dir that it ignores. Each is joined with dir.
// Outside a repository there are none, and a repository inside this one must be asked for itself.
func Ignored(ctx context.Context, dir string) map[string]bool {
	names, _ := worktree.Tree{Root: dir}.Git(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	ignored := map[string]bool{}
	for name := range strings.SplitSeq(names, "\x00") {
		if name != "" {
			ignored[filepath.Join(dir, name)] = true
		}
	}
	return ignored
}
