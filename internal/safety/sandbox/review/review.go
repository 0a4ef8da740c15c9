// Package review decides which of a confined command's changes to protected files stand.
//
// There is one rule: a change stands if the file makes a host or git run the
// same things as before. So a formatter, a branch's upstream and an editor's tab
// size pass, and a new hook does not. A refused file is saved.
//
// A protected file is held in one of two ways:
//
//   - One that exists is copied, and the sandbox mounts the copy in its place.
//     Nothing reaches the real file until the command has ended.
//   - No mount can cover a link, a file that does not exist, or git's config,
//     which git replaces by renaming. These are watched, and a refused change is
//     undone as soon as it is seen. A watcher cannot tell who made a change.
//
// The commands of one project share a folder. There each keeps the state of
// what it watches, so that a command that starts later, even after a crash,
// does not take a planted file for the user's. They also share a log of
// refusals, since any of them may be the first to see a change.
package review

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/devinify/devinify/internal/base/safefile"
)

// Site is a protected file or folder, which need not exist.
type Site struct {
	Base string // the project's root or git's folder; nothing outside it is read or written
	Name string // the path from Base
	As   string // the name under which a host or git reads it, such as ".git/config"

	Rejected string // the folder that takes refused files, from Base
}

// Path is where the site is.
func (s Site) Path() string { return filepath.Join(s.Base, s.Name) }

// Refusal is a change that did not stand.
type Refusal struct {
	Path    string
	Reason  Reason
	SavedAs string // where the refused version is; empty if the file was deleted
	Failure string // why the change could not be undone, if it could not
}

// Reason says why a change was refused.
type Reason int

// The reasons for a refusal.
const (
	RunsCode     Reason = iota // it changes what a host or git runs
	EnablesHooks               // it only points git at the project's own hooks, as husky does in every install
	MovesRemote                // it changes where git pushes to or pulls from
	Conflict                   // it is harmless, but the real file has changed too, or cannot be written
)

// Review covers one command. It is not safe for concurrent use.
type Review struct {
	Dir string // a folder of the command's own, which starts with no files

	// BeforeUndo, if set, is called just before a watched file is put back.
	BeforeUndo func(path string)

	judge     *Judge
	shared    string
	slot      string
	running   *flock.Flock
	log       *os.File
	inherited map[Site]tree
	copies    []*privateCopy
	watched   []*watched
	heartbeat time.Time
}

const (
	lockTimeout = 30 * time.Second

	// A running command touches its list of watched files this often. If its supervisor dies, as in a power
	// cut, the command dies too. So a file that changed well after the last touch is the user's.
	heartbeatInterval = 10 * time.Second
	heartbeatMargin   = heartbeatInterval + 2*lockTimeout
)

// Open starts a review in the project's shared folder, and returns what it undid
// on behalf of commands that were killed. prepare calls Copy and Watch.
func Open(shared string, judge *Judge, prepare func(*Review) error) (*Review, []Refusal, error) {
	r := &Review{judge: judge, shared: shared, inherited: map[Site]tree{}}
	unlock, err := r.lock()
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	undone, err := r.open()
	if err == nil {
		err = prepare(r)
	}
	if err == nil {
		err = r.saveWatched()
	}
	if err != nil {
		r.Close()
		return nil, undone, err
	}
	return r, undone, nil
}

func (r *Review) lock() (unlock func(), err error) {
	return safefile.Lock(context.Background(), filepath.Join(r.shared, "lock"), lockTimeout)
}

func (r *Review) open() (undone []Refusal, err error) {
	flags := os.O_CREATE | os.O_RDWR | os.O_APPEND
	if r.alone() {
		flags |= os.O_TRUNC
	}
	r.log, err = os.OpenFile(filepath.Join(r.shared, "refused.jsonl"), flags, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = r.log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	r.inherit()
	undone = r.Refusals()

	return undone, r.takeSlot()
}

// takeSlot takes the first folder that no running command has. Folders are used
// again, for the private copies that are in them.
func (r *Review) takeSlot() error {
	for i := 0; ; i++ {
		slot := filepath.Join(r.shared, "run-"+strconv.Itoa(i))
		dir := filepath.Join(slot, "files")
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		running := flock.New(filepath.Join(slot, "running"))
		free, err := running.TryLock()
		if err != nil {
			return err
		}
		if free {
			r.slot, r.Dir, r.running = slot, dir, running
			files, err := os.ReadDir(dir)
			for _, f := range files {
				err = errors.Join(err, removeAll(filepath.Join(dir, f.Name())))
			}
			return err
		}
	}
}

// inherit checks what other commands watch, and finishes for those that died.
func (r *Review) inherit() {
	for _, dir := range r.others() {
		list := filepath.Join(dir, "watched.json")
		info, err := os.Stat(list)
		if err != nil {
			continue // the command has finished
		}
		var sites []*watched
		stored, _ := os.ReadFile(list)
		_ = json.Unmarshal(stored, &sites) // if this was cut short, the command never ran
		running := isRunning(dir)
		for _, w := range sites {
			w.accepted = w.Before
			if !running {
				w.acceptSince(info.ModTime().Add(heartbeatMargin))
			}
			r.undo(w, !running)
			if running {
				r.inherited[w.Site] = w.Before
			}
		}
		if !running {
			_ = os.Remove(list)
		}
	}
}

func (r *Review) saveWatched() error {
	stored, err := json.Marshal(r.watched)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.slot, "watched.json"), stored, 0o600)
}

func (r *Review) beat() {
	if now := time.Now().Round(0); now.Sub(r.heartbeat).Abs() > heartbeatInterval { // the wall clock counts a laptop's sleep
		r.heartbeat = now
		_ = os.Chtimes(filepath.Join(r.slot, "watched.json"), now, now)
	}
}

// others lists the slots of the project's other commands, past and present.
func (r *Review) others() (dirs []string) {
	entries, _ := os.ReadDir(r.shared)
	for _, entry := range entries {
		dir := filepath.Join(r.shared, entry.Name())
		if isRun, _ := filepath.Match("run-*", entry.Name()); isRun && dir != r.slot {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (r *Review) alone() bool { return !slices.ContainsFunc(r.others(), isRunning) }

func isRunning(dir string) bool {
	lock := flock.New(filepath.Join(dir, "running"))
	defer lock.Close()
	free, err := lock.TryLock()
	return !free && !errors.Is(err, os.ErrNotExist)
}

// Finish settles every site. All the command's processes must have ended.
func (r *Review) Finish() {
	if unlock, err := r.lock(); err == nil {
		defer unlock()
	}
	for _, w := range r.watched {
		r.undo(w, true)
	}
	for _, c := range r.copies {
		if r.settle(c) != nil {
			r.record(Refusal{Path: c.Path(), Reason: Conflict})
		}
	}
}

// Refusals returns what has been refused in the project since the last call.
func (r *Review) Refusals() (refusals []Refusal) {
	for decoder := json.NewDecoder(r.log); ; {
		var refusal Refusal
		if decoder.Decode(&refusal) != nil {
			return refusals
		}
		refusals = append(refusals, refusal)
	}
}

func (r *Review) record(refusal Refusal) {
	// A handle of its own, since a write would move the place that Refusals reads from.
	log, err := os.OpenFile(r.log.Name(), os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		defer log.Close()
		_ = json.NewEncoder(log).Encode(refusal)
	}
}

// Close frees the command's folder.
func (r *Review) Close() {
	_ = r.log.Close()
	if r.running != nil {
		for i := len(r.copies); safefile.Exists(r.copyDir(i)); i++ {
			_ = removeAll(r.copyDir(i))
		}
		_ = os.Remove(filepath.Join(r.slot, "watched.json"))
		_ = r.running.Close()
	}
}
