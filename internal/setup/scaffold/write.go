package scaffold

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory"
)

// A section reaches its new file before it leaves the old one, and the choices come
// last, so that after a kill nothing is lost and the same command finishes the job.
const (
	sourceTurn = iota + 1
	settingsTurn
)

// listChanges compares the draft with the project, and refuses a change that could not be made.
func (d *draft) listChanges() {
	for _, f := range d.files {
		if f.content == f.before {
			continue
		}
		if info, err := os.Stat(f.path); err == nil && info.Mode().Perm()&0o200 == 0 {
			d.failf("%s is read-only: make it writable", f.name)
		}
		if twin := otherSpelling(f.path); twin != "" && !f.before.exists {
			d.failf("%s is needed, and would collide with %s on macOS and Windows: rename that file with `git mv`", f.name, twin)
		}
		d.changes = append(d.changes, f)
		d.needFolder(path.Dir(f.realName))
	}
	d.needFolder(config.HistoryDir)
	slices.Sort(d.newFolders)
	d.newFolders = slices.Compact(d.newFolders)
}

func (d *draft) needFolder(name string) {
	for ; name != "." && !safefile.Taken(filepath.Join(d.root, name)); name = path.Dir(name) {
		d.newFolders = append(d.newFolders, name)
	}
}

// apply makes the changes under the project's lock. The lock is a file, which a
// run that fails must not leave behind: so a draft is made once without it,
// and again, by plan, when no other process can change the files.
func (d *draft) apply(ctx context.Context, record *receipt, plan func() *draft) error {
	if len(d.changes) == 0 {
		return d.placeContainerBinary()
	}
	newFolders := d.newFolders
	unlock, err := d.project.Lock(ctx)
	if err != nil {
		return unchanged(err)
	}
	*d = *plan()
	d.newFolders = newFolders
	err = d.write(ctx)
	unlock()
	if err == nil {
		err = d.placeContainerBinary()
		d.pruneFolders(record)
		return err
	}
	if slices.Contains(newFolders, config.HistoryDir) && countSnapshots(d.root) == 0 {
		_ = os.RemoveAll(filepath.Join(d.root, config.HistoryDir))
	}
	for _, name := range slices.Backward(newFolders) {
		_ = os.Remove(filepath.Join(d.root, name)) // only if it is empty
	}
	return err
}

// write stages every file before it puts any in place, which finds a full disk or a closed folder in time.
func (d *draft) write(ctx context.Context) error {
	if d.err != nil {
		return unchanged(d.err)
	}
	slices.SortStableFunc(d.changes, func(a, b *file) int { return cmp.Compare(a.turn, b.turn) })
	var commits []func() error
	for _, f := range d.changes {
		mode := fs.FileMode(0o666)
		if f.executable {
			mode = 0o777
		}
		// A file that is to go is staged too, as nothing, to prove that its folder can be written to.
		staged, err := safefile.Stage(f.path, mode, f.write)
		if err != nil {
			return unchanged(err)
		}
		defer staged.Discard()
		if f.exists {
			commits = append(commits, staged.Commit)
		} else {
			commits = append(commits, func() error { return os.Remove(f.path) })
		}
	}
	if err := ctx.Err(); err != nil {
		return unchanged(err)
	}
	for _, saved := range d.saved {
		name, err := memory.SaveInstructions(d.project, saved.from, saved.text)
		if err != nil {
			return unchanged(err)
		}
		d.notef("%s: %s is saved in history, as %s.", saved.from, saved.what, name)
	}
	for _, commit := range commits {
		if err := commit(); err != nil {
			return err
		}
	}
	return nil
}

// pruneFolders removes the folders that deleted files leave empty, but for those that were there before init.
func (d *draft) pruneFolders(record *receipt) {
	for _, f := range d.changes {
		for dir := path.Dir(f.realName); !f.exists && dir != "."; dir = path.Dir(dir) {
			_, recorded := record.Files[f.realName]
			wasThere := recorded && !slices.Contains(record.Folders, dir)
			if wasThere || os.Remove(filepath.Join(d.root, dir)) != nil {
				break
			}
		}
	}
}
