package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/devinify/devinify/internal/base/safefile"
)

// The files of a work folder.
const (
	lockFile    = "lock"
	stateFile   = "state.json"
	answersFile = "answers.jsonl" // a table's journal
	spareFile   = "spare.jsonl"   // answers to rows that have left the input
	ignoreFile  = ".gitignore"
)

const stateVersion = 1

// workFolder stands beside an output, hidden also from git, and holds what the output cannot.
// It goes away when it has nothing to hold.
type workFolder struct {
	dir    string
	state  state
	unlock func()
}

type state struct {
	Version int         `json:"version"`
	Tables  []string    `json:"tables,omitempty"` // digests of the last two tables written
	Job     jobID       `json:"job,omitempty"`    // that sent the batches
	Batches []submitted `json:"batches,omitempty"`
	Queue   queue       `json:"queue,omitzero"`

	// The batches were sent to overwrite the output, and it still holds the old answers.
	Overwrote bool `json:"overwrote,omitempty"`
	Replacing bool `json:"replacing,omitempty"`
}

func openWorkFolder(ctx context.Context, output string) (*workFolder, error) {
	w := &workFolder{dir: filepath.Join(filepath.Dir(output), "."+filepath.Base(output)+".devinify")}
	if err := w.lock(ctx); err != nil {
		return nil, err
	}
	// Answers may be private, and the rest is of no use to anyone else.
	_ = os.WriteFile(w.path(ignoreFile), []byte("*\n"), 0o666)
	data, err := os.ReadFile(w.path(stateFile))
	if errors.Is(err, fs.ErrNotExist) {
		return w, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &w.state)
	}
	if err == nil && w.state.Version > stateVersion {
		err = errors.New("a newer devinify wrote it: upgrade")
	}
	if err != nil {
		w.close()
		return nil, fmt.Errorf("%s: %w", w.path(stateFile), err)
	}
	return w, nil
}

func (w *workFolder) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workFolder) lock(ctx context.Context) error {
	if err := os.MkdirAll(w.dir, 0o777); err != nil {
		return err
	}
	// A link here could come with a stranger's repository, and would lead our writes elsewhere.
	err := filepath.WalkDir(w.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s is a link: remove it", path)
		}
		return err
	})
	if err != nil {
		return err
	}
	// A run removes the lock file as it ends, so the one that we lock must still be in place afterwards.
	for {
		before, _ := os.Stat(w.path(lockFile))
		w.unlock, err = safefile.Lock(ctx, w.path(lockFile), 200*time.Millisecond)
		if err != nil {
			return err
		}
		if after, err := os.Stat(w.path(lockFile)); err == nil && before != nil && os.SameFile(before, after) {
			return nil
		}
		w.unlock()
	}
}

func (w *workFolder) open(name string) (*os.File, error) {
	return os.OpenFile(w.path(name), os.O_RDWR|os.O_CREATE, 0o666)
}

func (w *workFolder) save() error {
	if err := w.writeState(); err != nil {
		return err
	}
	// A list of keys is needed only while its batch is outstanding.
	lists, err := fs.Glob(os.DirFS(w.dir), "sent-*.txt")
	for _, name := range lists {
		if !slices.ContainsFunc(w.state.Batches, func(batch submitted) bool { return batch.keysFile() == name }) {
			err = cmp.Or(err, w.remove(name))
		}
	}
	return err
}

func (w *workFolder) writeState() error {
	if len(w.state.Tables) == 0 && len(w.state.Batches) == 0 {
		return w.remove(stateFile)
	}
	w.state.Version = stateVersion
	data, err := json.Marshal(w.state)
	if err != nil {
		return err
	}
	return safefile.Write(w.path(stateFile), append(data, '\n'), 0o666)
}

func (w *workFolder) remove(name string) error {
	if err := os.Remove(w.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (w *workFolder) forgetAnswers() error {
	if err := errors.Join(w.remove(answersFile), w.remove(spareFile)); err != nil {
		return err
	}
	w.state.Tables, w.state.Replacing = nil, false
	return w.save()
}

func (w *workFolder) close() {
	if entries, _ := os.ReadDir(w.dir); len(entries) == len([]string{lockFile, ignoreFile}) {
		_ = w.remove(ignoreFile)
	}
	// Unix removes the file safely while it is held; Windows, only once nobody holds it.
	held := w.remove(lockFile) != nil
	w.unlock()
	if held {
		_ = w.remove(lockFile)
	}
	_ = os.Remove(w.dir)
}
