package scaffold

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/devinify/devinify/internal/base/config"
	"github.com/devinify/devinify/internal/base/safefile"
	"github.com/devinify/devinify/internal/memory/document"
)

const (
	receiptFile    = config.HistoryDir + "/receipt.json"
	receiptVersion = 1
)

// receipt records, in one checkout, how to undo init exactly. Our blocks and
// entries can be found without it; what it adds is what no file shows, such as
// that an empty "hooks" object or an empty folder was there before.
type receipt struct {
	Version int                      `json:"version"`
	Files   map[string]*receiptEntry `json:"files"`
	Folders []string                 `json:"folders"` // those that init made

	// KeyFiles has the sums of .env and its kin at the first init. One that has changed since may hold a key.
	KeyFiles map[string]string `json:"key_files,omitempty"`

	// Snapshots counts the versions in history after init, or is -1 if some are not init's own.
	Snapshots int `json:"snapshots"`
}

type receiptEntry struct {
	Sum     string `json:"sum"` // of the file as init left it; empty once the user has changed it
	Existed bool   `json:"existed"`
	Undo    []undo `json:"undo,omitempty"`  // edits, not a copy: a host's settings can hold keys
	Moved   bool   `json:"moved,omitempty"` // a section moved in or out: such files are undone all or none
}

type undo struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  []byte `json:"text,omitempty"`
}

func (c content) sum() string {
	if !c.exists {
		return "absent"
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(c.text)))
}

func newReceipt(root string) *receipt {
	r := &receipt{Version: receiptVersion, Files: map[string]*receiptEntry{}, KeyFiles: map[string]string{}}
	for _, name := range keyFiles {
		found, _ := readContent(filepath.Join(root, name))
		r.KeyFiles[name] = found.sum()
	}
	return r
}

// readReceipt returns nil if there is none that this version can use.
func readReceipt(root string) *receipt {
	var r receipt
	found, err := readContent(filepath.Join(root, receiptFile))
	if err != nil || json.Unmarshal([]byte(found.text), &r) != nil || r.Version != receiptVersion || r.Files == nil {
		return nil
	}
	for _, entry := range r.Files {
		if entry == nil {
			return nil
		}
	}
	return &r
}

func (r *receipt) write(root string) error {
	if r.Snapshots >= 0 {
		r.Snapshots = countSnapshots(root)
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return safefile.Write(filepath.Join(root, receiptFile), data, 0o600)
}

// original gives the file as it was before init, if now is still what init left.
func (e *receiptEntry) original(now content) (content, bool) {
	edits := make([]udiff.Edit, len(e.Undo))
	for i, u := range e.Undo {
		edits[i] = udiff.Edit{Start: u.Start, End: u.End, New: string(u.Text)}
	}
	if e.Sum != now.sum() {
		return content{}, false
	}
	text, err := udiff.Apply(now.text, edits)
	return content{text, e.Existed}, err == nil
}

// record adds a run of init to the receipt.
func (r *receipt) record(d *draft, s *staging, first bool) {
	for f, found := range s.folders {
		for dir := filepath.Dir(f.path); dir != found && dir != d.root; dir = filepath.Dir(dir) {
			r.Folders = append(r.Folders, d.relative(dir))
		}
	}
	slices.Sort(r.Folders)
	r.Folders = slices.Compact(r.Folders)

	for _, f := range d.files {
		name := d.relative(f.path)
		entry, known := r.Files[name]
		original, intact := f.before, true
		switch {
		case known:
			original, intact = entry.original(f.before)
		case !first && heldOurs(f):
			// A teammate's init got here before ours, so what it replaced is unknown.
			if !f.gave && !f.took {
				continue
			}
			entry, intact = &receiptEntry{}, false
			r.Files[name] = entry
		case f.before.exists || f.exists:
			entry = &receiptEntry{}
			r.Files[name] = entry
		default:
			continue
		}
		*entry = receiptEntry{Existed: original.exists, Moved: entry.Moved || f.gave || f.took}
		if !intact {
			continue
		}
		entry.Sum = f.sum()
		for _, edit := range udiff.Lines(f.text, original.text) {
			entry.Undo = append(entry.Undo, undo{edit.Start, edit.End, []byte(edit.New)})
		}
	}
}

func heldOurs(f *file) bool {
	return heldBlock(f) || !markdownName(f.name) && strings.Contains(f.before.text, "devinify")
}

func heldBlock(f *file) bool { return !document.Parse([]byte(f.before.text)).Block.Empty() }

// restore gives back the files that are as init left them, and reports whether
// all were. Only files that are open in the draft are looked at, so a receipt
// that came with a repository can reach no others.
func (r *receipt) restore(d *draft) (all bool) {
	originals, movedIntact := map[*file]content{}, true
	for name, entry := range r.Files {
		i := slices.IndexFunc(d.files, func(f *file) bool { return d.relative(f.path) == name })
		intact := false
		if i >= 0 {
			if original, ok := entry.original(d.files[i].before); ok {
				originals[d.files[i]], intact = original, true
			}
		}
		movedIntact = movedIntact && (intact || !entry.Moved)
	}
	for f, original := range originals {
		if movedIntact || !r.Files[d.relative(f.path)].Moved {
			f.content, f.restored = original, true
		}
	}
	return len(originals) == len(r.Files)
}

// keptFolder is the folder above a deleted file at which pruning stops.
func (r *receipt) keptFolder(root, name string) string {
	if r == nil || r.Files[name] == nil {
		return root
	}
	dir := path.Dir(name)
	for dir != "." && slices.Contains(r.Folders, dir) {
		dir = path.Dir(dir)
	}
	return filepath.Join(root, dir)
}

func countSnapshots(root string) int {
	versions, _ := fs.Glob(os.DirFS(root), config.HistoryDir+"/*/*.md")
	return len(versions)
}
