package worktree

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/devinify/devinify/internal/base/plain"
)

// Copy makes a temporary folder in which a project's commands run as they do in the tree. The caller removes its parent.
//
// What git ignores is copied while it is small. Larger folders, such as node_modules, are linked,
// but never build output: a build in the copy would leave its results in the tree.
func (t Tree) Copy(ctx context.Context) (copied Tree, err error) {
	names, ignored, err := t.Listing(ctx)
	if err != nil {
		return copied, err
	}
	parent, err := os.MkdirTemp("", "devinify-copy-")
	if err != nil {
		return copied, err
	}
	copied.Root = filepath.Join(parent, filepath.Base(t.Root))
	// Only some commands ask git anything, so a copy that is no repository will do.
	if _, err := t.Git(ctx, "clone", "--quiet", "--shared", "--no-checkout", "--template=", ".", copied.Root); err == nil {
		_, _ = copied.Git(ctx, "read-tree", "HEAD")
	}
	room := int64(maxReadBytes)
	for _, name := range ignored {
		if t.fits(name, &room) {
			names = append(names, name)
		} else if !slices.Contains(buildFolders, path.Base(name)) {
			err = errors.Join(err, link(t.Path(name), copied.Path(name)))
		}
	}
	return copied, errors.Join(err, t.CopyTo(ctx, copied, names))
}

var buildFolders = []string{"target", "build", "dist", "out", "bin", "obj", ".next", ".gradle"}

// Listing names the files that git does not ignore, and the topmost files and folders that it does.
func (t Tree) Listing(ctx context.Context) (names, ignored []string, err error) {
	var both errgroup.Group
	both.Go(func() (err error) {
		names, err = t.Files(ctx)
		return err
	})
	folders, err := t.list(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if both.Wait() != nil || err != nil || !t.inGit {
		names, folders = t.walk(ctx)
	}
	for _, name := range folders {
		// Git lists a folder that holds only ignored files, and then those files too.
		if last := len(ignored) - 1; last < 0 || !strings.HasPrefix(name, ignored[last]+"/") {
			ignored = append(ignored, strings.TrimSuffix(name, "/"))
		}
	}
	// Git ends the name of a repository inside this one, such as another agent's worktree, with a slash.
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "/") })
	return names, slices.DeleteFunc(ignored, func(name string) bool { return t.skips(name+"/") || isLeftOut(name) }), ctx.Err()
}

// isLeftOut holds for git's folder, and for compiled Python, which is trusted if its source has the same size and second.
func isLeftOut(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return part == ".git" || part == "__pycache__" })
}

// fits takes a file or folder out of room, if there is enough.
func (t Tree) fits(name string, room *int64) bool {
	const fileCost = maxReadBytes / maxReadFiles
	left := *room
	err := filepath.WalkDir(t.Path(name), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil {
			left -= max(info.Size(), fileCost)
		}
		if left < 0 || entry.Name() == "node_modules" || entry.Name() == "pyvenv.cfg" {
			return fs.ErrInvalid
		}
		return nil
	})
	if err == nil {
		*room = left
	}
	return err == nil
}

// link gives a folder a link for each entry, so that a command which empties it, as npm ci does, removes only links.
func link(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return os.Symlink(from, to)
	}
	if err := os.Mkdir(to, 0o777); err != nil {
		return err
	}
	for _, entry := range entries {
		// Tools write to these as they run, and pnpm refuses a link.
		if entry.IsDir() && entry.Name()[0] == '.' && plain.ContainsAny(entry.Name(), "cache", "state", "tmp", "vite") {
			continue
		}
		if err := os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// CopyTo copies files and folders into another tree, with their modes and times. Links stay links.
func (t Tree) CopyTo(ctx context.Context, other Tree, names []string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.NumCPU())
	made := map[string]bool{}
	visit := func(from string, entry fs.DirEntry, err error) error {
		name := t.Name(from)
		// Git lists a file that has been deleted until that is staged.
		if errors.Is(err, fs.ErrNotExist) || err == nil && (entry.IsDir() || isLeftOut(name)) {
			return ctx.Err()
		}
		to := other.Path(name)
		if err == nil && !made[filepath.Dir(to)] {
			made[filepath.Dir(to)] = true
			err = os.MkdirAll(filepath.Dir(to), 0o777)
		}
		if err == nil {
			group.Go(func() error { return copyFile(from, to, entry) })
		}
		return err
	}
	var err error
	for i := 0; i < len(names) && err == nil; i++ {
		err = filepath.WalkDir(t.Path(names[i]), visit)
	}
	return errors.Join(group.Wait(), err)
}

func copyFile(from, to string, entry fs.DirEntry) error {
	if entry.Type() == fs.ModeSymlink {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	info, err := entry.Info()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
