package review

import (
	"crypto/rand"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/devinify/devinify/internal/base/protect"
)

// A watched site is read at every change, and a command must not be able to make that slow. One that outgrows this is refused whole.
const (
	maxWatchedFiles = 2000
	maxWatchedBytes = 8 << 20
)

type watched struct {
	Site
	Before   tree
	accepted tree // the last state with no refused change in it

	remoteMoved time.Time // when such a change was first seen, if it is still there
}

// Git renames a remote in several writes, and in between its branches track one that is gone.
const renameGrace = 2 * time.Second

// acceptSince takes the files that have changed since a time as they are.
func (w *watched) acceptSince(since time.Time) {
	w.accepted = tree{}
	maps.Copy(w.accepted, w.Before)
	for name, f := range w.read() {
		if f.stamp.Changed > since.UnixNano() {
			w.accepted[name] = f
		}
	}
}

// Watch adds a site that the command works on in place.
func (r *Review) Watch(site Site) {
	for _, w := range r.watched {
		if w.Path() == site.Path() {
			return
		}
	}
	before, ok := r.inherited[site]
	if !ok {
		before = site.read()
	}
	r.watched = append(r.watched, &watched{Site: site, Before: before, accepted: before})
}

// Check undoes the refused changes to watched sites while the command runs.
// It returns the folders in which the next change would show.
func (r *Review) Check() (folders []string) {
	r.beat()
	for _, w := range r.watched {
		now := w.read()
		if len(changes(w.accepted, now)) > 0 {
			r.undoLocked(w)
		} else {
			w.remoteMoved = time.Time{}
		}
		for dir := path.Dir(w.Name); dir != "."; dir = path.Dir(dir) {
			folders = append(folders, filepath.Join(w.Base, dir))
		}
		folders = append(folders, w.Base)
		for name, f := range now {
			if f.Mode.IsDir() {
				folders = append(folders, filepath.Join(w.Base, name))
			}
		}
	}
	return folders
}

func (r *Review) undoLocked(w *watched) {
	if unlock, err := r.lock(); err == nil {
		defer unlock()
	}
	r.undo(w, false)
}

// read returns a site's files or, if something other than a folder lies on the way to it, that.
func (s Site) read() tree {
	files, err := s.tryRead()
	if os.IsPermission(err) {
		s.regainAccess(s.Name)
		files, err = s.tryRead()
	}
	if err != nil && !os.IsNotExist(err) {
		return tree{s.Name: unreadable}
	}
	return files
}

func (s Site) tryRead() (tree, error) {
	// Most sites do not exist, and this is the quickest way to learn it.
	top, _, _ := strings.Cut(s.Name, "/")
	if _, err := os.Lstat(filepath.Join(s.Base, top)); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(s.Base)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	name := ""
	for part := range strings.SplitSeq(s.Name, "/") {
		name = path.Join(name, part)
		info, err := root.Lstat(name)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			break
		}
	}
	if info, err := root.Lstat(name); err == nil && info.IsDir() && protect.IsEnvFile(name) {
		return nil, nil // a virtualenv
	}
	names, err := listStamps(root, name, []string{worktreesDir}, maxWatchedFiles, maxWatchedBytes)
	if err != nil {
		return nil, err
	}
	files := tree{}
	for name := range names {
		files[name], err = readOne(root, name)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// regainAccess opens the folders above a file to their owner again, for a command can change their modes.
func (s Site) regainAccess(name string) {
	if info, err := os.Stat(s.Base); err == nil && info.Mode()&0o700 != 0o700 {
		_ = os.Chmod(s.Base, info.Mode()|0o700)
	}
	root, err := os.OpenRoot(s.Base)
	if err != nil {
		return
	}
	defer root.Close()
	dir := ""
	for part := range strings.SplitSeq(name, "/") {
		dir = path.Join(dir, part)
		if info, err := root.Lstat(dir); err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 {
			_ = root.Chmod(dir, info.Mode().Perm()|0o700)
		}
	}
}

// undo takes back a site's refused changes. The caller holds the lock.
func (r *Review) undo(w *watched, ended bool) {
	now := w.read()
	accepted := tree{}
	maps.Copy(accepted, w.accepted)
	var restored []string
	for _, name := range changes(w.accepted, now) {
		// What was in a folder has gone with it, and the same name may now lead through a link.
		if slices.ContainsFunc(restored, func(dir string) bool { return strings.HasPrefix(name, dir+"/") }) {
			continue
		}
		reason, refused := r.judge.refuses(w.Site, name, w.Before[name], now[name])
		switch {
		case !refused:
			accepted[name] = now[name]
		case ended || r.judge.isUrgent(w.Site, name, now[name]) && !w.mayBeRenaming(reason):
			if r.BeforeUndo != nil {
				r.BeforeUndo(filepath.Join(w.Base, name))
			}
			accepted[name] = r.restore(w, name, now[name], reason)
			restored = append(restored, name)
		default:
			continue
		}
		w.remoteMoved = time.Time{}
	}
	w.accepted = accepted
}

func (w *watched) mayBeRenaming(reason Reason) bool {
	if reason == MovesRemote && w.remoteMoved.IsZero() {
		w.remoteMoved = time.Now()
	}
	return reason == MovesRemote && time.Since(w.remoteMoved) < renameGrace
}

// restore replaces a refused file, and returns what is now in its place.
func (r *Review) restore(w *watched, name string, refused file, reason Reason) file {
	good := w.accepted[name]
	// An empty file was only the first half of the refused write.
	if good.Mode.IsRegular() && len(good.Content) == 0 {
		good = w.Before[name]
	}
	// The command goes on to succeed, so the other settings that it has made must stay.
	if reason == EnablesHooks && isGitConfig(w.knownAs(name)) {
		rest := file{Exists: true, Mode: refused.Mode, Content: withHooksPathOf(good.Content, refused.Content)}
		if _, isRefused := r.judge.refuses(w.Site, name, w.Before[name], rest); isRefused {
			reason = RunsCode
		} else {
			good = rest
		}
	}
	refusal := Refusal{Path: filepath.Join(w.Base, name), Reason: reason}
	w.regainAccess(name)
	if err := w.replace(name, refused, good, &refusal); err != nil {
		refusal.Failure = err.Error()
	}
	r.record(refusal)
	return good
}

// replace moves aside whatever is there by now, which may be the user's and newer than what was judged.
func (s Site) replace(name string, refused, good file, refusal *Refusal) error {
	root, err := os.OpenRoot(s.Base)
	if err != nil {
		return err
	}
	defer root.Close()
	if !good.Exists {
		refusal.SavedAs, err = s.setAside(root, name, name)
		return err
	}
	temp := name + "." + rand.Text()
	if err := write(root, temp, good); err != nil {
		// On a full disk, the refused file's own space may be all there is.
		_ = root.Remove(temp)
		_ = root.Remove(name)
		return write(root, name, good)
	}
	// One step is best, since git takes a missing config for an empty one.
	if exchange(root, temp, name) != nil {
		refusal.SavedAs, _ = s.setAside(root, name, name)
		return root.Rename(temp, name)
	}
	if refusal.Reason == EnablesHooks {
		if displaced, err := readOne(root, temp); err == nil && displaced.equal(refused) {
			return root.Remove(temp)
		}
		refusal.Reason = Conflict
	}
	refusal.SavedAs, _ = s.setAside(root, temp, name)
	return nil
}

// setAside moves a file of any kind or size to where the refused versions of name go, and returns its new path.
func (s Site) setAside(root *os.Root, from, name string) (string, error) {
	if _, err := root.Lstat(from); err != nil {
		return "", unlessGone(err)
	}
	aside := newPlace(root, s, name)
	if root.Rename(from, aside) != nil {
		// In the file's own folder, a rename cannot fail for crossing a mount.
		aside = name + "." + rand.Text()[:6] + ".rejected"
		if err := root.Rename(from, aside); err != nil {
			return "", unlessGone(err)
		}
	}
	return filepath.Join(s.Base, aside), nil
}

// save writes a copy's refused file beside the others, and returns its path.
func save(root *os.Root, site Site, name string, f file) string {
	if !f.Exists || f.Mode&fs.ModeType != 0 {
		return ""
	}
	aside := newPlace(root, site, name)
	if write(root, aside, f) != nil {
		return ""
	}
	return filepath.Join(site.Base, aside)
}

// newPlace makes a folder for a refused file where git does not see it, and returns the file's name there.
func newPlace(root *os.Root, site Site, name string) string {
	dir := site.Rejected
	unique := time.Now().Format("20060102-150405-") + rand.Text()[:6]
	_ = root.MkdirAll(path.Join(dir, unique), 0o700)
	if ignore, err := root.OpenFile(path.Join(dir, ".gitignore"), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666); err == nil {
		_, _ = ignore.WriteString("*\n")
		_ = ignore.Close()
	}
	return path.Join(dir, unique, path.Base(name))
}
