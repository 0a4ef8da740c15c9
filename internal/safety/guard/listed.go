package guard

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/worktree"
	"github.com/devinify/devinify/internal/safety/guard/policy"
)

const (
	maxListedEntries = 200_000 // looked at for one list
	maxListedFiles   = 20_000  // compared with git's
	maxListedCopies  = 200     // above this, the files that git has are left to it
)

var errLongList = errors.New("there are too many files to copy: name a smaller folder")

// listedFiles returns every file that a list from find, grep or git could name, but for
// build output. It stands in for the files that `find ... | xargs sed -i` will edit.
func (e *evaluation) listedFiles(ctx context.Context, list string) ([]string, error) {
	folder, pattern := listing(list)
	var names []string
	var links []string
	entries := 0
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		entries++
		switch {
		case entries > maxListedEntries || len(names) > maxListedFiles:
			return errLongList
		case err != nil: // the command cannot list it either
		case entry.IsDir():
			isStore := entry.Name() == ".git" || entry.Name() == config.StateDirName
			if isStore || policy.InList("caches", entry.Name()) || e.isRebuilt(ctx, path) {
				return fs.SkipDir
			}
		case !matchesName(pattern, path):
		case entry.Type().IsRegular():
			names = append(names, filepath.ToSlash(path[len(e.paths.Root)+1:]))
		case entry.Type() == fs.ModeSymlink:
			links = append(links, path)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(names) > maxListedCopies {
		inGit := worktree.Blobs(ctx, e.paths.Root, names...)
		names = slices.DeleteFunc(names, func(name string) bool { return inGit[name] != "" })
	}
	files := links
	for _, name := range names {
		files = append(files, filepath.Join(e.paths.Root, name))
	}
	return files, nil
}
