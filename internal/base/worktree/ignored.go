package worktree

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/devinify/devinify/internal/base/safefile"
)

// CopyIgnored gives another checkout what git does not: dependencies, submodules' files, and
// other ignored files while they are small. It leaves out build output, and the paths that skip holds for.
//
// Nothing is linked, and what names this checkout is changed to name the
// other. Else a workspace's package or an editable install would be imported from here.
func (t Tree) CopyIgnored(ctx context.Context, other Tree, skip func(path string) bool) (tooLarge []string, err error) {
	_, ignored, err := t.Listing(ctx)
	if err != nil {
		return nil, err
	}
	names, room := t.submodules(), int64(maxReadBytes)
	var dependencies []string
	for _, name := range ignored {
		switch {
		case slices.Contains(buildFolders, path.Base(name)) || skip(t.Path(name)) || safefile.Taken(other.Path(name)):
		case t.isDependencies(name):
			dependencies = append(dependencies, name)
		case t.fits(name, &room):
			names = append(names, name)
		default:
			tooLarge = append(tooLarge, name)
		}
	}
	if err := t.CopyTo(ctx, other, append(names, dependencies...)); err != nil {
		return nil, err
	}
	for _, name := range dependencies {
		if err := filepath.WalkDir(other.Path(name), t.relocate(other)); err != nil {
			return nil, err
		}
	}
	return tooLarge, nil
}

func (t Tree) isDependencies(name string) bool {
	return slices.Contains([]string{"node_modules", "vendor", ".yarn", "Pods", "deps"}, path.Base(name)) ||
		strings.HasPrefix(name, ".yarn/") || safefile.Exists(t.Path(name+"/pyvenv.cfg"))
}

// relocate mends the links and launchers that package managers write with absolute paths.
func (t Tree) relocate(other Tree) fs.WalkDirFunc {
	return func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if entry.Type() == fs.ModeSymlink {
			target, err := os.Readlink(file)
			if err != nil || !filepath.IsAbs(target) || !safefile.Within(t.Root, target) {
				return err
			}
			if err := os.Remove(file); err != nil {
				return err
			}
			return os.Symlink(other.Path(t.Name(target)), file)
		}
		if !slices.Contains([]string{"bin", ".bin", "Scripts", "site-packages"}, filepath.Base(filepath.Dir(file))) {
			return nil
		}
		text, _ := safefile.ReadSmall(file, 1<<20)
		moved := t.Redirect(string(text), other)
		if moved == string(text) || slices.Contains(text, 0) {
			return nil
		}
		return os.WriteFile(file, []byte(moved), 0)
	}
}

// Redirect makes the absolute paths in a text lead into another tree.
func (t Tree) Redirect(text string, other Tree) string {
	// A folder beside this one may start with the same letters, and any other may end with them.
	root := regexp.MustCompile(`(^|[^\w.])` + regexp.QuoteMeta(t.Root) + `([^\w.-]|$)`)
	return root.ReplaceAllString(text, "${1}"+strings.ReplaceAll(other.Root, "$", "$$")+"${2}")
}
