package review

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
)

// A part of a site that is larger than this is left out of the copy, unless git tracks it and so has to write there.
const (
	maxCopiedFiles = 500
	maxCopiedBytes = 4 << 20
)

// The most that a site may hold.
const (
	maxFiles = 20_000
	maxBytes = 128 << 20
)

// A privateCopy is kept for the next command, which uses it if neither it nor the real files have changed.
type privateCopy struct {
	Site
	dir              string // stands for Base
	original, copied stamps // at the command's start
	leftOut          []string
}

// Copy makes the private copy of a site that exists, and returns its path. The
// sandbox must mount the paths that were left out read-only. They may include the site itself.
func (r *Review) Copy(site Site, isTracked func(path string) bool) (copied string, leftOut []string, err error) {
	root, err := os.OpenRoot(site.Base)
	if err != nil {
		return "", nil, err
	}
	defer root.Close()
	c := &privateCopy{Site: site, dir: r.copyDir(len(r.copies)), original: stamps{}}
	if err := c.choose(root, isTracked); err != nil {
		return "", nil, err
	}
	if !c.isReusable() {
		err = c.write(root)
	}
	for _, name := range c.leftOut {
		leftOut = append(leftOut, filepath.Join(site.Base, name))
	}
	r.copies = append(r.copies, c)
	return filepath.Join(c.dir, site.Name), leftOut, err
}

func (r *Review) copyDir(i int) string { return filepath.Join(r.slot, "copy-"+strconv.Itoa(i)) }

// choose lists the files to copy.
func (c *privateCopy) choose(root *os.Root, isTracked func(path string) bool) error {
	info, err := root.Lstat(c.Name)
	if err != nil {
		return err
	}
	parts := []string{c.Name}
	if children, err := readFolder(root, c.Name); err == nil {
		parts = nil
		c.original.add(c.Name, info)
		for _, child := range children {
			parts = append(parts, c.Name+"/"+child.Name())
		}
	}
	for _, part := range parts {
		files, err := listStamps(root, part, nil, maxCopiedFiles, maxCopiedBytes)
		if err != nil && isTracked(filepath.Join(c.Base, part)) {
			files, err = listStamps(root, part, nil, maxFiles/2, maxBytes/2)
		}
		if part == worktreesDir || err != nil || !canCopy(files) {
			c.leftOut = append(c.leftOut, part)
			continue
		}
		maps.Copy(c.original, files)
	}
	return nil
}

func canCopy(files stamps) bool {
	for _, f := range files {
		if f.Mode&^(fs.ModeDir|fs.ModeSymlink)&fs.ModeType != 0 {
			return false
		}
	}
	return true
}

func (c *privateCopy) list() (stamps, error) {
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return listStamps(root, c.Name, c.leftOut, maxFiles, maxBytes)
}

func (c *privateCopy) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, c.Site, c.leftOut, c.original, c.copied)))
}

func (c *privateCopy) isReusable() bool {
	c.copied, _ = c.list()
	stored, _ := os.ReadFile(c.dir + ".digest")
	return string(stored) == c.digest()
}

func (c *privateCopy) write(original *os.Root) error {
	if err := removeAll(c.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(c.dir, path.Dir(c.Name)), 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range slices.Sorted(maps.Keys(c.original)) {
		f, err := readOne(original, name)
		switch {
		case err != nil:
			c.leftOut = append(c.leftOut, name) // it is another user's, say
		case f.Exists:
			if err := write(root, name, f); err != nil {
				return err
			}
		}
	}
	c.copied, err = c.list()
	if err != nil {
		return err
	}
	return os.WriteFile(c.dir+".digest", []byte(c.digest()), 0o600)
}

// settle carries a copy's harmless changes over to the real files.
func (r *Review) settle(c *privateCopy) error {
	now, err := c.list()
	if err != nil || maps.Equal(now, c.copied) {
		return err
	}
	copied, err := os.OpenRoot(c.dir)
	if err != nil {
		return err
	}
	defer copied.Close()
	original, err := os.OpenRoot(c.Base)
	if err != nil {
		return err
	}
	defer original.Close()

	// A folder is emptied before it is removed, and made before it is filled.
	gone := slices.DeleteFunc(slices.Sorted(maps.Keys(c.copied)), now.has)
	slices.Reverse(gone)
	written := slices.DeleteFunc(slices.Sorted(maps.Keys(now)), func(name string) bool {
		return c.copied.has(name) && now[name] == c.copied[name]
	})
	for _, name := range slices.Concat(gone, written) {
		var after file
		var err error
		if now.has(name) {
			after, err = readOne(copied, name)
		}
		reason, refused := Conflict, true
		if err == nil {
			reason, refused = r.carryOver(c, original, name, after)
		}
		if !refused {
			continue
		}
		refusal := Refusal{Path: filepath.Join(c.Base, name), Reason: reason}
		if reason != EnablesHooks {
			refusal.SavedAs = save(original, c.Site, name, after)
		}
		r.record(refusal)
	}
	// The command could empty the folder but not remove it. To do so would undo the mounts of other commands.
	if len(now) == 1 && len(gone) > 0 && r.alone() {
		_ = original.Remove(c.Name)
	}
	return nil
}

func (r *Review) carryOver(c *privateCopy, original *os.Root, name string, after file) (reason Reason, refused bool) {
	before, err := readOne(original, name)
	before.Shared, after.Shared = false, false // no link to the copy reaches the real file
	if err == nil && before.equal(after) {
		if after.Mode.IsRegular() && after.Exists {
			_ = original.Chtimes(name, after.modified(), after.modified())
		}
		return 0, false
	}
	if err != nil || before.stamp != c.original[name] {
		return Conflict, true
	}
	if reason, refused := r.judge.refuses(c.Site, name, before, after); refused {
		return reason, true
	}
	if before.Exists && (!after.Exists || before.Mode.Type() != after.Mode.Type()) {
		err = original.Remove(name)
	}
	switch {
	case after.Exists && err == nil:
		err = write(original, name, after)
	case !after.Exists && before.Mode.IsDir():
		err = nil // a refused deletion, or the user, has left a file in it
	}
	return Conflict, err != nil
}
